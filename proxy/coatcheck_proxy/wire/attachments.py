"""A file, picture or recording in a request, in terms that all formats share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(eq=False, repr=False, slots=True)
class Attachment:
    replace: Callable[[str], None]
    """Puts a text in its place."""
    is_file: bool = False
    """False for pictures, audio and video."""
    name: str = ""
    rename: Callable[[str], None] | None = None
    """Only where the format keeps the name in a field of its own. Elsewhere the name goes into the text."""
    media_type: str = ""
    data: str | None = None
    """Base64, or a data URL. None if the request only says where the file is."""
    is_new: bool = False
    """The user has just attached it, and so can be told that it cannot be read."""
    parts_after: int = 0
    """How many parts follow it in its message."""


def newest_user_message(roles: Sequence[str]) -> int | None:
    """The index of the message that the user has just sent. None if it is a tool's turn.

    Where a tool's result cannot hold pictures, agents put them into user messages right after that result.
    """
    last = max((index for index, role in enumerate(roles) if role in ("user", "tool")), default=None)
    if last is None:
        return None
    first = last
    while first > 0 and roles[first] == "user":
        first -= 1
    return None if roles[first] == "tool" else last


def string_at(holder: object, key: str) -> str:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, str) else ""
