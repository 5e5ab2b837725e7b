"""Text as a reader would see it, with ordinary encodings undone, and the way back to its source."""

import re
import unicodedata
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from html import unescape
from html.entities import html5
from string import ascii_letters, digits

from coatcheck._support.cancellation import checkpoint
from coatcheck.text.ranges import Range

_Edit = tuple[int, int, str]

# `re` holds the GIL for a whole search, so long texts are searched a window at a time.
_WINDOW = 16_384
_LONGEST_MATCH = 256
# An escape may hide another one: `%2540`, `&amp;#64;`, `\u0026nbsp;`.
_ESCAPE_DEPTH = 3
# An outline has `0` for a digit, `a` for a letter, `%` for what opens an escape, and `?` for all but ASCII.
_OUTLINE = bytes.maketrans(f"{digits}{ascii_letters}&\\".encode(), b"0" * 10 + b"a" * 52 + b"%%")
_SHORTEST_OUTLINED = 400
_OPENS_AN_ESCAPE = re.compile(b"%")

_HEX = "[0-9A-Fa-f]"
_BYTE = f"%{_HEX}{{2}}"
# `re` skips ahead quickly only to a pattern's opening character class. So the two patterns that search
# open with one, and each branch then looks back to see which character it was.
_ESCAPE = re.compile(
    rf"""[%&\\] (?:
        (?<=%) (?P<percent>                           # one character of UTF-8, which has
            [0-7]{_HEX}                               # one byte,
          | [CDcd]{_HEX} {_BYTE}                      # two,
          | [Ee]{_HEX} {_BYTE} {_BYTE}                # three
          | [Ff][0-4] {_BYTE} {_BYTE} {_BYTE} )       # or four
      | (?<=&) (?P<entity>
            \#[0-9]{{1,7}}                            # &#64;
          | \#[xX]{_HEX}{{1,6}}                       # &#x40;
          | [A-Za-z][A-Za-z0-9]{{1,31}} ) ;           # &amp;
      | (?<=\\) (?:
            (?P<path>                                 # no escape, but the start of a Windows path:
                (?<=\b[A-Za-z]:\\)                    # after a drive,
                (?! \\* (?: n(?![a-z]) | " ) )        # unless a line or a string ends there,
              | (?<![^\s"'(=]\\) \\ (?=[\w.$-]{{2,64}}\\\w) )  # or before a server
          | \\{{0,7}} (?:                             # each layer of JSON doubles the backslash
                (?P<simple> [nrt"'/] )
              | u (?P<high> [Dd][89ABab]{_HEX}{{2}} ) # a surrogate pair
                \\{{1,8}} u (?P<low> [Dd][C-Fc-f]{_HEX}{{2}} )
              | u (?P<unit> {_HEX}{{4}} )
              | (?P<bytes>                            # one character of UTF-8, as git or Python quotes it
                    3[0-6][0-7] (?: \\{{1,8}} 2[0-7]{{2}} ){{1,3}}
                  | x[C-Fc-f]{_HEX} (?: \\{{1,8}} x[89ABab]{_HEX} ){{1,3}} ) ) ) )
    """,
    re.VERBOSE,
)
# A path keeps to one separator, so the `\n` after a path with doubled backslashes is an escape again.
_PATH = re.compile(
    r"""(?: \\\\ [\w.$-]+ )?                                   # a server
    (?P<separator> \\{1,4} )
    (?: [^\\/:*?"<>|\r\n]{1,64} (?P=separator) ){0,32} (?!\\)  # folders
    """,
    re.VERBOSE,
)
# Matched just after a `%`.
_NOT_AN_ESCAPE = re.compile(
    r"""  (?<='%) \d{3}                            # a number in SQL's LIKE
    | (?<!%..%) (?: 3\d | [46][^0] | [57][\dAa] )  # the code of a digit or a letter,
      (?!%\w\w)                                    # with no other code on either side
    """,
    re.VERBOSE,
)
_SIMPLE = {"n": "\n", "r": "\r", "t": "\t"}

_INVISIBLE = "\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff"
_COMBINING = "\u0300-\u036f\u1161-\u1175\u11a8-\u11c2\u3099\u309a"
# Where the ten digits of each script begin.
_ZEROS = [ord(zero) for zero in "٠۰߀०০੦૦୦௦౦೦൦෦๐໐༠၀႐០᠐᥆᧐᪀᪐᭐᮰᱀᱐꘠꣐꤀꧐꧰꩐꯰"]
_PLAIN = {
    **{ord(c) + 0xFEE0: c for c in map(chr, range(128)) if c.isalnum() or c in "@.-+_"},
    **{zero + n: str(n) for zero in _ZEROS for n in range(10)},
    **dict.fromkeys([0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F], " "),
    **dict.fromkeys([0x2010, 0x2011, 0x2012, 0x2212], "-"),
}
_LOOKALIKE = "".join(map(chr, _PLAIN))
_ODD = f"[{_INVISIBLE}{_COMBINING}{_LOOKALIKE}\ud800-\udfff]"
_UNUSUAL = re.compile(
    f"{_ODD}(?:"
    f"(?<=[{_INVISIBLE}])(?P<invisible>[{_INVISIBLE}]{{0,64}})"
    f"|(?<=[{_COMBINING}])(?P<marks>[{_COMBINING}]{{0,8}})"
    f"|(?<=[{_LOOKALIKE}])(?P<lookalike>[{_LOOKALIKE}]{{0,64}})"
    ")?"  # With no group, it is half a surrogate pair.
)


class View:
    """`text` is `source` with its encodings seen through; it is `source` itself if there are none."""

    __slots__ = ("_layers", "text")

    def __init__(self, source: str) -> None:
        self.text = source
        self._layers: tuple[_Layer, ...] = ()
        if "%" in source or "&" in source or "\\" in source:
            for _ in range(_ESCAPE_DEPTH):
                if not self._apply(_escapes(self.text)):
                    break
        if not self.text.isascii() and (len(self.text) > _WINDOW or _UNUSUAL.search(self.text)):
            self._apply(_unusual_characters(self.text))

    def __repr__(self) -> str:
        return f"View({len(self.text)} characters)"

    def source_range(self, start: int, end: int) -> tuple[int, int]:
        """The range of the source that spells `text[start:end]`. It never splits an escape."""
        for layer in self._layers:
            start, end = layer.start_of(start), layer.end_of(end)
        return min(start, end), end

    def _apply(self, edits: Iterable[_Edit]) -> bool:
        pieces: list[str] = []
        layer, done, length = None, 0, 0
        for start, end, replacement in edits:
            pieces += self.text[done:start], replacement
            length += start - done
            if len(replacement) != end - start:
                layer = layer or _Layer()
                layer.add(length, length + len(replacement), start, end)
            length += len(replacement)
            done = end
        if not pieces:
            return False
        self.text = "".join([*pieces, self.text[done:]])
        if layer:
            self._layers = (layer, *self._layers)
        return True


class _Layer:
    """The places where one pass changed the text's length, in order."""

    def __init__(self) -> None:
        self._starts, self._ends = array("q"), array("q")
        self._source_starts, self._source_ends = array("q"), array("q")

    def add(self, start: int, end: int, source_start: int, source_end: int) -> None:
        self._starts.append(start)
        self._ends.append(end)
        self._source_starts.append(source_start)
        self._source_ends.append(source_end)

    def start_of(self, position: int) -> int:
        i = bisect_right(self._starts, position) - 1
        if i < 0:
            return position
        if position < self._ends[i]:
            return self._source_starts[i]
        return self._source_ends[i] + position - self._ends[i]

    def end_of(self, position: int) -> int:
        i = bisect_left(self._starts, position) - 1
        return position if i < 0 else self._source_ends[i] + max(0, position - self._ends[i])


def find_all(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """`finditer` that lets other threads run. The pattern must look at most 256 characters ahead."""
    return pattern.finditer(text) if len(text) <= _WINDOW else _find_by_window(pattern, text)


def find_from(openings: re.Pattern[bytes], pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """`find_all` for a pattern that can match only where `openings` does in the text's outline.

    `re` skips to one character ten times as fast as to a class of them, and in the outline a class is one.
    """
    if len(text) < _SHORTEST_OUTLINED:
        return pattern.finditer(text)
    return _find_by_outline(openings, pattern, text)


def windows(length: int) -> Iterator[Range]:
    """The stretches in which a text of this length is searched. Every search of a long text loops here."""
    for start in range(0, length, _WINDOW):
        checkpoint()
        yield start, start + _WINDOW


def _find_by_window(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    position = 0
    for start, limit in windows(len(text)):
        for match in pattern.finditer(text, max(position, start), limit + _LONGEST_MATCH):
            if match.start() >= limit:
                break
            yield match
            position = match.end()


def _find_by_outline(
    openings: re.Pattern[bytes], pattern: re.Pattern[str], text: str
) -> Iterator[re.Match[str]]:
    done = 0
    for start, limit in windows(len(text)):
        outline = text[start : limit + _LONGEST_MATCH].encode("ascii", "replace").translate(_OUTLINE)
        for opening in openings.finditer(outline):
            position = start + opening.start()
            if done <= position < limit and (match := pattern.match(text, position, limit + _LONGEST_MATCH)):
                yield match
                done = match.end()


def _escapes(text: str) -> Iterator[_Edit]:
    path_end = 0
    for match in find_from(_OPENS_AN_ESCAPE, _ESCAPE, text):
        start, kind = match.start(), match.lastgroup
        if kind == "percent":
            decoded = _percent(match)
        elif kind == "entity":
            name = match[kind]
            decoded = unescape(match[0]) if name[0] == "#" else html5.get(name + ";", "")
        elif start < path_end:
            continue
        elif kind == "path":
            path = _PATH.match(text, start)
            path_end = path.end() if path else 0
            continue
        elif kind == "simple":
            decoded = _SIMPLE.get(match[kind], match[kind])
        elif kind == "bytes":
            codes = re.findall(r"\w+", match[kind])
            raw = bytes(int(code[1:], 16) if code[0] == "x" else int(code, 8) for code in codes)
            decoded = raw.decode(errors="ignore")
        elif kind == "unit":
            decoded = chr(int(match[kind], 16))
        else:
            decoded = bytes.fromhex(match["high"] + match["low"]).decode("utf-16-be")
        if decoded:
            yield start, match.end(), decoded


def _percent(match: re.Match[str]) -> str:
    # Encoders leave letters and digits alone, so `LIKE '%4111 ...'` holds a number, not an "A".
    if _NOT_AN_ESCAPE.match(match.string, match.start() + 1):
        return ""
    try:
        decoded = bytes.fromhex(match[0].replace("%", "")).decode()
    except UnicodeDecodeError:
        return ""
    return decoded if decoded >= " " or decoded in "\t\n\r" else ""


def _unusual_characters(text: str) -> Iterator[_Edit]:
    done = 0
    for match in find_all(_UNUSUAL, text):
        (start, end), kind = match.span(), match.lastgroup
        if kind == "marks":
            start = max(start - 1, done)
            plain = unicodedata.normalize("NFC", text[start:end])
            if len(plain) >= end - start:
                continue
        elif kind == "lookalike":
            plain = match[0].translate(_PLAIN)
        else:
            plain = "" if kind == "invisible" else "\ufffd"
        yield start, end, plain
        done = end
