"""From texts to the places in them that must be replaced: decoding, caching, and known values."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from coatcheck._support.cache import Cache
from coatcheck.detection.analysis import Analysis
from coatcheck.detection.hits import Hit
from coatcheck.detection.known import KnownValues, is_whole_word
from coatcheck.detection.overlaps import cut, merge
from coatcheck.detection.replays import Replays, restored_in
from coatcheck.entities import BUILT_IN_TYPES
from coatcheck.errors import LimitError
from coatcheck.events import CacheUse, Observer, notify
from coatcheck.limits import Limits
from coatcheck.spans import Passage, Span
from coatcheck.text.decoded import View
from coatcheck.text.json_leaves import Leaf, flatten, leaves
from coatcheck.text.ranges import covered
from coatcheck.tokens.shape import token_ranges

# A schema's bounds are never personal, and a token in their place would break it.
_BOUNDS = frozenset(
    {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
    | {side + what for side in ("min", "max") for what in ("Length", "Items", "Properties")}
)
# Nor is its vocabulary, such as `"type": "object"` or `"syntax": "lark"`.
_KEYWORDS = frozenset({"type", "format", "syntax"})
_STRUCTURAL = _BOUNDS | _KEYWORDS
_KEYWORD = re.compile(r"[a-z][a-z_-]{0,23}")


class Finding(NamedTuple):
    """What is cached for a text: offsets only."""

    hits: Sequence[Hit]
    is_json: bool = False
    final: bool = False
    """Nothing more may be replaced in it."""


class Scan:
    """Texts that were looked up in the cache. `pending` tells how much analysis the rest will take."""

    def __init__(
        self, passages: Sequence[Passage], keys: list[bytes], findings: list[Finding | None]
    ) -> None:
        self.passages = passages
        self.keys = keys
        self.findings = findings
        self.characters = sum([len(passage.text) for passage in passages])
        self.pending = sum(
            [len(p.text) for p, found in zip(passages, findings, strict=True) if found is None]
        )


class Detector:
    def __init__(
        self, analysis: Analysis, types: frozenset[str], allow: Collection[str], limits: Limits
    ) -> None:
        self._analysis = analysis
        self._types = types
        self._limits = limits
        self._cache: Cache[Finding] = Cache(analysis.cache_entries)
        self._replays = Replays()
        phrases = sorted((re.escape(View(phrase).text) for phrase in allow if phrase), key=len, reverse=True)
        self._allowed = re.compile("|".join(phrases), re.IGNORECASE) if phrases else None
        self.token_types = tuple(sorted(BUILT_IN_TYPES | types, key=len, reverse=True))

    def look_up(self, passages: Sequence[Passage], caller: str, signed: Iterable[int] = ()) -> Scan:
        """`signed` are the indexes of texts that the provider refuses unless they are as it wrote them."""
        self._limits.check_characters(sum([len(passage.text) for passage in passages]))
        keys = [self._key(passage, caller) for passage in passages]
        findings = [self._cache.get(key) for key in keys]
        for index in signed:
            if (restored := self._replays.written(keys[index])) is not None:
                findings[index] = Finding(restored, final=True)
        return Scan(passages, keys, findings)

    def _key(self, passage: Passage, caller: str) -> bytes:
        return self._cache.key(caller, f"{passage.is_key:d}{passage.key}", passage.text)

    def remember(self, texts: Iterable[str], restored: KnownValues, caller: str) -> None:
        """Notes where values were restored in a reply's texts, which come back in later requests."""
        for spelling in {spelling for text in texts for spelling in (text, text.strip())}:
            passage = Passage(spelling)
            with suppress(LimitError):  # such a text is refused when it comes back
                places = self._places(passage, partial(restored_in, restored)) if restored else []
                self._replays.put(self._key(passage, caller), places)

    def detect(self, scan: Scan, caller: str, observer: Observer | None) -> list[Finding]:
        """Analyzes what the cache did not have."""
        missing = {
            key: passage
            for key, passage, found in zip(scan.keys, scan.passages, scan.findings, strict=True)
            if found is None
        }
        notify(observer, CacheUse("analysis", len(scan.keys) - len(missing), len(missing)))
        fresh: dict[bytes, Finding] = {}
        if missing:
            findings, complete = self._analyze(list(missing.values()), caller, observer)
            fresh = dict(zip(missing, findings, strict=True))
            for key, finding in fresh.items() if complete else ():
                self._cache.put(key, finding, 1 + len(finding.hits))
        findings = [found or fresh[key] for key, found in zip(scan.keys, scan.findings, strict=True)]
        for index, key in enumerate(scan.keys) if self._replays else ():
            if restored := self._replays.restored(key):
                findings[index] = findings[index]._replace(hits=_joined(restored, findings[index].hits))
        self._limits.check_spans(sum([len(finding.hits) for finding in findings]))
        return findings

    def _analyze(
        self, texts: Sequence[Passage], caller: str, observer: Observer | None
    ) -> tuple[list[Finding], bool]:
        # Keys and many values repeat within JSON, so each distinct one is analyzed once.
        distinct: dict[tuple[str, str, bool], int] = {}
        documents = []
        for text in texts:
            parts = self._leaves(text)
            places = [
                distinct.setdefault((leaf.text, leaf.key, leaf.is_key or text.is_key), len(distinct))
                for leaf in parts
            ]
            documents.append((parts, places))
        views = [View(text) for text, _, _ in distinct]
        passages = [
            Passage(view.text, key, is_key) for view, (_, key, is_key) in zip(views, distinct, strict=True)
        ]
        found, complete = self._analysis.run(passages, self._types, caller, observer)
        found = [spans and self._usable(view, spans) for view, spans in zip(views, found, strict=True)]
        findings = []
        for parts, places in documents:
            hits = [
                hit
                for leaf, place in zip(parts, places, strict=True)
                if found[place]
                for hit in _hits(leaf, found[place])
            ]
            findings.append(Finding(tuple(hits), not parts or parts[0].depth > 0))
        return findings, complete

    def _leaves(self, text: Passage) -> list[Leaf]:
        found = leaves(text.text, text.key, self._limits.nesting)
        return [leaf for leaf in found if not (leaf.key in _STRUCTURAL and _is_structure(leaf))]

    def _usable(self, view: View, spans: Iterable[Span]) -> list[Span]:
        """Spans of the view as spans of its source, less tokens and allowed values."""
        text = view.text
        if tokens := token_ranges(text, self.token_types):
            spans = [piece for span in spans for piece in cut(text, span, tokens)]
        if self._allowed:
            allowed = [m.span() for m in self._allowed.finditer(text) if is_whole_word(text, *m.span())]
            spans = [span for span in spans if not covered(span.start, span.end, allowed)]
        return merge([Span._make(view.source_range(span.start, span.end) + span[2:]) for span in spans])

    def spread(self, scan: Scan, findings: Sequence[Finding], known: KnownValues) -> list[Sequence[Hit]]:
        """Adds every other place where a known value stands."""
        if not known:
            return [finding.hits for finding in findings]
        spread = [
            self._spread(text, key, finding, known)
            for text, key, finding in zip(scan.passages, scan.keys, findings, strict=True)
        ]
        self._limits.check_spans(sum(map(len, spread)))
        return spread

    def _spread(self, text: Passage, key: bytes, finding: Finding, known: KnownValues) -> Sequence[Hit]:
        hits = finding.hits
        if finding.final:
            return hits
        # Taking JSON apart is slow, so first see which values can be in it, and whether any is new.
        escaped = finding.is_json and "\\" in text.text
        view = View(flatten(text.text) if escaped else text.text)
        matches = known.find(view.text, whole_words=not escaped)
        if not matches:
            return hits
        if not escaped and all(covered(*view.source_range(start, end), hits) for start, end, _ in matches):
            return hits
        values = repr(sorted({(view.text[start:end], type_) for start, end, type_ in matches}))
        places = self._cache.get(places_key := self._cache.key(key.hex(), "known", values))
        if places is None:
            places = Finding(self._places(text, lambda text, is_key: known.find(text, loosely=not is_key)))
            self._cache.put(places_key, places, 1 + len(places.hits))
        return _joined(hits, places.hits)

    def _places(self, text: Passage, find: Callable[[str, bool], list[tuple[int, int, str]]]) -> list[Hit]:
        places: list[Hit] = []
        for leaf in self._leaves(text):
            view = View(leaf.text)
            if spans := [Span(*match, 1.0, ("known",)) for match in find(view.text, leaf.is_key)]:
                places += _hits(leaf, self._usable(view, spans))
                self._limits.check_spans(len(places))
        return places


def _joined(hits: Sequence[Hit], more: Sequence[Hit]) -> list[Hit]:
    every = [*hits, *(hit for hit in more if not covered(hit.start, hit.end, hits))]
    layers = {hit.start: hit[5:] for hit in every}
    return [Hit(*span, *layers[span.start]) for span in merge(Span(*hit[:5]) for hit in every)]


def _is_structure(leaf: Leaf) -> bool:
    if leaf.key in _BOUNDS:
        return leaf.is_number
    return leaf.depth > 0 and not leaf.is_key and _KEYWORD.fullmatch(leaf.text) is not None


def _hits(leaf: Leaf, spans: Sequence[Span]) -> Iterator[Hit]:
    if leaf.is_number:
        # Half a number cannot be replaced.
        spans = merge(span._replace(start=0, end=len(leaf.text)) for span in spans)
    for start, end, type_, score, providers in spans:
        yield Hit(
            leaf.source_offset(start),
            leaf.source_offset(end),
            type_,
            score,
            providers,
            leaf.depth,
            leaf.is_number,
            start == 0,
        )
