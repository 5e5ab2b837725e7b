"""Ordinary words, common and rare. Without rare ones, a model learns that any unfamiliar word is a name."""

import json
import re
from collections import defaultdict
from pathlib import Path
from random import Random

from huggingface_hub import hf_hub_download

from training.examples import Example, Part
from training.public import Corpus

# Letters, with the vowel signs of Indian scripts.
_LETTER = r"(?:[^\W\d_]|[\u0900-\u0963\u0981-\u0dff])"
_WORD = re.compile(rf"(?<![\w@#/.]){_LETTER}{{4,}}")
_UNSPACED = ("zh", "ja", "th")
_HAN_PAIR = re.compile("[一-鿿]{2}")
_KOREAN_STEM = re.compile(r"(?<!\w)[가-힣]{2,3}?(?=[은는이가을를의에도와과로]\b)|(?<!\w)[가-힣]{2}(?= )")
_PATTERNS = {**dict.fromkeys(_UNSPACED, _HAN_PAIR), "ko": _KOREAN_STEM}


def spliced(one: str, other: str) -> str:
    """A new word that begins like one and ends like the other."""
    return one[: len(one) // 2 + 1] + other[len(other) // 2 :].lower()


def _english_words() -> list[str]:
    """A cased model's vocabulary is a list of words, in which those in lower case are not names."""
    path = Path(hf_hub_download("FacebookAI/roberta-base", "tokenizer.json"))
    return [
        piece[1:]
        for piece in json.loads(path.read_bytes())["model"]["vocab"]
        if re.fullmatch("Ġ[a-z]{4,}", piece)
    ]


class Words:
    def __init__(
        self, corpus: Corpus, names: set[str], frequent: dict[str, list[str]], random: Random
    ) -> None:
        self._random = random
        names = {name.lower() for name in names}
        self._plain: dict[str, list[str]] = {}
        self._words: dict[str, list[str]] = {}
        self._by_ending: dict[tuple[str, str], list[str]] = defaultdict(list)
        for language, sentences in corpus.items():
            plain = [part.text for sentence in sentences for part in sentence if not part.label]
            self._plain[language] = [text for text in plain if text.count(" ") > 3]
            found = set(_PATTERNS.get(language, _WORD).findall(" ".join(plain)))
            found.update(frequent.get(language, ()))
            if language == "en":
                found = set(_english_words())
            # Only German writes ordinary words with a capital.
            words = [word for word in found if language == "de" or word == word.lower()]
            self._words[language] = sorted(word for word in words if word.lower() not in names)
            for word in self._words[language]:
                self._by_ending[language, word[-2:]].append(word)
        self._common_english = [word for word in _english_words()[:4000] if word not in names]

    def any(self, language: str) -> str:
        if language == "en" and self._random.random() < 0.5:
            return self._random.choice(self._common_english)
        return self._random.choice(self._words.get(language) or self._words["en"])

    def phrase(self, language: str) -> str:
        """A few words that follow each other in real text."""
        words = re.findall(r"\b[a-z']+", self._random.choice(self._plain[language])) or [self.any(language)]
        start = self._random.randrange(max(1, len(words) - 2))
        return " ".join(words[start : start + self._random.randint(2, 6)])

    def sprinkled(self, example: Example, language: str, rate: float) -> Example:
        """With `rate` of its longer ordinary words exchanged for rare ones."""
        pattern = _PATTERNS.get(language, _WORD)

        def exchange(word: re.Match[str]) -> str:
            if self._random.random() >= rate or (language == "en" and len(word[0]) < 5):
                return word[0]
            return self._like(word[0], language)

        return [Part(text if label else pattern.sub(exchange, text), label) for text, label in example]

    def _like(self, word: str, language: str) -> str:
        """It keeps the ending, and with that mostly the part of speech."""
        if language in _PATTERNS:
            return self.any(language)
        alike = self._by_ending.get((language, word[-2:]), [word])
        rare, other = self._random.choices(alike, k=2)
        if self._random.random() < 0.2:
            rare = spliced(other, rare)
        return rare.capitalize() if word.istitle() else rare
