"""The rows of a delimited table in the middle of a text, as `csv` reads them, but with offsets."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

DELIMITERS = "|\t;,"
MISSING = re.compile(r"n/?a|none|null|unknown|tbd|[\W_]*", re.IGNORECASE)
"""What a cell without a value holds."""

_MOST_LINES_IN_A_ROW = 500
_MOST_LINES_IN_A_HEADER = 20
_QUOTED = re.compile(r'"[^"]*"')
_CLOSES_A_CELL = re.compile(r'[^"]*+(?<![,;\t| ])"[,;\t|\r\n]')
_AFTER_THE_FIRST_CELL = re.compile(rf'"[^"]{{1,200}}"([{DELIMITERS}])')


class Row(NamedTuple):
    cells: list[str]
    start: int
    end: int


def unquoted(row: str) -> str:
    """What is left of a row without its quoted cells, which may hold anything."""
    return _QUOTED.sub('""', row)


def start_of_row(text: str, start: int, end: int) -> int:
    """For the line `text[start:end]`. One that opens by closing a quote goes on with a cell from above."""
    position = start
    for _ in range(_MOST_LINES_IN_A_HEADER):
        if not position or not _CLOSES_A_CELL.match(text, position, end + 1):
            return position
        position = text.rfind("\n", 0, position - 1) + 1
    return start


def delimiter_of(text: str, start: int, end: int) -> str | None:
    """That of the header `text[start:end]`. `csv.Sniffer` goes by the rows below, which may be ragged."""
    if first_cell := _AFTER_THE_FIRST_CELL.match(text, start):
        return first_cell[1]
    line = unquoted(text[start:end])
    delimiter = max(DELIMITERS, key=line.count)
    return delimiter if delimiter in line else None


def read_rows(text: str, start: int, delimiter: str) -> Iterator[Row]:
    position, lines_in_row = start, 0

    def lines() -> Iterator[str]:
        nonlocal position, lines_in_row
        while position < len(text) and lines_in_row < _MOST_LINES_IN_A_ROW:
            first, position = position, text.find("\n", position) + 1 or len(text)
            lines_in_row += 1
            yield text[first:position]

    while position < len(text):
        try:
            for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=True):
                yield Row(cells, start, position)
                start, lines_in_row = position, 0
        except csv.Error:
            # A stray quote must not hide the rows below it, so each line that it swallowed is a row.
            while start < position:
                end = text.find("\n", start) + 1 or len(text)
                yield Row(text[start:end].rstrip("\r\n").split(delimiter), start, end)
                start = end
            lines_in_row = 0


def cell_ranges(text: str, row: Row) -> Iterator[tuple[int, int, int]]:
    """The column, start and end of each cell that is not empty. Each is looked for after the one before."""
    end = row.start
    for column, cell in enumerate(row.cells):
        spelled = cell.strip()
        start = text.find(spelled, end, row.end)
        if start < 0:
            spelled = spelled.replace('"', '""')
            start = text.find(spelled, end, row.end)
        if spelled and start >= 0:
            end = start + len(spelled)
            yield column, start, end
