"""The body of a private key. Its armour stays, and tells the model what it was."""

import re
from collections.abc import Iterator

from coatcheck.analyzers.patterns.scores import VERIFIED
from coatcheck.spans import Evidence
from coatcheck.text.ranges import Range

SIGNS = ("private key-", "private key block")

_ARMOUR = re.compile(r"PRIVATE KEY(?: BLOCK)?-----")
_END = re.compile(r"END (?:[A-Z0-9]{1,12} )?\Z")
_GAP = r"(?:[\s\"'+,#>]|</?(?:br|p|div)\ ?/?>)"
_BASE64 = "[A-Za-z0-9+/=]"
# Whole, cut short, on one line, or in the string literals of a program.
_BODY = re.compile(
    rf"""{_GAP}{{0,80}}?
    (?: (?:Version|Comment|Proc-Type|DEK-Info):\ .{{0,200}} \s{{1,80}} ){{0,4}}
    ( {_BASE64}{{16,20000}}+
      (?: {_GAP}{{1,80}}+
          (?: {_BASE64}{{23,200}}+
            | {_BASE64}{{1,22}}+ (?={_GAP}{{0,80}}(?:-----|=\w{{4}}\s)) )  # the short last line
      ){{0,400}}+ )
    """,
    re.VERBOSE,
)
_LAST_WORD = re.compile(rf"(?<!{_BASE64})({_BASE64}{{2,200}}+)[\s\"'+,;|\\]{{0,8}}$")
_FULL_LINE = 24
_LONGEST_LINE = 400
_MOST_LINES = 400


def read_private_key(text: str, sign: int, _label_of: object) -> tuple[list[Evidence], int]:
    """Also gives the position up to which it has read."""
    armour = _ARMOUR.match(text, sign)
    if not armour:
        return [], sign
    if _END.search(text, max(0, sign - 17), sign):
        # The start may have been cut off, as by `tail`.
        pieces = _last_words(text, _lines_above(text, sign))
    elif body := _BODY.match(text, armour.end()):
        pieces = [body.span(1)]
    else:
        # Each line has a prefix that is no known layout, such as that of a log.
        pieces = _last_words(text, _lines_below(text, sign))
    done = max([sign, *(end for _, end in pieces)])
    return [Evidence(start, end, "SECRET", VERIFIED) for start, end in pieces], done


def _last_words(text: str, lines: Iterator[Range]) -> list[Range]:
    """The base64 that these lines end in, up to the first that has none. Only the key's last line is short."""
    words: list[Range] = []
    for start, end in lines:
        word = _LAST_WORD.search(text, start, end)
        if not word or "-----" in text[start:end] or len(words) == _MOST_LINES:
            break
        below = text[end + 1 : end + _LONGEST_LINE].partition("\n")[0]
        if len(word[1]) < _FULL_LINE and "-----END" not in below:
            break
        words.append(word.span(1))
    return words if any(end - start >= _FULL_LINE for start, end in words) else []


def _lines_below(text: str, position: int) -> Iterator[Range]:
    start = text.find("\n", position, position + _LONGEST_LINE) + 1
    while 0 < start < len(text):
        line = text[start : start + _LONGEST_LINE].partition("\n")[0]
        yield start, start + len(line)
        start += len(line) + 1


def _lines_above(text: str, position: int) -> Iterator[Range]:
    end = text.rfind("\n", max(0, position - _LONGEST_LINE), position)
    while end > 0:
        start = text.rfind("\n", max(0, end - _LONGEST_LINE), end) + 1
        if end - start > _LONGEST_LINE:
            return
        yield start, end
        end = start - 1
