"""Notices when a reply is inside an address that a client loads by itself, such as an image's.

An original that is restored there goes to whoever serves the address, without a click. Renderers differ, so
these patterns take more for an address than any one of them does.
"""

import re
from functools import cache
from typing import Any, NamedTuple

from coatcheck.errors import LimitError

LONGEST_ADDRESS = 2048
# An open tag or address is read again at each token in it.
_LONGEST_OPEN = 16_384

_TAG = (
    r"<(?:img|image|feimage|use|source|video|audio|track|i?frame|embed|object|script|link|base|meta|input"
    r"""|body|table|t[rdh])[\s/\\](?:[^>]|=\s*\\*"[^"]*"|=\s*'[^']*')*"""
)
_VALUE = r"""\s*=\s*\\*(?:"([^"]*)|'([^']*)|([^\s>"'][^\s>]*|))"""
# A closing bracket ends an address only if none was opened or escaped in it.
_IN_BRACKETS = r"\(\s*(?:<([^>\n]*)|([^\s()\\]*(?:[(\\]\S*)?))"
_ALWAYS = rf"{_TAG}(?:src|srcset|srcdoc|href|poster|data|background){_VALUE}"
_IMAGE = rf"\]{_IN_BRACKETS}"
# A reference's definition, CSS and a refresh. These also spell ordinary text: `[Caller]: PERSON_k3x9w2mb`.
_PERHAPS = (
    r"\]:[\s>]*(?:<([^>\n]*)|(\S*))"
    r"""|(?:url\(|@import|image-set\([^)]*)\s*\\*(?:"([^"]*)|'([^']*))"""
    rf"|url{_IN_BRACKETS}|{_TAG}content{_VALUE}"
)
_OPEN = rf"""{_TAG}(?:=\s*\\*(?:"[^"]*|'[^']*))?|{_IMAGE}|{_PERHAPS}"""
_MAY_OPEN = re.compile(r"<|\][(:]|url\(|@import|image-set\(", re.IGNORECASE)
_PARAGRAPH_END = re.compile(r"\n[ \t\r]*\n")
_ADDRESS_END = re.compile(r"""[\s"'<>)]|\\+["n]""")
_REMOTE = re.compile(r"[/\\:&]")


class Address(NamedTuple):
    beginning: str
    """What stands in it so far."""
    certain: bool

    def is_loaded(self, whole: str) -> bool:
        if whole.lower().startswith(("mailto:", "tel:")) and not re.search(r"[\s,]", whole):
            return False
        return self.certain or _REMOTE.search(whole) is not None


class AddressWatch:
    def __init__(self) -> None:
        self._open = ""
        """The text from the start of the earliest tag or address that has not ended."""
        self._has_image = False
        """This paragraph has a Markdown image. Its description can hide brackets, so every later link counts."""

    def read(self, text: str) -> Address | None:
        """Takes the text up to a token, and returns the address that it ends in."""
        if self._has_image or "![" in text:
            paragraphs = _PARAGRAPH_END.split(text)
            self._has_image = "![" in paragraphs[-1] or (self._has_image and len(paragraphs) == 1)
        text = self._open + text
        found = _search(_OPEN, text) if _MAY_OPEN.search(text) else None
        self._open = text[found.start() :] if found else ""
        if not found:
            return None
        if len(self._open) > _LONGEST_OPEN:
            raise LimitError(f"A token stands in a tag or address of over {_LONGEST_OPEN:,} characters.")
        candidates = [(_ALWAYS, True), (_IMAGE, True), (_PERHAPS, False)]
        if not self._has_image:
            del candidates[1]
        for pattern, certain in candidates:
            if inside := _search(pattern, self._open):
                return Address(self._open[inside.start(inside.lastindex) :], certain)
        return None


def address_end(text: str, at: int, *, last: bool) -> int | None:
    """Where the address that goes on at `at` ends. `None` while more of it may come."""
    if found := _ADDRESS_END.search(text, at, at + LONGEST_ADDRESS):
        return found.start()
    return min(len(text), at + LONGEST_ADDRESS) if last or len(text) >= at + LONGEST_ADDRESS else None


def _search(pattern: str, text: str) -> Any:
    # One byte for each character keeps the offsets.
    return _compiled(pattern).search(text.encode("ascii", "replace"))


@cache
def _compiled(pattern: str) -> Any:
    """RE2, since the model writes this text and `re` would take quadratic time over it."""
    import re2

    return re2.compile(rf"(?i)(?:{pattern})\z".encode())
