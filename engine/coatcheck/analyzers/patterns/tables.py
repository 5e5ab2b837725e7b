"""Values that their column's header gives away, in CSV, TSV and Markdown."""

import re
from collections.abc import Iterator
from itertools import chain

from coatcheck.analyzers.patterns.columns import read_aligned
from coatcheck.analyzers.patterns.labels import Label, LabelOf, values_under
from coatcheck.analyzers.patterns.vocabulary import any_of, words
from coatcheck.spans import Evidence
from coatcheck.text.rows import (
    DELIMITERS,
    MISSING,
    Row,
    cell_ranges,
    delimiter_of,
    read_rows,
    start_of_row,
    unquoted,
)

_LONGEST_HEADER = 40_000
_LONGEST_NAME = 120
# A table ends after this many lines of prose or code: few before its first row, more after.
_PATIENCE_AT_FIRST, _PATIENCE = 3, 12
_ANY_DELIMITER = re.compile(f"[{DELIMITERS}]")
_NO_SHORT_ROW = re.compile(r"[={}()`<]|, |(?: [^\s,;|]++){5}")
_BARE_NAME = re.compile(r'"?\w{5,}(?: \w+)?"?\s*')
_MAY_BE_CODE = re.compile(r"^  (?!.* \| )|\w\(\w*,")
_OPENS_A_CELL = re.compile(rf'(?:^|[{DELIMITERS}])"[^"]')
_RULE = re.compile(r"[-|:+=\s]*$")
_CODE = re.compile(r"[{}]| = |=[\"']|: [\"'\d]|\w\([a-z_]*\)")
_SENTENCE = re.compile(r"(?:\S+ ){5}|^(?:and|or) ")
_DIGITS = re.compile("[0-9]{3}")
_GAP_ABOVE = re.compile(rf"\n\r?\n(?:[^\n{DELIMITERS}]+\n)?\Z")
# `units_sold` and `Order total (EUR)` name a column, but `no invoice` is a note in a row.
_QUANTITY = rf"{any_of(words('totals') + words('quantities'))}s?"
_NAMES_A_QUANTITY = re.compile(rf"(?:\w{{1,40}}_|{_QUANTITY} )?{_QUANTITY}(?:_\w+| ?\(.*\))?\s*")
_TOTAL = re.compile(rf"""[|*" ]{{0,6}}{any_of(words("totals"))}s?[*:" ]{{0,40}}[{DELIMITERS}]""")
# Keeps a table with many subtotals linear.
_MOST_SUMMED = 200
ENDS_A_CELL = re.compile(
    r"""(?: \.?\ ?[(\[][^()\[\]\n]{1,40}[)\]] | (?:\ ?/|\ -)\ [\w .]{1,40} )?  # a remark, or another name
    [*`'"\].:?!_]{0,4}+ (?: \ ?[|\t;,\r\n] | \ \  )""",
    re.VERBOSE,
)
"""Matched after a label, to see whether its line is worth trying as a header."""


def read_table(text: str, position: int, label_of: LabelOf) -> tuple[list[Evidence], int]:
    """Takes the line around `position` for a header. Also gives the position up to which it has looked."""
    start = text.rfind("\n", max(0, position - _LONGEST_HEADER), position) + 1
    end = text.find("\n", position)
    if end < 0 or end - start > _LONGEST_HEADER:
        return [], end if end >= 0 else len(text)
    start = start_of_row(text, start, end)
    line = text[start:end]
    delimiter = delimiter_of(text, start, end)
    if not delimiter and "  " in line.strip():
        return read_aligned(text, start, end, label_of)
    delimiter = delimiter or "\t"  # With one column, any will do.
    rows = read_rows(text, start, delimiter)
    header = next(rows)
    # A sentence may lead up to the header on the same line.
    names = [header.cells[0].rpartition(": ")[2], *header.cells[1:]] if header.cells else []
    if line.startswith("||"):
        names = names[::2]  # Jira doubles the bars of a header.
    if not _is_header(names, text, header, delimiter):
        return [], end
    columns = _columns(names, label_of)
    if _may_have_labels_on_the_left(text, header):
        columns = {index: label for index, label in columns.items() if label.kind.has_format}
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
    return _read_body(text, chain([first], rows), columns, names, header.end, label_of)


def _columns(names: list[str], label_of: LabelOf) -> dict[int, Label]:
    return {index: label for index, name in enumerate(names) if (label := label_of(name))}


def _is_blank(text: str, row: Row) -> bool:
    return not any(row.cells) or _RULE.match(text, row.start, row.end) is not None


def _is_a_title(
    text: str, names: list[str], columns: dict[int, Label], below: Row, label_of: LabelOf
) -> bool:
    """Whether the real header is the next line: it has a label too, and a name where a value should be."""
    line = text[below.start : below.end]
    if _DIGITS.search(line):
        return False
    if _OPENS_A_CELL.search(unquoted(line)):
        return True  # It has other delimiters, and goes on below.
    if not _columns(_ANY_DELIMITER.split(line), label_of):
        return False
    cells = [below.cells[index] for index in columns if index < len(below.cells)]
    if sum(map(bool, names)) == 1 or len(below.cells) != len(names):
        return bool(cells)
    return not all(map(MISSING.fullmatch, cells)) and not _values(text, below, columns, fits=True)


def _may_have_labels_on_the_left(text: str, header: Row) -> bool:
    """A row between bars with no rule to set it off, as in Gherkin, may be a header or any other."""
    if not text[header.start : header.end].lstrip().startswith("|") or text.endswith("-+\n", 0, header.start):
        return False
    below = text[header.end : header.end + _LONGEST_NAME].partition("\n")[0].rstrip()
    return not ("-" in below and _RULE.match(below))


def _is_header(names: list[str], text: str, header: Row, delimiter: str) -> bool:
    line = text[header.start : header.end].rstrip()
    if delimiter == "|" and line.lstrip().startswith("|"):
        return not _may_have_labels_on_the_left(text, header) or not any(map(str.isdigit, line))
    # Quoted, a name may be anything, such as a question from a form.
    line = unquoted(line)
    cells = line.split(delimiter)
    if _CODE.search(line) or any(
        len(cell) > _LONGEST_NAME or cell.count("(") != cell.count(")") for cell in cells
    ):
        return False
    if line.startswith("  ") and line.endswith(","):
        return False  # items of a list in code
    if len(names) == 1:
        return not _SENTENCE.search(line)
    if f"{delimiter} " in line and delimiter in ",;":
        # Prose and code put a space after a comma, as few tables do.
        return not line.startswith("  ") and not line.endswith(",") and not any(map(_SENTENCE.search, names))
    return True


def _read_body(
    text: str, rows: Iterator[Row], columns: dict[int, Label], names: list[str], done: int, label_of: LabelOf
) -> tuple[list[Evidence], int]:
    found: list[Evidence] = []
    width = len(names)
    patience, after_a_gap = _PATIENCE_AT_FIRST, False
    later: dict[int, Label] = {}
    for row in rows:
        if _is_blank(text, row):
            after_a_gap = bool(found)
            continue
        fits = len(row.cells) >= width and not any(row.cells[width:])
        if (after_a_gap or not fits) and _is_another_header(text, row, columns, names, label_of):
            break
        values = _values(text, row, columns, fits)
        # The next table may have a title between the gap and its header.
        after_a_gap, done = after_a_gap and len(row.cells) == 1 and not values, row.end
        if values and _TOTAL.match(text, row.start):
            values = [value for value in values if not _is_a_sum(text, value, found)]
        if not values and not fits and (extra := len(row.cells) - width) > 0:
            # An unquoted delimiter in a cell has moved the later ones to the right.
            values = _values(text, row, {index + extra: label for index, label in columns.items()}, fits)
        if later:
            values = sorted({*values, *_values(text, row, later, fits)})
        if fits and not values and _is_another_header(text, row, columns, names, label_of):
            # Forms stack headers of one width. It may be a row with notes too, so the first header still counts.
            labels = _columns(row.cells, label_of)
            later = {index: label for index, label in labels.items() if label.kind.has_format}
        found += values
        if values or fits:
            patience = _PATIENCE
        elif len(row.cells) > width or _NO_SHORT_ROW.search(text, row.start, row.end):
            patience -= 1
        if not patience:
            break
    return found, done


def _is_a_sum(text: str, value: Evidence, above: list[Evidence]) -> bool:
    """A customer may be called Total, so the number must add up, or have a length that none above it has."""
    number = text[value.start : value.end]
    numbers = [text[other.start : other.end] for other in above[-_MOST_SUMMED:] if other.label == value.label]
    if value.label != "ACCOUNT_NUMBER" or len(numbers) < 2 or not all(map(str.isdecimal, [number, *numbers])):
        return False
    return len(number) not in map(len, numbers) or int(number) == sum(map(int, numbers))


def _is_another_header(
    text: str, row: Row, columns: dict[int, Label], names: list[str], label_of: LabelOf
) -> bool:
    """Whether it has words where values should be, and more to show that it is no row with a note in it."""
    line, width = text[row.start : row.end], len(names)
    if _DIGITS.search(line):
        return False
    cells = [row.cells[index] for index in columns if index < len(row.cells)]
    if any(map(MISSING.fullmatch, cells)) or _values(text, row, columns, fits=False):
        return False
    below = text[row.end : text.find("\n", row.end) + 1 or len(text)]
    after_a_gap = _GAP_ABOVE.search(text, max(0, row.start - _LONGEST_NAME), row.start) is not None
    if _columns(_ANY_DELIMITER.split(line), label_of):
        # A short row may hold a word such as "mobile" too.
        return after_a_gap or len(row.cells) == 1 or len(row.cells) >= width
    if not after_a_gap or len(row.cells) < 2:
        return False
    if any(map(_NAMES_A_QUANTITY.fullmatch, cells)) or set(row.cells) & set(names) - {""}:
        return True
    return "---" in below or width != len(row.cells) == len(_ANY_DELIMITER.split(below))


def _values(text: str, row: Row, columns: dict[int, Label], fits: bool) -> list[Evidence]:
    found: list[Evidence] = []
    for index, start, end in cell_ranges(text, row):
        if label := columns.get(index):
            # Out of line, a plain word is more likely prose below the table than a password.
            found += values_under(label if fits else label.vague_if_secret(), text, start, end)
    return found


def _read_list(text: str, rows: Iterator[Row], label: Label, done: int) -> tuple[list[Evidence], int]:
    """A table of one column, or a heading with a value on each line below it."""
    found: list[Evidence] = []
    patience = 1
    for row in rows:
        cell = "".join(row.cells).strip()
        if MISSING.fullmatch(cell):
            continue
        values = _values(text, row, {0: label}, fits=False)
        if values and sum(value.end - value.start for value in values) * 2 > len(cell) and ":" not in cell:
            found += values
            patience, done = _PATIENCE_AT_FIRST, row.end
        elif (patience := patience - 1) == 0 or ":" in cell:
            break
    return found, done
