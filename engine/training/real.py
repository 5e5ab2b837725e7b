"""Draws real sentences from the public sets, and varies the names in them."""

import math
import re
from itertools import accumulate
from typing import NamedTuple

from coatcheck.analyzers.tagger.tags import TYPES
from training.examples import Example, Part, clipped, paragraphs, recased
from training.public import Corpus, mentions
from training.slots import Slots

# These are asked for most, or are harder than the size of their sets suggests.
_EMPHASIS = {"en": 1.7, "de": 3.5, "ko": 4, "zh": 3.2, "ja": 1.2, "pt": 1.2, "hi": 1.7, "th": 1.4}
_EMPHASIS |= {"pl": 2, "ru": 1.7, "ar": 2, "he": 2.5, "fa": 1.5, "tr": 0.7, "es": 0.8}
# Without capitals to go by, or with one on every noun, a model must know more of a language's words.
_EXCHANGED = {"zh": 0.06, "ja": 0.04, "he": 0.3, "ar": 0.3, "fa": 0.3, "ko": 0.25, "de": 0.22}
_SENTENCES_WORTH_A_NAME = 8
_WORTH_OF_A_PERSON = 2
_PRONOUN = re.compile(r"\b(?:[Hh]e|[Ss]he|him)\b(?!['’])")


class _Source(NamedTuple):
    language: str
    sentences: list[Example]
    running_weights: list[float]
    share: float


class RealText:
    """`sets` has one corpus for each file, and `corpus` has them all."""

    def __init__(self, sets: list[Corpus], corpus: Corpus, slots: Slots) -> None:
        self._slots, self._random = slots, slots.random
        self._sources = [_source(language, sentences) for one in sets for language, sentences in one.items()]
        self._mentions = {
            (language, label): mentions(sentences, label)
            for language, sentences in corpus.items()
            for label in TYPES
        }

    def draw(self, count: int) -> list[Example]:
        random = self._random
        total = sum(source.share for source in self._sources)
        examples = []
        for language, sentences, weights, share in self._sources:
            drawn = random.choices(sentences, cum_weights=weights, k=round(count * share / total))
            varied = [self._varied(one, language) if random.random() < 0.5 else one for one in drawn]
            varied = [clipped(one, random) if random.random() < 0.15 else one for one in varied]
            examples += paragraphs(
                [recased(one, random, 0.2 if language == "en" else 0.05) for one in varied], random
            )
        return examples

    def _varied(self, sentence: Example, language: str) -> Example:
        example = [new for part in sentence for new in self._instead_of(part, language)]
        return self._slots.words.sprinkled(example, language, _EXCHANGED.get(language, 0.14))

    def _instead_of(self, part: Part, language: str) -> Example:
        slots, chance = self._slots, self._random.random()
        if part.label in TYPES and len(part.text) > 1:
            if part.label == "PERSON" and chance < 0.35:
                return [Part(slots.people.like(language, part.text), part.label)]
            if part.label == "LOCATION" and chance < 0.02:
                return slots.value("address", language)
            if part.label == "ORGANIZATION" and chance < 0.08:
                return slots.value("thing", language)
            if chance < 0.85:
                return [Part(self._random.choice(self._mentions[language, part.label]), part.label)]
        if language == "en" and not part.label and (pronoun := _PRONOUN.search(part.text)):
            name = Part(slots.people.any(language), "PERSON")
            return [Part(part.text[: pronoun.start()]), name, Part(part.text[pronoun.end() :])]
        return [part]


def _source(language: str, sentences: list[Example]) -> _Source:
    """A set's share grows with the root of what it has to teach, so that small ones are heard."""
    worths = [_WORTH_OF_A_PERSON if any(part.label == "PERSON" for part in one) else 1 for one in sentences]
    size = len(mentions(sentences, "PERSON")) + len(sentences) / _SENTENCES_WORTH_A_NAME
    share = math.sqrt(size) * _EMPHASIS.get(language, 1)
    return _Source(language, sentences, list(accumulate(worths)), share)
