"""Lets public figures pass: in a question at once, and in a tool's result if they have passed before."""

from collections.abc import Sequence

from coatcheck.detection.hits import Hit
from coatcheck.detection.known import KnownValues, fold
from coatcheck.detection.public_figures import PUBLIC_FIGURE, mark_public_figures
from coatcheck.spans import Passage, Result, Schema, Span
from coatcheck.text.ranges import covered


def without_figures(passage: Passage, spans: list[Span], sure: set[str]) -> list[Span]:
    """In a result they stay, marked for `without_passed`. What a `sure` provider found never passes."""
    kept = []
    for span, marked in zip(spans, mark_public_figures(passage, spans), strict=True):
        if PUBLIC_FIGURE not in marked.providers or not sure.isdisjoint(span.providers):
            kept.append(span)
        elif isinstance(passage, Result):
            kept.append(marked)
    return kept


def without_passed(passages: Sequence[Passage], found: list[Sequence[Hit]]) -> list[Sequence[Hit]]:
    """Drops each marked hit whose name stands in clear in an earlier message, and unmarks the others."""
    marked = {
        hit.value(passage.text): hit.type
        for passage, hits in zip(passages, found, strict=True)
        if isinstance(passage, Result)
        for hit in hits
        if PUBLIC_FIGURE in hit.providers
    }
    if not marked:
        return found
    names = KnownValues(marked, {fold(name): type_ for name, type_ in marked.items()})
    passed: set[str] = set()
    kept = []
    for passage, hits in zip(passages, found, strict=True):
        text = passage.text
        if isinstance(passage, Result):
            hits = [
                hit._replace(providers=tuple(one for one in hit.providers if one != PUBLIC_FIGURE))
                for hit in hits
                if PUBLIC_FIGURE not in hit.providers or fold(hit.value(text)) not in passed
            ]
        elif not isinstance(passage, Schema):
            places = ((start, end) for start, end, _ in names.find(text) if not covered(start, end, hits))
            passed.update(fold(text[start:end]) for start, end in places)
        kept.append(hits)
    return kept
