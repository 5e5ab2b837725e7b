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

_TIME = r"""\[? (?: [0-9]{4}[-/][0-9]{2}[-/][0-9]{2}[T ] | [A-Z][a-z]{2}\ [ 0-9][0-9]\  )?
    [0-9]{2}:[0-9]{2}:[0-9]{2} (?:[.,][0-9]{1,9})? (?:Z|[-+][0-9:]{4,5})? \]?"""
# Only what is surely the logger's: any other word may be the label of what follows it.
_LOG_SOURCE = r"""(?: \ [\w.-]{1,60}+ )? \ [\w./-]{1,40}+ \[[0-9]{1,7}\]:
    | (?: \ [-\w.\[\]|]{1,40}+ ){0,3}? \ \[? (?:INFO|DEBUG|TRACE|WARN(?:ING)?|ERROR) [\]:]?
      (?: \ -(?=\ ) | (?:\ {1,2}\[[\w.-]{1,40}\])? \ {1,2} (?:[a-z]{1,20}\.){2,9}[A-Z]\w{1,60}\ - )?"""
_CONTAINER = r"[a-z][\w-]{0,60}[-_][0-9]\ ++\|\ ?"  # as Docker Compose names one
# The outermost group that matches names the kind of prefix. The look-ahead is a quick way out for most lines.
_PREFIX = re.compile(
    r"\n (?= [ \t]*+[-0-9><\#/*;%\[] | [\w\\@~-]*+(?:[./]|:[0-9/\\]|\ ++[0-9|]) )"
    rf"(?: (?P<log> {_TIME} (?:{_LOG_SOURCE})? (?:\ |(?=\r?\n)) | {_CONTAINER} )"
    r"""
      | (?P<number> [ ]{0,8}+ (?P<line> [0-9]{1,7}+ )
            (?: → | \t | \ {0,3}[|│]\ ?                                   # cat -n, coding agents, compilers
              | :(?=(?:[0-9]{2}:){2}[0-9]{2}[ .,])                        # grep -n, in a log
              | (?P<doubtful> - | :(?=(?:[0-9A-Fa-f]{0,4}:){2}|[0-5][0-9]\b(?!:\D)) )  # or an address, or a time
              | :\ ? ) )                                                  # grep -n
      | (?P<mark> [ \t]{0,40}+                                            # quotes and comments
            (?: > | <(?=\s) | \#{1,3}(?![0-9]) | //[/!]? | [*;%](?=\s) | (?<=[ \t])--(?=\s) ) \ ? )
      | (?P<path> (?P<file> (?:[A-Z]:)? [\w./\\@~-]{0,200}? [A-Za-z] )    # grep, over several files
            (?! :[56]432:[\w*-]++:[\w*.@-]++:\S )                         # but not a host in `.pgpass`
            (?: :[0-9]{1,7}:(?![0-9]{2}:[0-9]{2}[ .,])                    # but not a log's time
              | (?P<context> -[0-9]{1,7}-(?![\w./-]{0,200}:[0-9]+:) )
              | (?P<bare> :(?!//) ) ) )
    )""",
    re.VERBOSE,
)
_FILE_NAME = re.compile(
    r"[/\\]|\.(?:pem|key|txt|csv|tsv|log|env|json|ya?ml|toml|ini|conf|xml|md|sql|py|[jt]s)$"
)
_AS_CAT_NUMBERS = re.compile(r"\n [ 0-9]{4,7}\t")
_HEADER_OR_RULE = re.compile(r"\S(?:[,;\t]|  +| ?\| ?)\S|---")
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
_ADDED_TEXT = re.compile(r"\n\+(?:(?![0-9(])|[0-9]{1,7} ?[:,;|→\t]|[0-9]{4}-[0-9]{2}-[0-9]{2}[T ])")
_NOT_REMOVED = re.compile(r"\n[+ ]")

_CROSSINGS = "┼╇╪╬┬"
_BORDERS = str.maketrans(
    dict.fromkeys("│┃║┆", "|")
    | dict.fromkeys("─━═╌", "-")
    | dict.fromkeys(_CROSSINGS + "┌┐├┤└┴┘╭╮╰╯┏┳┓┡┩╞╡", "+")
)

_Run = list[re.Match[str]]


def colour_codes(text: str) -> list[Range]:
    if "\x1b" not in text and not ("[" in text and _REST_OF_A_COLOUR.search(text)):
        return []
    return [match.span() for match in find_all(_COLOUR, text)]


def with_plain_borders(text: str) -> str:
    """A table that is drawn with lines, as it would be in ASCII. No offset changes."""
    is_drawn = ("─" in text or "═" in text) and any(crossing in text for crossing in _CROSSINGS)
    return text.translate(_BORDERS) if is_drawn else text


def line_prefixes(text: str) -> list[Range]:
    """The outermost prefixes of the lines. Others may stand behind them."""
    if text[:1].isalpha() and "\n" not in text and ":" not in text:
        return []
    # With a line break before the first line too, `re` can skip from one to the next.
    lines = f"\n{text}"
    if marks := [(start, end - 1) for start, end in _diff_marks(lines)]:
        return marks
    return [(match.start(), match.end() - 1) for run in _runs(lines) if _is_layout(run) for match in run]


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
    matches = list(find_all(_PREFIX, lines))
    if _is_one_count(lines, matches):
        yield matches
        return
    run: _Run = []
    for match in matches:
        if run and not _continues(lines, run[-1], match):
            yield run
            run = []
        run.append(match)
    if run:
        yield run


def _is_one_count(lines: str, matches: _Run) -> bool:
    """The usual case, a numbered file, is quicker to tell as a whole than line by line."""
    if len(matches) < 2 or not matches[0]["line"]:
        return False
    first, count = int(matches[0]["line"]), len(matches)
    if lines.count("\n", matches[0].start(), matches[-1].end()) != count:
        return False
    return [int(match["line"] or -1) for match in matches] == list(range(first, first + count))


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
    if first.lastgroup == "log":
        # Below a header, the times are a column.
        return len(run) > 1 and not _HEADER_OR_RULE.search(_line_above(first))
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
    lines, start, above = first.string, first.start(), _line_above(first)
    end = lines.find("\n", first.end())
    if "-+-" in above or above.rstrip().endswith("FROM stdin;"):  # as `psql` and `pg_dump` write tables
        return True
    return above.count(separator) == lines.count(separator, start, end if end >= 0 else None)


def _line_above(match: re.Match[str]) -> str:
    lines, start = match.string, match.start()
    return lines[lines.rfind("\n", 0, start) + 1 : start]
