"""Values that their column's header gives away, in CSV, TSV and Markdown."""

import csv
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from coatcheck.analyzers.patterns.columns import read_aligned
from coatcheck.analyzers.patterns.labels import Label, LabelOf, values_under
from coatcheck.spans import Evidence

_LONGEST_HEADER = 40_000
_LONGEST_NAME = 120
_MOST_LINES_IN_A_ROW = 200
_MOST_LINES_IN_A_HEADER = 20
# A table ends after this many lines of prose or code: few before its first row, more after.
_PATIENCE_AT_FIRST, _PATIENCE = 3, 12
_DELIMITERS = "|\t;,"
_ANY_DELIMITER = re.compile(f"[{_DELIMITERS}]")
_NO_SHORT_ROW = re.compile(r"[={}()`<]|, |(?: [^\s,;|]++){5}")
_QUOTED = re.compile(r'"[^"]*"')
_CLOSES_A_CELL = re.compile(r'[^"]*+(?<![,;\t| ])"[,;\t|\r\n]')
_BARE_NAME = re.compile(r'"?\w{5,}(?: \w+)?"?\s*')
_MAY_BE_CODE = re.compile(r"^  (?!.* \| )|\w\(\w*,")
_A_FIELD = re.compile(r"[\w .]{1,40}+(?:: | = )[^,;|\t]++$")
_RULE = re.compile(r"[-|:+=\s]*$")
_CODE = re.compile(r"[{}]| = |=[\"']|: \S|\w\([a-z_]*\)")
_SENTENCE = re.compile(r"(?:\S+ ){5}|^(?:and|or) ")
_MISSING = re.compile(r"n/?a|none|null|unknown|tbd|[\W_]*", re.IGNORECASE)
_DIGITS = re.compile("[0-9]{3}")
ENDS_A_CELL = re.compile(r"""[^|\t;,\r\n=<>{}]{0,40}+(?:[|\t;,\r\n])|\S{0,20}  """)
"""Matched after a label, to see whether its line is worth trying as a header."""


class _Row(NamedTuple):
    cells: list[str]
    start: int
    end: int


def read_table(text: str, position: int, label_of: LabelOf) -> tuple[list[Evidence], int]:
    """Takes the line around `position` for a header. Also gives the position up to which it has looked."""
    start = text.rfind("\n", max(0, position - _LONGEST_HEADER), position) + 1
    end = text.find("\n", position)
    if end < 0 or end - start > _LONGEST_HEADER:
        return [], end if end >= 0 else len(text)
    if _A_FIELD.match(text, position, end):
        return [], end
    start = _start_of_row(text, start, end)
    line = text[start:end]
    delimiter = max(_DELIMITERS, key=_QUOTED.sub("", line).count)
    if delimiter not in line and "  " in line.strip():
        return read_aligned(text, start, end, label_of)
    if delimiter not in line:
        delimiter = _delimiter_below(text, start, end)
    rows = _rows(text, start, delimiter)
    header = next(rows)
    # A sentence may lead up to the header on the same line.
    names = [header.cells[0].rpartition(": ")[2], *header.cells[1:]] if header.cells else []
    if not _is_header(names, text, header, delimiter):
        return [], end
    columns = _columns(names, label_of)
    if _MAY_BE_CODE.search(line) or (sum(map(bool, names)) == 1 and not _BARE_NAME.fullmatch(line)):
        # It may as well be code, and a secret has no format to tell it from the next statement.
        columns = {index: label for index, label in columns.items() if label.kind.read}
    if not columns:
        return [], end
    if len(names) == 1:
        return _read_list(text, rows, columns[0], header.end)
    first = next((row for row in rows if not _is_blank(text, row)), None)
    if not first or _is_a_title(text, names, columns, first, label_of):
        return [], end
    return _read_rows(text, chain([first], rows), columns, len(names), header.end, label_of)


def _columns(names: list[str], label_of: LabelOf) -> dict[int, Label]:
    return {index: label for index, name in enumerate(names) if (label := label_of(name))}


def _is_blank(text: str, row: _Row) -> bool:
    return not any(row.cells) or _RULE.match(text, row.start, row.end) is not None


def _is_a_title(
    text: str, names: list[str], columns: dict[int, Label], below: _Row, label_of: LabelOf
) -> bool:
    """Whether the real header is the next line: it has a label too, and a name where a value should be."""
    line = text[below.start : below.end]
    if line.count('"') % 2 and not _DIGITS.search(line):
        return True  # It has other delimiters, and goes on below.
    if _DIGITS.search(line) or not _columns(_ANY_DELIMITER.split(line), label_of):
        return False
    cells = [below.cells[index] for index in columns if index < len(below.cells)]
    if sum(map(bool, names)) == 1 or len(below.cells) != len(names):
        return bool(cells)
    return not all(map(_MISSING.fullmatch, cells)) and not _values(text, below, columns, fits=True)


def _start_of_row(text: str, start: int, end: int) -> int:
    """A line that opens by closing a quote goes on with a cell from a line above."""
    position = start
    for _ in range(_MOST_LINES_IN_A_HEADER):
        if not position or not _CLOSES_A_CELL.match(text, position, end + 1):
            return position
        position = text.rfind("\n", max(0, position - _LONGEST_HEADER), position - 1) + 1
    return start


def _delimiter_below(text: str, start: int, end: int) -> str:
    """For a line with none: either its first cell goes on below, or there is one column, and any will do."""
    if not text.startswith('"', start):
        return "\t"
    return max(_DELIMITERS, key=text[end : end + _LONGEST_NAME].lstrip().partition("\n")[0].count)


def _rows(text: str, position: int, delimiter: str) -> Iterator[_Row]:
    start = position

    def lines() -> Iterator[str]:
        nonlocal position
        count, row = 0, start
        while position < len(text) and count < _MOST_LINES_IN_A_ROW:
            first, position = position, text.find("\n", position) + 1 or len(text)
            yield text[first:position]
            count, row = (count + 1 if row == start else 0), start

    while position < len(text):
        try:
            for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=True):
                yield _Row(cells, start, position)
                start = position
        except csv.Error:
            # A stray quote must not hide the rows below it.
            position = text.find("\n", start) + 1 or len(text)
            yield _Row(text[start:position].rstrip("\r\n").split(delimiter), start, position)
            start = position


def _is_header(names: list[str], text: str, header: _Row, delimiter: str) -> bool:
    line = text[header.start : header.end].rstrip()
    if delimiter == "|" and line.lstrip().startswith("|"):
        # With no rule below it, this is a row of a table that has its labels on the left.
        below = text[header.end : header.end + _LONGEST_NAME].partition("\n")[0].rstrip()
        return ("-" in below and _RULE.match(below) is not None) or text.endswith("-+\n", 0, header.start)
    if any(len(name) > _LONGEST_NAME or name.count("(") != name.count(")") for name in names):
        return False
    if _CODE.search(",".join(names)):
        return False
    if line.startswith("  ") and line.endswith(","):
        return False  # items of a list in code
    if len(names) == 1:
        return not _SENTENCE.search(line)
    if f"{delimiter} " in line and delimiter in ",;":
        # Prose and code put a space after a comma, as few tables do.
        return not line.startswith("  ") and not line.endswith(",") and not any(map(_SENTENCE.search, names))
    return True


def _read_rows(
    text: str, rows: Iterator[_Row], columns: dict[int, Label], width: int, done: int, label_of: LabelOf
) -> tuple[list[Evidence], int]:
    found: list[Evidence] = []
    patience, after_a_gap = _PATIENCE_AT_FIRST, False
    for row in rows:
        if _is_blank(text, row):
            after_a_gap = bool(found)
            continue
        fits = len(row.cells) >= width and not any(row.cells[width:])
        if (after_a_gap or not fits) and _is_another_header(text, row, width, after_a_gap, label_of):
            break
        after_a_gap, done = False, row.end
        values = _values(text, row, columns, fits)
        if not values and not fits and (extra := len(row.cells) - width) > 0:
            # An unquoted delimiter in a cell has moved the later ones to the right.
            values = _values(text, row, {index + extra: label for index, label in columns.items()}, fits)
        found += values
        if values or fits:
            patience = _PATIENCE
        elif len(row.cells) > width or _NO_SHORT_ROW.search(text, row.start, row.end):
            patience -= 1
        if not patience:
            break
    return found, done


def _is_another_header(text: str, row: _Row, width: int, after_a_gap: bool, label_of: LabelOf) -> bool:
    """Whether it is words alone: with a label among them, or after a gap and above a table of another shape."""
    line = text[row.start : row.end]
    if _DIGITS.search(line):
        return False
    if _columns(_ANY_DELIMITER.split(line), label_of):
        # A short row may hold a word such as "mobile" too.
        return after_a_gap or len(row.cells) == 1 or len(row.cells) > width
    below = text[row.end : text.find("\n", row.end) + 1 or len(text)]
    if not after_a_gap or len(row.cells) < 2:
        return False
    return "---" in below or width != len(row.cells) == len(_ANY_DELIMITER.split(below))


def _values(text: str, row: _Row, columns: dict[int, Label], fits: bool) -> list[Evidence]:
    found: list[Evidence] = []
    position = row.start
    for index, cell in enumerate(row.cells):
        # `csv` gives no offsets, so each cell is looked for after the one before.
        spelled = cell.strip()
        start = text.find(spelled, position, row.end)
        if start < 0:
            spelled = spelled.replace('"', '""')
            start = text.find(spelled, position, row.end)
        if start < 0 or not spelled:
            continue
        position = start + len(spelled)
        if label := columns.get(index):
            # Out of line, a plain word is more likely prose below the table than a password.
            found += values_under(label if fits else label.vague_if_secret(), text, start, position)
    return found


def _read_list(text: str, rows: Iterator[_Row], label: Label, done: int) -> tuple[list[Evidence], int]:
    """A table of one column, or a heading with a value on each line below it."""
    found: list[Evidence] = []
    patience = 1
    for row in rows:
        cell = "".join(row.cells).strip()
        if _MISSING.fullmatch(cell):
            continue
        values = _values(text, row, {0: label}, fits=False)
        if values and sum(value.end - value.start for value in values) * 2 > len(cell) and ":" not in cell:
            found += values
            patience, done = _PATIENCE_AT_FIRST, row.end
        elif (patience := patience - 1) == 0 or ":" in cell:
            break
    return found, done
