"""Runs a costly analyzer paragraph by paragraph, so that an edited text pays only for what changed."""

import re
from collections.abc import Iterable, Iterator, Sequence

from coatcheck._support.cache import Cache
from coatcheck._support.cancellation import checkpoint
from coatcheck.detection.provider import Provider
from coatcheck.spans import Evidence, Passage

# Shorter paragraphs stay with the next one: "Best regards," is the context of the name below it.
_SHORTEST = 160
# Between batches of this many characters, work that was abandoned stops.
_BATCH = 200_000
_BLANK_LINE = re.compile(r"\n(?:\r?\n)+")


def _paragraphs(passage: Passage) -> Iterator[tuple[int, Passage]]:
    """Each cut depends on one paragraph alone, so an edit moves no other cut."""
    text = passage.text
    start = previous = 0
    if len(text) > _SHORTEST:
        for gap in _BLANK_LINE.finditer(text):
            if gap.start() - previous >= _SHORTEST:
                yield start, passage._replace(text=text[start : gap.start()])
                start = gap.end()
            previous = gap.end()
    if start < len(text):
        yield start, passage._replace(text=text[start:]) if start else passage


def _batches(parts: Iterable[Passage]) -> Iterator[list[Passage]]:
    batch: list[Passage] = []
    size = 0
    for part in parts:
        batch.append(part)
        size += len(part.text)
        if size >= _BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def analyze_by_paragraph(
    provider: Provider, passages: Sequence[Passage], cache: Cache[Sequence[Evidence]], caller: str
) -> list[Sequence[Evidence]]:
    parts = [list(_paragraphs(passage)) for passage in passages]
    found: dict[Passage, Sequence[Evidence]] = {}
    missing: dict[Passage, bytes] = {}
    for part in dict.fromkeys(part for pieces in parts for _, part in pieces):
        key = cache.key(caller, f"{provider.id} {part.is_key} {part.key}", part.text)
        if (cached := cache.get(key)) is None:
            missing[part] = key
        else:
            found[part] = cached
    for batch in _batches(missing):
        checkpoint()
        for part, evidence in zip(batch, provider.analyze(batch), strict=True):
            found[part] = evidence
            cache.put(missing[part], evidence, 1 + len(evidence))
    return [
        [
            Evidence(start + offset, end + offset, label, score)
            for offset, part in pieces
            for start, end, label, score in found[part]
        ]
        for pieces in parts
    ]
