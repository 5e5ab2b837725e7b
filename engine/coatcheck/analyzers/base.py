"""The one interface that every analyzer implements."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property
from typing import Any

from coatcheck.entities import BUILT_IN_TYPES, is_label
from coatcheck.spans import Evidence, Passage


class Rank(IntEnum):
    """How the default analyzers settle overlaps among themselves: the higher rank keeps its range."""

    TAGGER = 1
    PATTERNS = 2
    RULES = 3


class Analyzer(ABC):
    """Finds evidence in passages. It is called from several threads at once."""

    types: frozenset[str] = frozenset()
    """The labels it can produce. Any other label that is not built in becomes `PII`."""

    timeout: float | None = None
    """Seconds after which the engine stops waiting for one call."""

    instant: bool = False
    """True if it runs no model and does no I/O, so that short texts need no other thread."""

    by_paragraph: bool = False
    """True if it is costly and needs little context: it is then given, and cached by, paragraphs."""

    rank: Rank | None = None

    @cached_property
    def waits(self) -> bool:
        """True if it mostly waits, as for a service, so that a server runs more calls at once than it has cores.

        Set it on the class or the instance. Otherwise it is true unless `instant` or `by_paragraph` is.
        """
        return not (self.instant or self.by_paragraph)

    @abstractmethod
    def analyze(self, passages: Sequence[Passage]) -> Sequence[Sequence[Evidence]]:
        """One list of evidence per passage, in order. It must not depend on the other passages."""

    def check(self) -> None:  # noqa: B027 - most analyzers depend on nothing
        """Raise `AnalyzerError` if something that it depends on is not ready."""

    def close(self) -> None:  # noqa: B027
        """Release connections and threads."""


def checked(item: Sequence[Any], length: int) -> Evidence:
    """Raises `ValueError` or `TypeError` for evidence that breaks the contract. Nothing is repaired."""
    start, end, label, score, *_ = item
    if not (type(start) is int and type(end) is int and 0 <= start < end <= length and 0 <= score <= 1):
        raise ValueError("range or score")
    if label not in BUILT_IN_TYPES and not is_label(label):
        raise ValueError("label")
    return Evidence(start, end, label, float(score))
