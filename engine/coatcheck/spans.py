"""What analyzers are given, what they answer, and what the engine decides. Offsets are code points."""

from typing import NamedTuple


class Passage(NamedTuple):
    """One text to analyze. From JSON, `key` is the key it stood under, and `is_key` marks a key itself."""

    text: str
    key: str = ""
    is_key: bool = False

    def __repr__(self) -> str:
        return f"Passage({len(self.text)} characters)"


class Schema(Passage):
    """A JSON Schema or a tool's definition. Its bounds and keywords are never replaced."""

    __slots__ = ()


class Result(Passage):
    """What a tool returned. A public figure passes in it only if they did in an earlier text."""

    __slots__ = ()


class Evidence(NamedTuple):
    """One analyzer's claim about a range."""

    start: int
    end: int
    label: str
    score: float = 1.0


class Span(NamedTuple):
    """A range to protect, and the providers that found it."""

    start: int
    end: int
    type: str
    score: float = 1.0
    providers: tuple[str, ...] = ()
