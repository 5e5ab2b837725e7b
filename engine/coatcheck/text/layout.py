"""What tools put around and inside a text: colour codes, and prefixes such as line numbers and diff marks.

A line prefix is told from text that merely looks like one by its neighbours, so lines are judged in runs.
"""

import re
from collections.abc import Iterator

from coatcheck.text.decoded import find_all
from coatcheck.text.ranges import Range

# Source code, `cat -v`, syslog and CI logs each spell the escape character their own way.
_SPELLED_ESCAPE = r"\\\\{0,7}(?:x1[bB]|0?33|u001[bB]|e)|\^\[|#033|␛"
_COLOUR = re.compile(rf"(?:\x1b|{_SPELLED_ESCAPE})(?:\[[0-9;:?]{{0,40}}[A-HJKmhl]|\(B)")
_REST_OF_A_COLOUR = re.compile(r"\[[0-9;]{0,40}[mK]")

# The outermost group that matches names the kind of prefix.
_PREFIX = re.compile(
    r"""\n (?= [ \t]*+[-0-9><\#/*;%] | [\w\\@~-]*+[./:] ) (?:                  # a quick way out for most lines
        (?P<number> [ ]{0,8}+ (?P<line> [0-9]{1,7}+ )
            (?: → | \t | \ {0,3}[|│]\ ?                                   # cat -n, coding agents, compilers
              | (?P<doubtful> - | :(?=(?:[0-9A-Fa-f]{0,4}:){2}|[0-5][0-9]\b(?!:\D)) )  # or an address, or a time
              | :\ ? ) )                                                  # grep -n
      | (?P<mark> [ \t]{0,40}+                                            # quotes and comments
            (?: > | <(?=\s) | \#{1,3}(?![0-9]) | //[/!]? | [*;%](?=\s) | (?<=[ \t])--(?=\s) ) \ ? )
      | (?P<path> (?P<file> (?:[A-Z]:)? [\w./\\@~-]{0,200}? [A-Za-z] )    # grep, over several files
            (?: :[0-9]{1,7}: | (?P<context> -[0-9]{1,7}-(?![\w./-]{0,200}:[0-9]+:) )
              | (?P<bare> :(?!//) ) ) )
    )""",
    re.VERBOSE,
)
_FILE_NAME = re.compile(
    r"[/\\]|\.(?:pem|key|txt|csv|tsv|log|env|json|ya?ml|toml|ini|conf|xml|md|sql|py|[jt]s)$"
)
_AS_CAT_NUMBERS = re.compile(r"\n [ 0-9]{4,7}\t")
# A few lines that open with numbers this high are as likely a list of ids.
_HIGH_LINE, _FEW_LINES = 1000, 4

# Five dashes and a word are the armour of a key, not a line that was removed.
_CHANGED_LINE = re.compile(r"\n(?!-----[A-Z])[-+]")
_REST_OF_A_HUNK = re.compile(r"[^\n]*+(?:\n(?!-----[A-Z])(?:[-+ \\][^\n]*+|(?=\r?\n)\r?))*+")
_HUNK_HEADER = re.compile(r"@@|\*\*\*(?= (?:Add|Update) File)")
_DIFF_MARK = re.compile(r"\n[-+ ]")
# Some tools write a space after every mark.
_SPACED_DIFF_MARK = re.compile(r"\n[-+ ] ?")
_UNSPACED_LINE = re.compile(r"\n[-+ ][^ \r\n]")
_ADDED_TEXT = re.compile(r"\n\+(?:(?![0-9(])|[0-9]{1,7} ?[:,;|→\t])")
_NOT_REMOVED = re.compile(r"\n[+ ]")

_Run = list[re.Match[str]]


def colour_codes(text: str) -> list[Range]:
    if "\x1b" not in text and not ("[" in text and _REST_OF_A_COLOUR.search(text)):
        return []
    return [match.span() for match in find_all(_COLOUR, text)]


def line_prefixes(text: str) -> list[Range]:
    """The outermost prefixes of the lines. Others may stand behind them."""
    # With a line break before the first line too, `re` can skip from one to the next.
    lines = f"\n{text}"
    found = list(_diff_marks(lines))
    if not found:
        found = [match.span() for run in _runs(lines) if _is_layout(run) for match in run]
    return [(start, end - 1) for start, end in found]


def _diff_marks(lines: str) -> Iterator[Range]:
    end = 0
    while changed := _CHANGED_LINE.search(lines, end):
        start, floor = changed.start(), end
        while (above := lines.rfind("\n", floor, start)) >= 0 and lines[above + 1] in " \r\n":
            start = above
        rest = _REST_OF_A_HUNK.match(lines, changed.end())
        assert rest
        end = rest.end()
        if header := _HUNK_HEADER.match(lines, above + 1) if above >= 0 else None:
            # Without its header, the next pass does not take the same lines for a diff again.
            yield above, header.end()
        if header or _is_a_diff(lines, changed.start(), end):
            mark = _DIFF_MARK if _UNSPACED_LINE.search(lines, start, end) else _SPACED_DIFF_MARK
            yield from (match.span() for match in mark.finditer(lines, start, end))


def _is_a_diff(lines: str, start: int, end: int) -> bool:
    """For lines with no header. A list of international phone numbers is none, nor is a list in YAML."""
    if not _CHANGED_LINE.search(lines, start + 1, end):
        return start == 0 and _ADDED_TEXT.match(lines) is not None
    return bool(_ADDED_TEXT.search(lines, start, end)) or not _NOT_REMOVED.search(lines, start, end)


def _runs(lines: str) -> Iterator[_Run]:
    """Groups the lines that follow one another and have the same kind of prefix."""
    run: _Run = []
    for match in find_all(_PREFIX, lines):
        if run and not _continues(lines, run[-1], match):
            yield run
            run = []
        run.append(match)
    if run:
        yield run


def _continues(lines: str, previous: re.Match[str], match: re.Match[str]) -> bool:
    kind = match.lastgroup
    if kind != previous.lastgroup:
        return False
    line_end = lines.find("\n", previous.end())
    if line_end != match.start() and lines[line_end : match.start()].strip():
        return False
    if kind == "number":
        line, before = int(match["line"]), int(previous["line"])
        sure = not match["doubtful"] and not previous["doubtful"]
        return line == before + 1 or (sure and (line > before or line == 1))
    if kind == "path" and (match["bare"] or previous["bare"]):
        return match["file"] == previous["file"]
    return True


def _is_layout(run: _Run) -> bool:
    first = run[0]
    if first.lastgroup == "number":
        return _is_numbered(run)
    if first.lastgroup == "mark":
        return len(run) > 1 or first[0].strip() == ">"
    if first["bare"]:
        return len(run) > 1 and _FILE_NAME.search(first["file"]) is not None
    return not all(match["context"] for match in run)


def _is_numbered(run: _Run) -> bool:
    first = run[0]
    line, separator = int(first["line"]), first[0].rstrip(" ")[-1]
    if all(match["doubtful"] for match in run):
        return False
    if separator == "→" or _AS_CAT_NUMBERS.match(first[0]):
        return True
    if separator in "\t|│" and _has_a_header(first, separator):
        return False
    return line == 1 or len(run) > (_FEW_LINES if line >= _HIGH_LINE else 1)


def _has_a_header(first: re.Match[str], separator: str) -> bool:
    """Whether the numbers are the first column of a table: the line above is a rule, or has as many separators."""
    lines, start = first.string, first.start()
    above = lines[lines.rfind("\n", 0, start) + 1 : start]
    end = lines.find("\n", first.end())
    return "-+-" in above or above.count(separator) == lines.count(
        separator, start, end if end >= 0 else None
    )
