"""Cuts a text into tables of cells, whichever way they are written."""

import re
from collections.abc import Iterator
from itertools import groupby

from coatcheck.text.rows import MISSING, cell_ranges, delimiter_of, read_rows

_TAGS, _SPACES, _BRACKETS = "<", "  ", "("
"""The borders that are no delimiter: HTML's cells, alignment, and rows as SQL and Python write them."""
ALIGNED_CELL = re.compile(r"\S+(?: \S+)*")

Cells = list[tuple[int, int, int]]
"""The column, start and end of each cell of a row that is not empty."""

# Each of these tags ends the cell before it, so `</td>` may be left out, as HTML allows.
_TABLE_TAG = re.compile(r"<(/?(?:table|tr|td|th))(?:\s([^<>]{0,1000}))?>", re.IGNORECASE)
_COLUMN_SPAN = re.compile(r"""colspan=["']?([0-9]{1,2})""", re.IGNORECASE)
_CELL_TEXT = re.compile(r"(?:^|>)\s*+([^<>]*[^<>\s])")
_LINE = re.compile(".+")
_ITEM = re.compile(
    r"""N?'((?:[^'\n]|''){0,200}+)'|"([^"\n]{0,200}+)"|`(\w++)`|([\w.+-]{1,40}+)(?:\([^()]{0,80}\))?"""
)
_TUPLE = re.compile(
    rf"[(\[](?P<items>(?:\s{{0,40}}+(?:{_ITEM.pattern})\s{{0,40}}+(?:,|(?=[)\]]))){{2,200}}+)[)\]]"
)
_INTO = re.compile(r"into \S+\s*\Z", re.IGNORECASE)
_REACH = 200


def border_at(text: str, at: int) -> str:
    """What parts the cells of the row in which a cell ends here."""
    if text.startswith("</t", at):
        return _TAGS
    before, after = (
        text[max(0, at - _REACH) : at].rpartition("\n")[2],
        text[at : at + _REACH].partition("\n")[0],
    )
    line = before + after
    if any(row.start() < len(before) < row.end() for row in _TUPLE.finditer(line)):
        return _BRACKETS
    # For a list with one value on each line, any delimiter will do.
    return delimiter_of(line, 0, len(line)) or (_SPACES if _SPACES in line.strip() else "\t")


def grids(text: str, border: str) -> Iterator[list[Cells]]:
    """Lines that are no table come as one of a single column."""
    if border == _TAGS:
        yield from _html_grids(text)
    elif border == _BRACKETS:
        rows = ((row, list(_ITEM.finditer(text, *row.span("items")))) for row in _TUPLE.finditer(text))
        for _, tuples in groupby(rows, lambda row: len(row[1])):
            yield [_literals(text, row.start(), items) for row, items in tuples]
    elif border == _SPACES:
        lines = (list(ALIGNED_CELL.finditer(text, *line.span())) for line in _LINE.finditer(text))
        for _, alike in groupby(lines, len):
            yield [[(column, *cell.span()) for column, cell in enumerate(line)] for line in alike]
    else:
        filled = (
            row for row in read_rows(text, 0, border) if not MISSING.fullmatch(text, row.start, row.end)
        )
        for _, delimited in groupby(filled, lambda row: min(2, len(row.cells))):
            yield [list(cell_ranges(text, row)) for row in delimited]


def _literals(text: str, start: int, items: list[re.Match[str]]) -> Cells:
    """A bare word is code, unless it names a column in SQL."""
    names_columns = _INTO.search(text, max(0, start - _REACH), start)
    return [
        (column, *item.span(item.lastindex or 0))
        for column, item in enumerate(items)
        if names_columns or not item[4] or item[4].isdigit()
    ]


def _html_grids(text: str) -> Iterator[list[Cells]]:
    position = 0
    while position < len(text):
        rows = list(html_rows(text, position))
        position = rows[-1][1]
        yield [[(column, *pieces[0]) for column, (_, pieces) in row.items() if pieces] for row, _ in rows]


def html_rows(text: str, start: int) -> Iterator[tuple[dict[int, tuple[str, list[tuple[int, int]]]], int]]:
    """Each row, with where it ends. A row has, for each column, the cell's tag and its pieces of text."""
    row: dict[int, tuple[str, list[tuple[int, int]]]] = {}
    column, cell = 0, None
    for tag in _TABLE_TAG.finditer(text, start):
        if cell:
            pieces = [piece.span(1) for piece in _CELL_TEXT.finditer(text, cell.end() - 1, tag.start())]
            row[column] = cell[1].lower(), pieces
            span = _COLUMN_SPAN.search(cell[2] or "")
            column += int(span[1]) if span else 1
        name = tag[1].lower()
        cell = tag if name in ("td", "th") else None
        if name.endswith(("tr", "table")):
            yield row, tag.end()
            row, column = {}, 0
        if name.endswith("table"):
            return
    yield row, len(text)
