"""What the proxy and a reading process tell each other. It imports nothing heavy, as both load it."""

import json
from dataclasses import dataclass
from typing import IO, Any, NamedTuple


class File(NamedTuple):
    data: bytes
    name: str = ""
    media_type: str = ""

    def __repr__(self) -> str:
        return "File()"


@dataclass(frozen=True)
class Limits:
    unpacked_bytes: int
    pages: int
    characters: int
    timeout: float
    memory_bytes: int


class Unreadable(Exception):
    """`cause` goes on from "The file", and never quotes it."""

    def __init__(self, cause: str, *, is_limit: bool = False, may_pass: bool = False) -> None:
        super().__init__(cause)
        self.cause = cause
        self.is_limit = is_limit
        self.may_pass = may_pass
        """It may not happen again, as when the machine was busy."""


def past_limit(what: str, setting: str) -> Unreadable:
    return Unreadable(f"{what} (`{setting}`)", is_limit=True)


def send(pipe: IO[bytes], head: dict[str, Any], body: bytes = b"") -> None:
    """A line of JSON, then the bytes. Not pickle, so that a subverted parser cannot run code in the proxy."""
    pipe.write(json.dumps({**head, "size": len(body)}).encode() + b"\n")
    pipe.write(body)
    pipe.flush()


def receive(pipe: IO[bytes]) -> tuple[dict[str, Any], bytes]:
    """Raises `EOFError` if the other side has gone."""
    line = pipe.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    head = json.loads(line)
    size = head.pop("size")
    body = pipe.read(size)
    if len(body) != size:
        raise EOFError
    return head, body
