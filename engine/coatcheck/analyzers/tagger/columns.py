"""Finds the tables that hold names, and sorts each column's cells by what the model made of them."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from coatcheck.analyzers.patterns.vocabulary import any_of, words
from coatcheck.spans import Evidence
from coatcheck.text.grids import Cells, border_at, grids
from coatcheck.text.ranges import Range, covered
from coatcheck.text.rows import DELIMITERS, MISSING

_BORDER = rf"""["'`* ]{{0,3}}(?:</t[dh]>|[{DELIMITERS})\]\r\n]|  |\Z)"""
_BEFORE_A_CELL = re.compile(rf"""(?:[{DELIMITERS}(\[\n>]|  |\A) ?["']?\Z""")
_AFTER_A_CELL = re.compile(_BORDER)
_NAME_HEADER = re.compile(rf"{any_of(words('names'))}s?(?={_BORDER})")
_THING_HEADER = re.compile(rf"(?:(?<![a-zA-Z])|(?=[A-Z])){any_of(words('things'))}(?:[ _]?(?i:name))?\Z")
_LIKE_A_NAME = re.compile(r"[^\W\d_][^\d@/:()=]{0,59}")
_TOTAL = re.compile(rf"(?:\w+ )?{any_of(words('totals'))}s?")
_MARKED = re.compile(r"(\*\*?|__?|[`'])(.+)\1")
_DIGIT = re.compile("[0-9]")
_HEADER_REACH = 1000
_LONGEST_HEADER, _MOST_WORDS = 80, 5
_SAMPLES = 9


@dataclass
class Column:
    header: str
    is_sure: bool = False
    """Whether other cells of its row show that the header is one."""
    size: int = 0
    """How many cells have a value."""
    named: list[Range] = field(default_factory=list)
    doubtful: list[Range] = field(default_factory=list)
    """Cells that look like a name, but were not found whole."""

    @property
    def has_name_header(self) -> bool:
        return not self.is_of_things and _NAME_HEADER.search(self.header) is not None

    @cached_property
    def is_of_things(self) -> bool:
        return _THING_HEADER.search(self.header) is not None

    def add(self, text: str, cell: Range, *, is_named: bool) -> None:
        if MISSING.fullmatch(text, *cell):
            return
        self.size += 1
        if is_named:
            self.named.append(cell)
        elif (word := _LIKE_A_NAME.fullmatch(text, *cell)) and not (
            _TOTAL.fullmatch(word[0]) or _is_a_header(word[0])
        ):
            self.doubtful.append(cell)


def tables_in(text: str, names: list[Evidence]) -> Iterator[list[Column]]:
    """`names` are what the model found, in the order of the text."""
    if border := _border_in(text, names):
        for marked in grids(text, border):
            grid = [[_without_marks(text, *cell) for cell in row] for row in marked]
            yield from _upright(text, grid, names)
            yield from _sideways(text, grid, names)


def _without_marks(text: str, column: int, start: int, end: int) -> tuple[int, int, int]:
    """Those of Markdown, and single quotes, which `csv` leaves on."""
    inside = _MARKED.fullmatch(text, start, end)
    return (column, *inside.span(2)) if inside else (column, start, end)


def _border_in(text: str, names: list[Evidence]) -> str:
    """What parts the cells around names or their header. Nothing if the text shows no sign of such a table."""
    if not ("\n" in text or "</t" in text or "('" in text or "['" in text):
        return ""
    ends = [
        name.end
        for name in names
        if _BEFORE_A_CELL.search(text, max(0, name.start - 3), name.start)
        and _AFTER_A_CELL.match(text, name.end)
    ]
    if len(ends) < 2:
        ends = [header.end() for header in _NAME_HEADER.finditer(text, 0, _HEADER_REACH)]
    borders = Counter(border_at(text, end) for end in ends[:_SAMPLES])
    return max(borders, key=borders.__getitem__, default="")


def _upright(text: str, grid: list[Cells], names: list[Evidence]) -> Iterator[list[Column]]:
    rows = [row for row in grid if not all(MISSING.fullmatch(text, start, end) for _, start, end in row)]
    with_digits = [_DIGIT.search(text, row[0][1], row[-1][2]) is not None for row in rows]
    is_numeric = 2 * sum(with_digits) >= len(rows)
    headers: dict[int, str] = {}
    columns: dict[int, Column] = {}
    for row, has_digits in zip(rows, with_digits, strict=True):
        cells = {index: text[start:end][:_LONGEST_HEADER] for index, start, end in row}
        if cells == headers:
            continue
        named = {index for index, start, end in row if covered(start, end, names)}
        # Among rows with numbers, one with none is another header.
        may_head = (is_numeric or not columns) and not (has_digits and columns) and not named
        known = sum(map(_is_a_header, cells.values())) if may_head else 0
        if may_head and (known or not has_digits):
            yield list(columns.values())
            # A list of fields in code goes on after its last comma.
            is_sure = known > 1 and not text.startswith(",", row[-1][2])
            headers, columns = cells, {index: Column(header, is_sure) for index, header in cells.items()}
            continue
        for index, start, end in row:
            column = columns.setdefault(index, Column(""))
            # A comma that was not quoted moves half of a name into the next column.
            if row[-1][0] in headers or not column.is_of_things:
                column.add(text, (start, end), is_named=index in named)
    yield list(columns.values())


def _sideways(text: str, grid: list[Cells], names: list[Evidence]) -> Iterator[list[Column]]:
    """Rows that open with a name's header. Another header above or below shows that headers stand on the left."""
    firsts = [text[row[0][1] : row[0][2]][:_LONGEST_HEADER] if row else "" for row in grid]
    for index, (first, row) in enumerate(zip(firsts, grid, strict=True)):
        if len(row) < 2 or not _NAME_HEADER.search(first) or _DIGIT.search(text, row[0][1], row[-1][2]):
            continue
        if any(other != first and _is_a_header(other) for other in firsts[max(0, index - 1) : index + 2]):
            column = Column(first, is_sure=True)
            for _, start, end in row[1:]:
                column.add(text, (start, end), is_named=covered(start, end, names))
            yield [column]


def _is_a_header(cell: str) -> bool:
    return cell.count(" ") < _MOST_WORDS and bool(_NAME_HEADER.search(cell) or _THING_HEADER.search(cell))
