"""Notices when a reply is inside an address that a client loads by itself, such as an image's.

An original that is restored there goes to whoever serves the address, without a click. Renderers differ, so
these patterns take more for an address than any one of them does.
"""

import re
from functools import cache
from typing import Any, NamedTuple

LONGEST_ADDRESS = 2048
# An open tag or address is read again at each token in it, so a longer one is cut down to what matters.
_LONGEST_OPEN = 4096

_TAG_NAME = (
    r"<(?:img|image|feimage|use|source|video|audio|track|i?frame|embed|object|script|link|base|meta|input"
    r"|body|table|t[rdh])[\s/\\]"
)
_TAG = rf"""{_TAG_NAME}(?:[^>]|=\s*\\*"[^"]*"|=\s*'[^']*')*"""
_VALUE = r"""\s*=\s*\\*(?:"([^"]*)|'([^']*)|([^\s>"'][^\s>]*|))"""
# Also the marks of a block quote, and line breaks inside JSON.
_GAP = r"(?:[\s>]|\\+[nrt])*"
# A closing bracket ends an address only if none was opened or escaped in it.
_IN_BRACKETS = rf"\({_GAP}(?:<([^>\n]*)|([^\s()\\]*(?:[(\\]\S*)?))"
_QUOTED = r"""\s*\\*(?:"([^"]*)|'([^']*))"""
# CSS lets any letter of `url` be written as an escape.
_CSS_URL = r"(?:^|[^\w.])(?:url|[url]*\\[\w\\ ]{1,24})"

_ATTRIBUTE = rf"{_TAG}(?:src|srcset|srcdoc|href|poster|data|background){_VALUE}"
_IMAGE = rf"\]{_IN_BRACKETS}"
# A reference's definition, CSS and Mermaid. These also spell ordinary text: `[Caller]: PERSON_k3x9w2mb`.
_PERHAPS = (
    rf"\]:{_GAP}(?:<([^>\n]*)|(\S*))"
    rf"|(?:{_CSS_URL}\(|@import|image-set\([^)]*|\bimg:){_QUOTED}|{_CSS_URL}{_IN_BRACKETS}"
)
_REFRESH = rf"""{_TAG}content\s*=\s*\\*["']?\s*(?:[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?'?)?([^"'>]*)"""
_OPEN = rf"""{_TAG}(?:=\s*\\*(?:"[^"]*|'[^']*))?|{_IMAGE}|{_PERHAPS}"""
_INNERMOST = rf"[a-z:-]+{_VALUE}|{_IMAGE}|{_PERHAPS}"

_MAY_OPEN = re.compile(r"<|\][(:]|url\(|\\[\w ]+\(|@import|image-set\(|img:", re.IGNORECASE)
_OPENS_A_TAG = re.compile(_TAG_NAME, re.IGNORECASE)
_PARAGRAPH_END = re.compile(r"\n[ \t\r]*\n")
# Inside JSON, as in `\u003cimg`. What could end an address is left escaped.
_ESCAPED = re.compile(r"\\+u00(?!2[0279]|3[eE])([2-7][0-9a-fA-F])")
_ADDRESS_END = re.compile(r"""[\s"'<>)]|\\+["n]""")
# A scheme that browsers load, or a slash, or an escape that could spell either.
_REMOTE = re.compile(r"\s*(?:https?:|/|[a-z]{0,5}[\\&\t\n])", re.IGNORECASE)
_NEVER_LOADED = re.compile(r"""(?:mailto|tel):[^\s,]*\Z|["']""", re.IGNORECASE)


class Address(NamedTuple):
    beginning: str
    """What stands in it so far."""
    certain: bool

    def is_loaded(self, whole: str) -> bool:
        return not _NEVER_LOADED.match(whole) if self.certain else _REMOTE.match(whole) is not None


class AddressWatch:
    def __init__(self) -> None:
        self._open = ""
        """The text from the start of the earliest tag or address that has not ended."""
        self._has_image = False
        """This paragraph has a Markdown image. Its description can hide brackets, so every later link counts."""

    def read(self, text: str) -> Address | None:
        """Takes the text up to a token, and returns the address that it ends in."""
        if "\\u00" in text:
            text = _ESCAPED.sub(lambda escape: chr(int(escape[1], 16)), text)
        if self._has_image or "![" in text:
            paragraphs = _PARAGRAPH_END.split(text)
            self._has_image = "![" in paragraphs[-1] or (self._has_image and len(paragraphs) == 1)
        # JavaScript's constructor loads nothing.
        text = self._open + text.replace("new URL(", "new_URL(")
        found = _search(_OPEN, text) if _MAY_OPEN.search(text) else None
        opened = text[found.start() :] if found else ""
        self._open = opened if len(opened) <= _LONGEST_OPEN else _shortened(opened)
        return self._address_in(opened) if opened else None

    def _address_in(self, text: str) -> Address | None:
        candidates = [(_ATTRIBUTE, True), (_PERHAPS, False), (_REFRESH, False)]
        if self._has_image:
            candidates.insert(1, (_IMAGE, True))
        for pattern, certain in candidates:
            if inside := _search(pattern, text):
                return Address(text[inside.start(inside.lastindex) :], certain)
        return None


def _shortened(opened: str) -> str:
    """The tag's name and the start of the value that is open. The bracket keeps an address open."""
    tag, innermost = _OPENS_A_TAG.match(opened), _search(_INNERMOST, opened)
    start = opened[innermost.start() :][: _LONGEST_OPEN // 8] + "(" if innermost else ""
    return (tag[0] if tag else "") + start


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
