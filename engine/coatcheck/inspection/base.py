"""The one interface that every inspector implements."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from coatcheck.events import Direction

__all__ = ["Content", "Direction", "Inspector"]


class Content(NamedTuple):
    """One message's text, with JSON decoded.

    `role` is `system`, `developer`, `user`, `assistant`, `tool` (a result) or `tool_definition`.
    """

    role: str
    text: str

    def __repr__(self) -> str:
        return f"Content({self.role}, {len(self.text)} characters)"


class Inspector(ABC):
    """Judges content. It runs in worker threads, several at once."""

    per_message: bool = True
    """True if each message is judged alone, so that its verdict can be cached."""

    instant: bool = False
    """True if it runs no model and does no I/O, so that short texts need no other thread."""

    categories: frozenset[str] | None = None
    """The verdicts it can give. One that is not declared is shown only if it cannot be quoting the text."""

    @abstractmethod
    def inspect(self, contents: Sequence[Content], direction: Direction) -> Sequence[str | None]:
        """One verdict per content, in order: `None` allows, the name of a rule or category blocks."""

    def close(self) -> None:  # noqa: B027 - most inspectors hold nothing
        """Release connections and threads."""
