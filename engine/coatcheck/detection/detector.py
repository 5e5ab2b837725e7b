"""From texts to the places in them that must be replaced: decoding, caching, and known values."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from coatcheck._support.cache import Cache
from coatcheck.detection.analysis import Analysis
from coatcheck.detection.hits import Hit
from coatcheck.detection.known import KnownValues
from coatcheck.detection.overlaps import merge
from coatcheck.detection.public_figures import PUBLIC_FIGURE, mark_public_figures
from coatcheck.detection.reading import Reader
from coatcheck.detection.replays import Replays, restored_in
from coatcheck.entities import BUILT_IN_TYPES
from coatcheck.errors import LimitError
from coatcheck.events import CacheUse, Observer, notify
from coatcheck.limits import Limits
from coatcheck.spans import Passage, Schema, Span
from coatcheck.text.decoded import View
from coatcheck.text.json_leaves import flatten
from coatcheck.text.ranges import covered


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
        self,
        analysis: Analysis,
        types: frozenset[str],
        allow: Collection[str],
        limits: Limits,
        public_figures_pass: bool,
    ) -> None:
        self._analysis = analysis
        self._types = types
        self._public_figures_pass = public_figures_pass
        self._limits = limits
        self._cache: Cache[Finding] = Cache(analysis.cache_entries)
        self._replays = Replays()
        self.token_types = tuple(sorted(BUILT_IN_TYPES | types, key=len, reverse=True))
        self._reader = Reader(self.token_types, allow, limits)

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
        return self._cache.key(
            caller, f"{isinstance(passage, Schema):d}{passage.is_key:d}{passage.key}", passage.text
        )

    def remember(self, texts: Iterable[str], restored: KnownValues, caller: str) -> None:
        """Notes where values were restored in a reply's texts, which come back in later requests."""
        for spelling in {spelling for text in texts for spelling in (text, text.strip())}:
            passage = Passage(spelling)
            with suppress(LimitError):  # such a text is refused when it comes back
                places = self._reader.search(passage, partial(restored_in, restored)) if restored else []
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
        complete = True

        def analyze(passages: Sequence[Passage]) -> list[list[Span]]:
            nonlocal complete
            found, succeeded = self._analysis.run(passages, self._types, caller, observer)
            complete = complete and succeeded
            if not self._public_figures_pass:
                return found
            marked = map(mark_public_figures, passages, found)
            return [[span for span in spans if PUBLIC_FIGURE not in span.providers] for spans in marked]

        read = self._reader.analyze(texts, analyze)
        return [Finding(tuple(hits), is_json) for hits, is_json in read], complete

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
            places = Finding(
                self._reader.search(text, lambda text, is_key: known.find(text, loosely=not is_key))
            )
            self._cache.put(places_key, places, 1 + len(places.hits))
        return _joined(hits, places.hits)


def _joined(hits: Sequence[Hit], more: Sequence[Hit]) -> list[Hit]:
    every = [*hits, *(hit for hit in more if not covered(hit.start, hit.end, hits))]
    layers = {hit.start: hit[5:] for hit in every}
    return [Hit(*span, *layers[span.start]) for span in merge(Span(*hit[:5]) for hit in every)]
