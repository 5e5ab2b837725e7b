"""Long runs of the characters that base64 and keys are written in, and the text that such a run encodes."""

import binascii
import re
import string
from collections.abc import Iterator

from coatcheck.text.ranges import Range

_ALPHABET = (string.ascii_letters + string.digits + "+/_-").encode()
_IN_A_RUN = bytes(ord("x" if byte in _ALPHABET else " ") for byte in range(256))
_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f]")
# Eleven bytes, such as a US social security number. Shorter words decode to text by chance.
_SHORTEST = 15


def long_runs(text: str, shortest: int) -> Iterator[Range]:
    """Searching a mask of the text is several times as fast as a regex, which has no rare character to skip to."""
    mask = text.encode("ascii", "replace").translate(_IN_A_RUN) + b" "
    wanted, end = b"x" * shortest, 0
    while (start := mask.find(wanted, end)) >= 0:
        end = mask.find(b" ", start)
        yield start, end


def decode(run: str) -> str:
    """The text that a run of base64 stands for, or nothing if it stands for no text."""
    try:
        text = binascii.a2b_base64(run.encode().translate(_URL_SAFE) + b"==").decode()
    except ValueError:
        return ""
    return "" if _CONTROL.search(text) else text


class Encoded:
    """The text in one run of base64."""

    __slots__ = ("_run", "text")

    def __init__(self, text: str, run: Range) -> None:
        self.text = text
        self._run = run

    def source_ranges(self, start: int, end: int) -> list[Range]:
        """All of the run: a part of base64 can be neither replaced nor read by itself."""
        return [self._run]


def encoded_texts(text: str) -> Iterator[Encoded]:
    for start, end in long_runs(text, _SHORTEST):
        run = text[start:end]
        if not run.islower() and (decoded := decode(run)):
            padding = text[end : end + 2]
            yield Encoded(decoded, (start, end + len(padding) - len(padding.lstrip("="))))
