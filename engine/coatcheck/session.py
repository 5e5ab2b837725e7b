"""A session holds the map from token to value, for as long as one exchange lasts."""

import json
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self, overload

from coatcheck.detection.detector import Detector, Scan
from coatcheck.detection.hits import Hit
from coatcheck.detection.known import KnownValues
from coatcheck.detection.overlaps import merge
from coatcheck.detection.provider import checked
from coatcheck.detection.spellings import known_values
from coatcheck.entities import is_label
from coatcheck.errors import InvalidInputError, SessionClosedError
from coatcheck.events import Boundary, Crossing, Observer, SessionChange, notify
from coatcheck.limits import Limits
from coatcheck.spans import Evidence, Passage, Span
from coatcheck.text.decoded import View
from coatcheck.text.edits import apply_edits
from coatcheck.text.trees import map_tree
from coatcheck.tokens.ledger import Ledger
from coatcheck.tokens.restorer import Restorable, Restorer
from coatcheck.tokens.shape import (
    SUFFIX_LENGTH,
    Original,
    Permit,
    find_tokens,
    permit_types,
    token_ranges,
    type_of,
)

OwnSpans = Iterable[Span | Evidence | tuple[int, int, str]]


class Tokenized(NamedTuple):
    text: str
    tokens: Sequence[str] = ()
    """The tokens that were put in, in order."""
    hits: Sequence[Hit] = ()
    """Where they were put, in offsets of the source."""

    def __repr__(self) -> str:
        return f"Tokenized({len(self.tokens)} tokens)"


class Session:
    """Open one with `Engine.session`. It can be used from any thread, and a closed one restores nothing."""

    def __init__(
        self, detector: Detector, ledger: Ledger, limits: Limits, caller: str, observer: Observer | None
    ) -> None:
        self.limits = limits
        self.observer = observer
        self._detector = detector
        self._caller = caller
        self._open_ledger: Ledger | None = ledger
        self._lock = threading.Lock()
        notify(observer, SessionChange(opened=True))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            ledger, self._open_ledger = self._open_ledger, None
        if ledger is not None:
            notify(self.observer, SessionChange(opened=False))

    @property
    def _ledger(self) -> Ledger:
        if (ledger := self._open_ledger) is None:
            raise SessionClosedError("This session is closed, and its originals are gone.")
        return ledger

    def analyze(self, text: str) -> list[Span]:
        """What `tokenize` would replace."""
        if not isinstance(text, str):
            raise InvalidInputError(f"`analyze` takes text, not a {type(text).__name__}; see `analyze_tree`.")
        return [Span(*hit[:5]) for hit in self.find(self.look_up([Passage(text)]))[0]]

    def analyze_tree(self, tree: object) -> list[tuple[Passage, list[Span]]]:
        """Each string, key and number that holds something, with its spans."""
        passages = self._passages(tree)
        found = zip(passages, self.find(self.look_up(passages)), strict=True)
        return [(passage, [Span(*hit[:5]) for hit in hits]) for passage, hits in found if hits]

    @overload
    def tokenize(self, value: str, spans: OwnSpans | None = None) -> str: ...
    @overload
    def tokenize(self, value: object) -> Any: ...
    def tokenize(self, value: object, spans: OwnSpans | None = None) -> Any:
        """A copy of a text or tree with tokens in it, which `restore` turns back exactly.

        With `spans`, only those are replaced, and no analyzer runs.
        """
        made = []

        def token(original: str, type_: str, number: bool) -> str:
            made.append(self.token(original, type_, number=number))
            return made[-1]

        result = self._replace(value, spans, token)
        self.report("model", made)
        return result

    @overload
    def redact(self, value: str, spans: OwnSpans | None = None) -> str: ...
    @overload
    def redact(self, value: object) -> Any: ...
    def redact(self, value: object, spans: OwnSpans | None = None) -> Any:
        """Like `tokenize`, but irreversible: `[PERSON]`."""
        return self._replace(value, spans, lambda _original, type_, _number: f"[{type_}]")

    @overload
    def restore(self, value: str, types: Collection[str] | None = None) -> str: ...
    @overload
    def restore(self, value: object, types: Collection[str] | None = None) -> Any: ...
    def restore(self, value: object, types: Collection[str] | None = None) -> Any:
        """A copy with this session's tokens, of all types or some, turned back into their originals."""
        permitted = self.originals(permit_types(types))

        def change(passage: Passage, leaf: object) -> object:
            found = list(find_tokens(passage.text, permitted))
            if not found:
                return leaf
            start, end, first = found[0]
            if first.number and leaf is not value and end - start == len(passage.text) and not passage.is_key:
                return json.loads(first.value)
            return apply_edits(passage.text, [(start, end, original.value) for start, end, original in found])

        return map_tree(value, change, self.limits.nesting)

    def restorer(self, types: Collection[str] | None = None) -> Restorer:
        """For a reply that arrives in pieces."""
        return Restorer(Restorable(self.originals(permit_types(types))))

    def tokenize_json(self, text: str) -> str:
        """Like `tokenize`, but JSON in the text stays valid: values are decoded, and numbers become strings."""
        return self.tokenize_scan(self.look_up([Passage(text)]), "model")[0].text

    def _passages(self, value: object) -> list[Passage]:
        passages: list[Passage] = []
        map_tree(value, lambda passage, _: passages.append(passage), self.limits.nesting)
        return passages

    def _replace(self, value: object, spans: OwnSpans | None, new: Callable[[str, str, bool], str]) -> Any:
        if spans is None:
            found = iter(self.find(self.look_up(self._passages(value))))
        else:
            found = iter([self._own_hits(value, spans)])

        def change(passage: Passage, leaf: object) -> object:
            text, hits = passage.text, next(found)
            if not hits:
                return leaf
            if not isinstance(leaf, str):
                return new(text, hits[0].type, True)
            return apply_edits(
                text, [(h.start, h.end, new(text[h.start : h.end], h.type, False)) for h in hits]
            )

        return map_tree(value, change, self.limits.nesting)

    def _own_hits(self, text: object, spans: OwnSpans) -> list[Hit]:
        _ = self._ledger
        if not isinstance(text, str):
            raise InvalidInputError("Your own spans go with a text, not a tree.")
        try:
            claims = [Span(*checked(Span(*span), len(text))) for span in spans]
        except (TypeError, ValueError):
            raise InvalidInputError(
                "A span needs a range within the text, a score from 0 to 1 and a type like EMAIL_ADDRESS."
            ) from None
        self.limits.check_spans(len(claims))
        return [Hit(*span) for span in merge(claims)]

    # The steps that the methods above, the output policy and disclosure are made of.

    def look_up(self, passages: Sequence[Passage], signed: Iterable[int] = ()) -> Scan:
        """The quick part of detection. A server can tell from the result where to run the rest."""
        return self._detector.look_up(passages, self._caller, signed)

    def find(self, scan: Scan) -> list[Sequence[Hit]]:
        """A value found in any of the texts, or earlier in this session, is found in all of them."""
        _ = self._ledger
        findings = self._detector.detect(scan, self._caller, self.observer)
        values: dict[str, str] = {}
        for passage, finding in zip(scan.passages, findings, strict=True):
            for hit in finding.hits:
                values.setdefault(hit.value(passage.text), hit.type)
        with self._lock:
            ledger = self._ledger
            for value, type_ in values.items():
                ledger.learn(value, type_)
            known = ledger.hints | ledger.types
        return self._detector.spread(scan, findings, known_values(known))

    def peek(self, scan: Scan) -> list[Sequence[Hit]]:
        """What the analyzers find, without making it known."""
        return [finding.hits for finding in self._detector.detect(scan, self._caller, self.observer)]

    def tokenize_scan(self, scan: Scan, boundary: Boundary) -> list[Tokenized]:
        results = []
        for passage, hits in zip(scan.passages, self.find(scan), strict=True):
            text, end = passage.text, -1
            tokens: list[str] = []
            for hit in hits:
                lead = tokens[-1][-1] if hit.start == end else hit.lead(text)
                tokens.append(self.token(hit.value(text), hit.type, number=hit.is_number, lead=lead))
                end = hit.end
            results.append(Tokenized(apply_edits(text, list(map(Hit.edit, hits, tokens))), tokens, hits))
        self.report(boundary, (token for result in results for token in result.tokens))
        return results

    def token(
        self, value: str, type_: str, *, number: bool = False, lead: str = "", restorable: bool = True
    ) -> str:
        with self._lock:
            return self._ledger.token(value, type_, number=number, lead=lead, restorable=restorable)

    def remember(self, texts: Iterable[str], restored: Iterable[Original]) -> None:
        """Call it with a reply's texts, so that the originals in them are found again when they are replayed."""
        values = KnownValues({plain: o.type for o in restored if (plain := View(o.value).text)})
        self._detector.remember(texts, values, self._caller)

    def originals(self, permit: Permit | None = None) -> dict[str, Original]:
        """By the suffix of their tokens."""
        with self._lock:
            return {s: o for s, o in self._ledger.by_suffix.items() if permit is None or permit(o)}

    def adopt(self, originals: Iterable[Original], *, earlier: bool = True) -> None:
        """Makes another session's tokens restorable here. If they came `earlier`, their types are kept too."""
        originals = list(originals)
        if not all(is_label(original.type) for original in originals):
            raise InvalidInputError("Only tokens that a session made can be adopted.")
        with self._lock:
            self._ledger.adopt(originals, earlier=earlier)

    def foreign_tokens(self, text: str) -> Iterator[str]:
        """Token-shaped words whose originals this session does not hold."""
        held = self._ledger.by_suffix
        for start, end in token_ranges(text, self._detector.token_types):
            if text[end - SUFFIX_LENGTH : end] not in held:
                yield text[start:end]

    def report(self, boundary: Boundary, tokens: Iterable[str]) -> None:
        if self.observer and (counts := count_types(tokens)):
            notify(self.observer, Crossing(boundary, "protected", counts))


def count_types(tokens: Iterable[str]) -> dict[str, int]:
    """Distinct values by type."""
    return dict(Counter(map(type_of, set(tokens))))
