"""Lines up rows in columns, so that each value stands below its header, also on later pages."""

import re
from dataclasses import dataclass, field
from itertools import islice
from statistics import median

from coatcheck_proxy.documents.formats.pdf.joining import cell_text
from coatcheck_proxy.documents.formats.pdf.pieces import is_running_text
from coatcheck_proxy.documents.formats.pdf.rows import Cell, Row

_DATA = re.compile(r"[0-9@]")
_POINTS_ASTRAY = 2
_CELLS_IN_MIND = 5
_LINES_OF_PROSE, _WORDS_OF_PROSE = 4, 5


@dataclass(eq=False, repr=False)
class _Column:
    left: float
    right: float
    cells: dict[int, Cell] = field(default_factory=dict)
    """By the number of their row."""


class Table:
    def __init__(self) -> None:
        self._columns: list[_Column] = []
        self.height = 0

    def takes(self, row: Row) -> bool:
        """Whether the row, which stands right below the table, belongs to it."""
        placed = [(cell, column) for cell in row for column in self._under(cell)[:1]]
        if self.height > 2:
            return sum(_lines_up(cell, column) for cell, column in placed) * 2 > len(row)
        # What came first was a title if this row names more columns, or has two cells below one.
        is_header = len(row) > len(self._columns) and not any(_DATA.search(cell[0].text) for cell in row)
        return not is_header and len({column for _, column in placed}) == len(placed)

    def goes_on_with(self, row: Row) -> bool:
        """Whether the row, which stands elsewhere, has the very columns of this table."""
        found = [self._under(cell) for cell in row]
        if any(len(columns) != 1 for columns in found) or len({columns[0] for columns in found}) < len(row):
            return False
        return all(_lines_up(cell, columns[0]) for cell, columns in zip(row, found, strict=True))

    def add(self, row: Row) -> int:
        """Returns the row's number."""
        for cell, found in [(cell, self._under(cell)) for cell in row]:
            left, right = _extent(cell)
            if not found:
                found = [_Column(left, right)]
                self._columns += found
            column = found[0]
            if len(found) == 1:
                column.left, column.right = min(column.left, left), max(column.right, right)
            column.cells[self.height] = column.cells.get(self.height, []) + cell
        self._columns.sort(key=lambda column: column.left)
        self.height += 1
        return self.height - 1

    def close(self) -> None:
        """A header on the left and its numbers on the right were taken for two columns, which share no row."""
        joined = self._columns[:1]
        for column in self._columns[1:]:
            if column.cells.keys().isdisjoint(joined[-1].cells):
                joined[-1].cells |= column.cells
            else:
                joined.append(column)
        self._columns = joined

    def texts(self, row: int) -> list[str]:
        return [cell_text(column.cells[row]) if row in column.cells else "" for column in self._columns]

    def lacks_header(self, row: int) -> bool:
        """Whether this row, the first on its page, is more data, and neither the header nor another table's."""
        header, first, this = self.texts(0), self.texts(1), self.texts(row)
        named = [index for index, name in enumerate(header) if name and not _DATA.search(name)]
        if with_data := [index for index in named if _DATA.search(first[index])]:
            return any(_DATA.search(this[index]) for index in with_data)
        # Words alone do not tell, and a header too many does less harm than values without one.
        return this != header and not any(map(_DATA.search, header))

    def as_prose(self, rows: list[int]) -> list[Cell]:
        """The lines of each column, if these rows are columns of prose that were drawn line by line."""
        columns = [[line for row in rows for line in column.cells.get(row, [])] for column in self._columns]
        return columns if len(rows) >= _LINES_OF_PROSE and all(map(_is_prose, columns)) else []

    def _under(self, cell: Cell) -> list[_Column]:
        left, right = _extent(cell)
        return [column for column in self._columns if left < column.right and column.left < right]


def _extent(cell: Cell) -> tuple[float, float]:
    return min(piece.left for piece in cell), max(piece.right for piece in cell)


def _lines_up(cell: Cell, column: _Column) -> bool:
    """With one of the cells above it: on the left, on the right, or in the middle."""
    left, right = _extent(cell)
    for above_left, above_right in map(_extent, islice(reversed(column.cells.values()), _CELLS_IN_MIND)):
        offsets = (left - above_left, right - above_right, (left + right - above_left - above_right) / 2)
        if min(map(abs, offsets)) < _POINTS_ASTRAY:
            return True
    return False


def _is_prose(lines: Cell) -> bool:
    if not lines or median(line.text.count(" ") + 1 for line in lines) < _WORDS_OF_PROSE:
        return False
    return is_running_text(lines)
