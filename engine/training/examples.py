"""Labelled text, and the changes that keep its labels true."""

from collections.abc import Callable, Iterable
from random import Random
from typing import NamedTuple

UNSURE = "UNSURE"
"""The label of text that teaches nothing, because either answer is acceptable."""
OTHER = "OTHER"
"""The label of text that is no person and no address, but may be a place or an organization."""


class Part(NamedTuple):
    text: str
    label: str = ""


Example = list[Part]


def text_of(example: Example) -> str:
    return "".join(part.text for part in example)


def rewritten(example: Example, change: Callable[[str], str]) -> Example:
    return [Part(change(text), label) for text, label in example]


def recased(example: Example, random: Random, rate: float) -> Example:
    """At `rate`, the example as someone careless with capitals would have typed it."""
    if random.random() >= rate:
        return example
    change = random.choices([str.lower, str.upper, str.title], [7, 2, 1])[0]
    if change is not str.title and random.random() < 0.3:
        return [Part(change(text) if label else text, label) for text, label in example]
    return rewritten(example, change)


def paragraphs(sentences: Iterable[Example], random: Random) -> list[Example]:
    """Joins some neighbours, since the tagger meets both lone sentences and full windows."""
    joined: list[Example] = []
    room = 0
    for sentence in sentences:
        size = len(text_of(sentence).encode())
        if size <= room:
            joined[-1] += [Part(random.choice([" ", " ", " ", "\n", "\n\n"])), *sentence]
        else:
            joined.append(list(sentence))
            room = random.choice([0, 0, 0, 250, 450])
        room -= size
    return joined
