"""What an observer is told. No event holds a value, a credential or prompt text."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

log = logging.getLogger("coatcheck")

Direction = Literal["input", "output"]
Boundary = Literal["model", "tool_input", "tool_result", "output"]


@dataclass(frozen=True, slots=True)
class Crossing:
    """Distinct values, counted by type, that were protected, disclosed or blocked at a boundary."""

    boundary: Boundary
    outcome: Literal["protected", "disclosed", "blocked", "would_protect", "would_disclose", "would_block"]
    counts: Mapping[str, int]
    tool: str | None = None


@dataclass(frozen=True, slots=True)
class ToolDecision:
    tool: str
    outcome: Literal["removed", "denied", "executed", "failed", "would_remove", "would_deny"]


@dataclass(frozen=True, slots=True)
class Verdict:
    """`detail` is the rule or category that matched, or the code of a failure."""

    inspector: str
    direction: Direction
    outcome: Literal["allowed", "blocked", "monitored", "failed", "failed_open"]
    detail: str | None = None


@dataclass(frozen=True, slots=True)
class AnalyzerFailure:
    provider: str
    code: str
    phase: str
    attempts: int


@dataclass(frozen=True, slots=True)
class CacheUse:
    cache: Literal["analysis", "inspection"]
    hits: int
    misses: int


@dataclass(frozen=True, slots=True)
class UnresolvedTokens:
    """Token-shaped words in a reply whose originals this session does not hold."""

    count: int


@dataclass(frozen=True, slots=True)
class SessionChange:
    opened: bool


@dataclass(frozen=True, slots=True)
class StageTime:
    stage: str
    seconds: float


Event = (
    Crossing
    | ToolDecision
    | Verdict
    | AnalyzerFailure
    | CacheUse
    | UnresolvedTokens
    | SessionChange
    | StageTime
)
Observer = Callable[[Event], None]


def notify(observer: Observer | None, event: Event) -> None:
    """An observer that raises changes nothing."""
    if observer is None:
        return
    try:
        observer(event)
    except Exception as error:
        log.warning("An observer raised %s.", type(error).__name__)
