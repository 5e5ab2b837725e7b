"""A document's rows, page after page, as paragraphs and tables."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise

from coatcheck_proxy.documents.formats import writing
from coatcheck_proxy.documents.formats.pdf.joining import prose_text
from coatcheck_proxy.documents.formats.pdf.pieces import Piece
from coatcheck_proxy.documents.formats.pdf.rows import Row, rows_of
from coatcheck_proxy.documents.formats.pdf.tables import Table

# In heights of a line: more space than this ends a table.
_APART = 2
# A footer and a header may come between two parts of a table, and each may look like one.
_TABLES_IN_MIND = 4
_LINES_IN_MIND = 4


@dataclass(repr=False)
class _Stretch:
    """Rows of one table that follow each other on a page."""

    table: Table
    is_on_a_new_page: bool
    rows: list[int] = field(default_factory=list)

    def text(self) -> str:
        if columns := self.table.as_prose(self.rows):
            return "\n".join(map(prose_text, columns))
        again = [0] if self.is_on_a_new_page and self.table.lacks_header(self.rows[0]) else []
        return writing.table(map(self.table.texts, again + self.rows))


class Flow:
    def __init__(self) -> None:
        self._blocks: list[str | list[Piece] | _Stretch] = []
        self._tables: dict[Table, int] = {}
        """Each with the last page that it stood on. The latest comes last."""

    def add_text(self, text: str) -> None:
        self._blocks.append(text)

    def add_page(self, number: int, pieces: list[Piece]) -> None:
        for direction in dict.fromkeys(piece.direction for piece in pieces):
            bottom = 0.0
            for row in rows_of([piece for piece in pieces if piece.direction == direction]):
                gap = min(cell[0].top for cell in row) - bottom
                is_close = abs(gap) < _APART * row[0][0].height
                if self._is_justified(row, is_close=is_close):
                    for [piece] in row[1:]:
                        row[0][0].extend(" ", piece)
                    self._add_line(row[0][0])
                elif len(row) > 1 or (is_close and self._fills_one_cell(row)):
                    self._add_row(row, number, is_close=is_close)
                else:
                    self._add_line(row[0][0])
                bottom = max(piece.bottom for cell in row for piece in cell)
            self.add_text("")

    def _is_justified(self, row: Row, *, is_close: bool) -> bool:
        """A few words that fill a line of a narrow column stand as far apart as cells."""
        last, first, final = self._blocks[-1], row[0][0], row[-1][0]
        if not isinstance(last, list) or len(row) < 2 or any(len(cell) > 1 for cell in row):
            return False
        gaps = [right.left - left.right for [left], [right] in pairwise(row)]
        if max(gaps) - min(gaps) > 1 or any(piece.after == "gap" for [piece] in row[:-1]):
            return False
        lines = last[-_LINES_IN_MIND:]
        if first.left > lines[-1].right:  # at the top of the next column
            return any(abs(line.right - line.left - (final.right - first.left)) < 1 for line in lines)
        return is_close and any(
            abs(line.left - first.left) + abs(line.right - final.right) < 1 for line in lines
        )

    def _fills_one_cell(self, row: Row) -> bool:
        """A number or a single word, alone in its row, needs its header. Several words may begin a paragraph."""
        last, text = self._blocks[-1], row[0][0].text
        if not isinstance(last, _Stretch) or (" " in text and any(map(str.islower, text))):
            return False
        return last.table.height > 1 and last.table.goes_on_with(row)

    def _add_line(self, line: Piece) -> None:
        last = self._blocks[-1]
        if isinstance(last, list):
            last.append(line)
        else:
            self._blocks.append([line])

    def _add_row(self, row: Row, page: int, *, is_close: bool) -> None:
        stretch = self._blocks[-1]
        above = stretch if isinstance(stretch, _Stretch) and is_close else None
        table = self._table_for(row, above)
        if not (isinstance(stretch, _Stretch) and stretch.table is table):
            stretch = _Stretch(table, is_on_a_new_page=self._tables.pop(table, page) != page)
            self._tables[table] = page
            self._blocks.append(stretch)
        stretch.rows.append(table.add(row))

    def _table_for(self, row: Row, above: _Stretch | None) -> Table:
        if above and len(above.rows) > 1 and above.table.takes(row):
            return above.table
        # One row above may be the page's header, and this one go on with the table of the page before.
        for table in islice(reversed(self._tables), _TABLES_IN_MIND):
            if table.goes_on_with(row):
                return table
        return above.table if above and above.table.takes(row) else Table()

    def texts(self) -> Iterator[str]:
        for table in self._tables:
            table.close()
        for block in self._blocks:
            if isinstance(block, list):
                yield prose_text(block)
            else:
                yield block if isinstance(block, str) else block.text()
