"""Reads texts as a person would, through JSON, layout and encodings, and maps what is found back to the source."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from coatcheck.detection.hits import Hit
from coatcheck.detection.known import is_whole_word
from coatcheck.detection.overlaps import cut, merge
from coatcheck.detection.records import passed_over
from coatcheck.limits import Limits
from coatcheck.spans import Passage, Result, Schema, Span
from coatcheck.text.decoded import View
from coatcheck.text.json_leaves import Leaf, leaves
from coatcheck.text.ranges import covered
from coatcheck.text.readings import Reading, readings
from coatcheck.tokens.shape import token_ranges

# A schema's bounds are never personal, and a token in their place would break it.
_BOUNDS = frozenset(
    {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
    | {side + what for side in ("min", "max") for what in ("Length", "Items", "Properties")}
)
# Nor is its vocabulary, such as `"type": "object"` or `"syntax": "lark"`.
_KEYWORDS = frozenset({"type", "format", "syntax"})
_KEYWORD = re.compile(r"[a-z][a-z_-]{0,23}")

Analyze = Callable[[Sequence[Passage]], Sequence[Sequence[Span]]]
"""Gives the spans of each decoded passage."""
Search = Callable[[str, bool], list[tuple[int, int, str]]]
"""Gives start, end and type of each match in a decoded text. The flag says that the text is a key of JSON."""


class Read(NamedTuple):
    hits: list[Hit]
    is_json: bool
    readings: list[Reading] | None
    """Of a text that is not JSON, so that a search need not work them out again."""


class Reader:
    def __init__(self, token_types: tuple[str, ...], allow: Collection[str], limits: Limits) -> None:
        self._token_types = token_types
        self._limits = limits
        phrases = sorted((re.escape(View(phrase).text) for phrase in allow if phrase), key=len, reverse=True)
        self._allowed = re.compile("|".join(phrases), re.IGNORECASE) if phrases else None

    def analyze(self, texts: Sequence[Passage], analyze: Analyze) -> list[Read]:
        # Keys and many values repeat within JSON, so each distinct one is analyzed once.
        distinct: dict[tuple[str, str, bool, type[Passage]], int] = {}
        documents = []
        for text in texts:
            parts, kind = self._leaves(text), Result if isinstance(text, Result) else Passage
            places = [
                distinct.setdefault((leaf.text, leaf.key, leaf.is_key or text.is_key, kind), len(distinct))
                for leaf in parts
            ]
            documents.append((parts, places))
        unfolded = [readings(text, key, is_key, self._limits.nesting) for text, key, is_key, _ in distinct]
        kinds = zip(distinct, unfolded, strict=True)
        spans = iter(analyze([kind(r.text, r.key, r.is_key) for (*_, kind), of_one in kinds for r in of_one]))
        found = [self._located(of_one, spans) for of_one in unfolded]
        results = []
        for parts, places in documents:
            of_leaves = [found[place] for place in places]
            if len(parts) > 1 and (again := passed_over(parts, of_leaves)):
                for index, read in zip(again, self.analyze(list(again.values()), analyze), strict=True):
                    of_leaves[index] = [hit.span for hit in read.hits if hit.type == "PERSON"]
            hits = [
                hit for leaf, own in zip(parts, of_leaves, strict=True) if own for hit in _hits(leaf, own)
            ]
            is_json = len(parts) != 1 or parts[0].depth > 0
            results.append(Read(hits, is_json, None if is_json else unfolded[places[0]]))
        return results

    def search(self, text: Passage, search: Search, read: list[Reading] | None = None) -> list[Hit]:
        """Where values that are already known stand in a text. `read` is as in `Read`, if it is at hand."""
        places: list[Hit] = []
        for leaf in self._leaves(text):
            of_leaf = read or readings(leaf.text, leaf.key, leaf.is_key, self._limits.nesting)
            matches = ([Span(*match, 1.0, ("known",)) for match in search(r.text, r.is_key)] for r in of_leaf)
            if spans := self._located(of_leaf, matches):
                places += _hits(leaf, spans)
                self._limits.check_spans(len(places))
        return places

    def _leaves(self, text: Passage) -> list[Leaf]:
        found = leaves(text.text, text.key, self._limits.nesting)
        if isinstance(text, Schema):
            return [leaf for leaf in found if not _is_structure(leaf)]
        return found

    def _located(self, of_one: list[Reading], found: Iterator[Sequence[Span]]) -> list[Span]:
        """Takes from `found` the spans of each reading of one text, and gives them as spans of that text."""
        first: list[Span] = []
        second: list[Span] = []
        for reading in of_one:
            if spans := next(found):
                (second if reading.is_second else first).extend(
                    Span(start, end, span.type, span.score, span.providers)
                    for span in self._usable(reading.text, spans)
                    for start, end in reading.source_ranges(span.start, span.end)
                )
        if first:
            first = merge(first)
        if not second:
            return first
        # Where two readings find the same place, the first names its type, unless only the second is sure.
        surest = merge(span for span in second if span.score == 1)
        first = [span for span in first if span.score == 1 or not covered(span.start, span.end, surest)]
        return merge([*first, *(span for span in second if not covered(span.start, span.end, first))])

    def _usable(self, text: str, spans: Sequence[Span]) -> Sequence[Span]:
        """The spans, less tokens and allowed values."""
        if tokens := token_ranges(text, self._token_types):
            spans = [piece for span in spans for piece in cut(text, span, tokens)]
        if self._allowed:
            allowed = [m.span() for m in self._allowed.finditer(text) if is_whole_word(text, *m.span())]
            spans = [span for span in spans if not covered(span.start, span.end, allowed)]
        return spans


def _is_structure(leaf: Leaf) -> bool:
    if leaf.key in _BOUNDS:
        return leaf.is_number
    if leaf.key in _KEYWORDS:
        return leaf.depth > 0 and not leaf.is_key and _KEYWORD.fullmatch(leaf.text) is not None
    return False


def _hits(leaf: Leaf, spans: Sequence[Span]) -> Iterator[Hit]:
    if leaf.is_number:
        # Half a number cannot be replaced.
        spans = merge(span._replace(start=0, end=len(leaf.text)) for span in spans)
    for span in spans:
        start, end = leaf.source_offset(span.start), leaf.source_offset(span.end)
        yield Hit(start, end, span.type, span.score, span.providers, leaf.depth, leaf.is_number)
