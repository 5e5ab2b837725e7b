"""Turns overlapping claims into spans that do not overlap."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

from coatcheck.analyzers.base import Rank
from coatcheck.entities import PII
from coatcheck.spans import Span
from coatcheck.text.ranges import Range


def merge(spans: Iterable[Span]) -> list[Span]:
    """Each group of overlapping spans becomes its union.

    Replacing them one after another instead would splice tokens and leak the uncovered ends.
    """
    merged: list[Span] = []
    group: list[Span] = []
    end = 0
    for span in sorted(spans):
        if group and span.start >= end:
            merged.append(_union(group, end))
            group = []
        group.append(span)
        end = max(end, span.end)
    if group:
        merged.append(_union(group, end))
    return merged


def _union(group: list[Span], end: int) -> Span:
    if len(group) == 1:
        return group[0]
    start = group[0].start
    covering = [span for span in group if span.start == start and span.end == end]
    types = {span.type for span in covering or group}
    providers = sorted({provider for span in group for provider in span.providers})
    score = max(span.score for span in group)
    return Span(start, end, types.pop() if len(types) == 1 else PII, score, tuple(providers))


def settle(text: str, by_rank: dict[Rank, list[Span]]) -> list[Span]:
    """The default analyzers' conflicts, settled by rank: disclosure goes by type, and `PII` has none."""
    settled: list[Span] = []
    for rank in sorted(by_rank, reverse=True):
        if not settled:
            settled = merge(by_rank[rank])
            continue
        taken = [(span.start, span.end) for span in settled]
        exact = set(taken)
        type_at = {span.start: span.type for span in settled}
        for span in by_rank[rank]:
            if (span.start, span.end) in exact or (rank is Rank.TAGGER and _is_label(text, span, type_at)):
                continue
            # An e-mail address that holds a customer id is still an address. A model's edges are less sure.
            whole = rank > Rank.TAGGER and all(
                span.start <= start and end <= span.end for start, end in _touching(span, taken)
            )
            settled.extend([span] if whole else cut(text, span, taken))
        settled = merge(settled)
    return settled


def _is_label(text: str, span: Span, type_at: dict[int, str]) -> bool:
    """The `IBAN` before an IBAN, which is a name too."""
    following = type_at.get(span.end + 1) or type_at.get(span.end + 2, "")
    return text[span.start : span.end].upper() in following.split("_")


def cut(text: str, span: Span, holes: Sequence[Range]) -> Iterator[Span]:
    """What is left of a span outside sorted holes, less the punctuation next to them."""
    start = span.start
    for hole_start, hole_end in _touching(span, holes):
        while hole_start > start and not text[hole_start - 1].isalnum():
            hole_start -= 1
        if hole_start > start:
            yield span._replace(start=start, end=hole_start)
        start = hole_end
        while start < span.end and not text[start].isalnum():
            start += 1
    if start < span.end:
        yield span if start == span.start else span._replace(start=start)


def _touching(span: Span, ranges: Sequence[Range]) -> Iterator[Range]:
    for index in range(bisect_right(ranges, span.start, key=lambda r: r[1]), len(ranges)):
        if ranges[index][0] >= span.end:
            return
        yield ranges[index]
