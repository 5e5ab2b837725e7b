"""The public labelled sets in a data folder's `train/`."""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from random import Random

from coatcheck.analyzers.tagger.tags import TYPES
from training.examples import UNSURE, Example, Part, paragraphs, recased, text_of

Corpus = dict[str, list[Example]]
"""Sentences by language."""

# These sets leave addresses unlabelled, which would teach the opposite of what is wanted.
_ADDRESS = re.compile(
    r"\d+ (?:\w+ ){1,3}(?:St|Street|Ave|Avenue|Rd|Road|Blvd|Drive|Lane)\b"
    r"|(?:stra(?:ß|ss)e|weg|platz|allee|gasse) \d|\b(?:rua|r\.|av\.|avenida) [\w ]{3,30}, \d",
    re.IGNORECASE,
)
_HANDLE = re.compile(r"(@\w+)")


def read(data: Path) -> Corpus:
    corpus: Corpus = defaultdict(list)
    for path in sorted((data / "train").glob("*.jsonl")):
        with path.open(encoding="utf-8-sig") as lines:
            for row in map(json.loads, filter(str.strip, lines)):
                if not _ADDRESS.search(row["text"]):
                    spans = sorted((span["start"], span["end"], span["type"]) for span in row["spans"])
                    corpus[row["lang"]].append(_parts(row["text"], spans))
    if not corpus:
        raise SystemExit(f"{data / 'train'} holds no .jsonl files.")
    return dict(corpus)


def _parts(text: str, spans: list[tuple[int, int, str]]) -> Example:
    parts, done = [], 0
    for start, end, label in spans:
        if start >= done and label in TYPES and text[start] != "@":
            parts += [*_unlabelled(text[done:start]), Part(text[start:end], label)]
            done = end
    return [*parts, *_unlabelled(text[done:])]


def _unlabelled(text: str) -> Example:
    """The sets disagree on whether a handle is a person."""
    return [Part(part, UNSURE if index % 2 else "") for index, part in enumerate(_HANDLE.split(text)) if part]


def varied(
    corpus: Corpus,
    random: Random,
    *,
    swap: float,
    plain: float,
    new_name: Callable[[str, str], str] | None = None,
) -> list[Example]:
    """One pass over the corpus, with `swap` of its mentions exchanged for others of their type.

    It keeps `plain` of the sentences that name nobody. `new_name(language, old)` makes up a person.
    """
    examples = []
    for language, sentences in corpus.items():
        mentions = defaultdict(list)
        for text, label in sorted({part for sentence in sentences for part in sentence if part.label}):
            mentions[label].append(text)
        changed = []
        for sentence in sentences:
            if random.random() >= plain and all(part.label != "PERSON" for part in sentence):
                continue
            parts = []
            for text, label in sentence:
                if label in TYPES and len(text) > 1 and random.random() < swap:
                    made_up = new_name and label == "PERSON" and random.random() < 0.6
                    text = (
                        new_name(language, text) if new_name and made_up else random.choice(mentions[label])
                    )
                parts.append(Part(text, label))
            changed.append(recased(parts, random, 0.1))
        examples += paragraphs(changed, random)
    return examples


def all_text(corpus: Corpus) -> list[str]:
    return [text_of(sentence) for sentences in corpus.values() for sentence in sentences]
