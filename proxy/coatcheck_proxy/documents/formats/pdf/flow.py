"""A document's rows, page after page, as paragraphs and tables."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from coatcheck_proxy.documents.formats import writing
from coatcheck_proxy.documents.formats.pdf.joining import prose_text
from coatcheck_proxy.documents.formats.pdf.pieces import Piece
from coatcheck_proxy.documents.formats.pdf.rows import Row, rows_of
from coatcheck_proxy.documents.formats.pdf.tables import Table

# In heights of a line: more space than this ends a table.
_APART = 2
# A footer and a header may come between two parts of a table, and each may look like one.
_TABLES_IN_MIND = 4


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
                if len(row) == 1:
                    self._add_line(row[0][0])
                else:
                    self._add_row(row, number, is_close=abs(gap) < _APART * row[0][0].height)
                bottom = max(piece.bottom for cell in row for piece in cell)
            self.add_text("")

    def _add_line(self, line: Piece) -> None:
        last = self._blocks[-1]
        if isinstance(last, list):
            last.append(line)
        else:
            self._blocks.append([line])

    def _add_row(self, row: Row, page: int, *, is_close: bool) -> None:
        stretch = self._blocks[-1]
        if not (isinstance(stretch, _Stretch) and is_close and stretch.table.takes(row)):
            recent = islice(reversed(self._tables), _TABLES_IN_MIND)
            table = next((table for table in recent if table.goes_on_with(row)), None) or Table()
            if not (isinstance(stretch, _Stretch) and stretch.table is table):
                stretch = _Stretch(table, is_on_a_new_page=self._tables.pop(table, page) != page)
                self._tables[table] = page
                self._blocks.append(stretch)
        stretch.rows.append(stretch.table.add(row))

    def texts(self) -> Iterator[str]:
        for table in self._tables:
            table.close()
        for block in self._blocks:
            if isinstance(block, list):
                yield prose_text(block)
            else:
                yield block if isinstance(block, str) else block.text()
