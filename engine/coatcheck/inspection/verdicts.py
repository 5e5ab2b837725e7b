"""Holds an inspector to its contract, so that nothing it answers or raises carries text any further."""

import re
from collections.abc import Sequence

from coatcheck.errors import InspectorError
from coatcheck.inspection.base import Content, Direction, Inspector

UNNAMED = "unnamed"
"""Stands in for a verdict that may quote the text. It still blocks."""

NAME_RULE = "up to 64 letters, digits, spaces and `_./-`"

_NAME = re.compile(r"\w[\w ./-]{0,63}")
_UNDECLARED_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_./-]{0,63}")
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}|[0-9]{3,}")
# Each name becomes a metric's label.
_MOST_UNDECLARED_NAMES = 64

_CODES = {f"inspector_{end}" for end in ("unavailable", "timeout", "invalid_response", "limit_exceeded")}


def is_name(name: object) -> bool:
    return isinstance(name, str) and _NAME.fullmatch(name) is not None


class InspectorFailure(Exception):
    """An inspector's failure, reduced to a code and perhaps an HTTP status."""

    def __init__(self, code: str, status: object = None) -> None:
        super().__init__(code)
        self.code = code
        self.status = status if type(status) is int and 100 <= status < 600 else None


class Judge:
    """An inspector that has `categories`, a set of names, is believed on those and on no others."""

    def __init__(self, inspector: Inspector) -> None:
        self._inspector = inspector
        declared = inspector.categories
        self._declares = declared is not None
        self._names: set[str] = set(filter(is_name, declared or ()))

    def verdicts(self, contents: Sequence[Content], direction: Direction) -> list[str | None]:
        failure = InspectorFailure("inspector_invalid_response")
        try:
            answer = self._inspector.inspect(contents, direction)
        except Exception as error:
            code = error.code if isinstance(error, InspectorError) else None
            failure = InspectorFailure(
                code if code in _CODES else "inspector_failed", getattr(error.__cause__, "status", 0)
            )
        else:
            if _well_formed(answer, len(contents)):
                return [verdict and self._name(verdict, contents) for verdict in answer]
        # Raised out here so that the inspector's own error is not chained to it.
        raise failure

    def _name(self, verdict: str, contents: Sequence[Content]) -> str:
        if verdict in self._names:
            return verdict
        if self._declares or len(self._names) >= _MOST_UNDECLARED_NAMES or _may_quote(verdict, contents):
            return UNNAMED
        self._names.add(verdict)
        return verdict


def _well_formed(answer: object, length: int) -> bool:
    return (
        isinstance(answer, list | tuple)
        and len(answer) == length
        and all(verdict is None or (isinstance(verdict, str) and verdict) for verdict in answer)
    )


def _may_quote(verdict: str, contents: Sequence[Content]) -> bool:
    if not _UNDECLARED_NAME.fullmatch(verdict):
        return True
    words = [word.lower() for word in (verdict, *_WORD.findall(verdict))]
    return any(word in text for text in (content.text.lower() for content in contents) for word in words)
