"""The public sets in a data folder."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from coatcheck.analyzers.tagger.tags import TYPES
from training.examples import OTHER, UNSURE, Example, Part, text_of

Corpus = dict[str, list[Example]]
"""Sentences by language."""

# Most sets leave addresses unlabelled, which would teach the opposite of what is wanted.
_ADDRESS = re.compile(
    r"\d+ (?:\w+ ){1,3}(?:St|Street|Ave|Avenue|Rd|Road|Blvd|Drive|Lane)\b"
    r"|(?:stra(?:ß|ss)e|weg|platz|allee|gasse|gade|vej|gatan|vägen) \d"
    r"|\b(?:rua|r\.|av\.|avenida) [\w ]{3,30}, \d",
    re.IGNORECASE,
)
_HANDLE = re.compile(r"(@\w+)")
# One set labels whatever can be booked as a person.
_PRACTICE = re.compile(
    r"Clinic|Dent|Medic|Cent|Care|Health|Group|Assoc|Derma|Eye|Inc\b|Family|Inst|Surg|[:&]"
)
_DEGREE = re.compile(r",? \b(?:M\.? ?D|D\.?D\.?S|D\.?M\.?D|D\.?O|O\.?D|Ph\.?D|Md|Dds)\b.*")
_SENTENCE_END = re.compile(r"(?<=\w{3}\.) +(?=[A-ZА-Я])|\n+")
_LONG = 400


def files_in(folder: Path) -> list[Path]:
    paths = sorted(folder.glob("*.jsonl"))
    if not paths:
        raise SystemExit(f"{folder} holds no .jsonl files.")
    return paths


def rows_in(paths: Iterable[Path]) -> Iterator[dict[str, Any]]:
    for path in paths:
        with path.open(encoding="utf-8-sig") as lines:
            yield from map(json.loads, filter(str.strip, lines))


def read(paths: Iterable[Path]) -> Corpus:
    corpus: Corpus = defaultdict(list)
    for row in rows_in(paths):
        spans = sorted((span["start"], span["end"], span["type"]) for span in row["spans"])
        for sentence in _shortened(_parts(row["text"], spans)):
            has_address = any(part.label == "STREET_ADDRESS" for part in sentence)
            if has_address or not _ADDRESS.search(text_of(sentence)):
                corpus[row["lang"]].append(sentence)
    return dict(corpus)


def mentions(sentences: Iterable[Example], label: str) -> list[str]:
    """The different texts that have this label."""
    return sorted({part.text for sentence in sentences for part in sentence if part.label == label})


def _parts(text: str, spans: list[tuple[int, int, str]]) -> Example:
    parts, done = [], 0
    for start, end, label in spans:
        if start >= done and label in (*TYPES, OTHER, UNSURE) and text[start] != "@":
            parts += [*_unlabelled(text[done:start]), *_labelled(text[start:end], label)]
            done = end
    return [*parts, *_unlabelled(text[done:])]


def _labelled(text: str, label: str) -> Example:
    if label == "LOCATION" and text.isdigit():  # a postcode
        return [Part(text, UNSURE)]
    if label != "PERSON":
        return [Part(text, label)]
    if _PRACTICE.search(text):
        return [Part(text, UNSURE)]
    if degree := _DEGREE.search(text):
        return [Part(text[: degree.start()], label), Part(degree[0], UNSURE)]
    return [Part(text, label)]


def _unlabelled(text: str) -> Example:
    """The sets disagree on whether a handle is a person."""
    return [Part(part, UNSURE if index % 2 else "") for index, part in enumerate(_HANDLE.split(text)) if part]


def _shortened(example: Example) -> Iterator[Example]:
    """Cuts a whole article into runs of sentences."""
    run: Example = []
    size = 0
    for text, label in example:
        done = 0
        if not label:
            for gap in _SENTENCE_END.finditer(text):
                if size + gap.start() - done > _LONG / 2:
                    yield [*run, Part(text[done : gap.start()])]
                    run, size, done = [], 0, gap.end()
        run.append(Part(text[done:], label))
        size += len(text) - done
    if size:
        yield run
