"""A workbook: every sheet as a table, hidden or not, with its formulas, comments, links and text boxes."""

import io
import re
from collections.abc import Iterator
from decimal import Decimal

from lxml import etree

from coatcheck_proxy.documents import marks
from coatcheck_proxy.documents.formats import writing
from coatcheck_proxy.documents.formats.office import numbers
from coatcheck_proxy.documents.formats.office.drawing import shapes
from coatcheck_proxy.documents.formats.office.package import SAFELY, Element, Part, attribute, tag

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_ROW_OF_A_REFERENCE = re.compile(r"(?<=[A-Z])[0-9]+\b")
# Fonts, sizes, colours, and fields such as the page's number.
_MARGIN_CODE = re.compile(r'&(?:"[^"]*"|[0-9]+|K[0-9A-Fa-f+-]{6}|[A-Z])')
_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"


def read_xlsx(workbook: Part) -> str:
    listed = workbook.root.findall("{*}sheets/{*}sheet")
    reading = workbook.package.reading
    reading.count_pages(len(listed))
    cells, blocks, length = _Cells(workbook), [], 0
    people = {one.get("id"): one.get("displayName") for part in workbook.parts("person") for one in part.root}
    for entry in listed:
        hidden = "" if entry.get("state", "visible") == "visible" else ", hidden"
        text = writing.lines(_Sheet(workbook.part(attribute(entry, "id")), cells).blocks(people))
        blocks += [f"\n[Sheet: {entry.get('name')}{hidden}]", text]
        reading.check_length(length := length + len(text))
    return writing.lines(blocks)


class _Cells:
    """What the cells of all sheets share: strings and number formats."""

    def __init__(self, workbook: Part) -> None:
        self._strings = [_string(one) for part in workbook.parts("sharedStrings") for one in part.root]
        from_1904 = attribute(workbook.root.find("{*}workbookPr"), "date1904") in ("1", "true")
        self._spellings: dict[str, numbers.Spelling] = {}
        for styles in workbook.parts("styles"):
            own = styles.root.findall("{*}numFmts/{*}numFmt")
            codes = numbers.BUILT_IN | {int(one.get("numFmtId")): one.get("formatCode") for one in own}
            for index, style in enumerate(styles.root.findall("{*}cellXfs/{*}xf")):
                code = codes.get(int(style.get("numFmtId", 0)), "")
                self._spellings[str(index)] = numbers.spelling_of(code, from_1904=from_1904)

    def read(self, cell: Element) -> tuple[str, str]:
        """Its value, and its formula."""
        value = formula = ""
        for child in cell:
            name = tag(child)
            if name == "f":
                formula = f"={child.text}" if child.text else ""
            elif name == "is":
                value = _string(child)
            elif name == "v" and child.text:
                value = self._value(child.text, cell)
        return value, formula

    def _value(self, stored: str, cell: Element) -> str:
        kind = cell.get("t", "n")
        if kind == "s":
            return self._strings[int(stored)]
        if kind == "b":
            return "TRUE" if stored == "1" else "FALSE"
        if kind == "n":
            return self._spellings.get(cell.get("s", "0"), numbers.plain)(Decimal(stored))
        return stored


class _Sheet:
    def __init__(self, part: Part, cells: _Cells) -> None:
        self._part = part
        self._cells = cells
        self._rows: dict[int, dict[str, str]] = {}
        """By their number, each with its values by their column's letters."""
        self._formulas: dict[tuple[str, str], str] = {}
        """A formula that was filled down its column is given once."""
        self._length = self._last_row = 0

    def blocks(self, people: dict[str, str]) -> Iterator[str]:
        rest = self._read_rows()
        columns = sorted({column for row in self._rows.values() for column in row}, key=lambda c: (len(c), c))
        self._part.package.reading.check_length(len(columns) * len(self._rows))
        for number, row in self._rows.items():
            gap = "" if number - 1 in self._rows else "\n"
            yield gap + writing.row([row.get(column, "") for column in columns])
        if notes := [*self._formulas.values(), *self._links(rest), *self._comments(people)]:
            where = f"the columns above are {', '.join(columns)}, from row {min(self._rows, default=1)}"
            yield writing.section(f"Notes on cells; {where}", "\n".join(notes))
        for drawing in self._part.parts("drawing"):
            yield writing.section("On the sheet", "\n".join(filter(None, shapes(drawing.root, drawing))))
        margins = (_MARGIN_CODE.sub(" ", one.text or "") for one in rest.findall("{*}headerFooter/*"))
        yield writing.section("Header and footer", "\n".join(" ".join(text.split()) for text in margins))
        if rest.find("{*}oleObjects") is not None:
            yield marks.not_read("Embedded object")

    def _read_rows(self) -> Element:
        """Row by row, since a sheet's tree is many times its size. Returns what else the sheet holds."""
        source = io.BytesIO(self._part.package.read(self._part.path))
        rows = etree.iterparse(source, tag="{*}row", **SAFELY)
        for _, row in rows:
            if tag(row.getparent()) == "sheetData":
                self._read_row(row)
                row.clear()
        return rows.root

    def _read_row(self, row: Element) -> None:
        self._last_row = number = int(row.get("r") or self._last_row + 1)
        column = ""
        for cell in row:
            column = cell.get("r", "").rstrip("0123456789") or _after(column)
            value, formula = self._cells.read(cell)
            if formula and value:
                shape = column, _ROW_OF_A_REFERENCE.sub("", formula)
                self._formulas.setdefault(shape, f"{column}{number}: {formula}")
            # A file that a program wrote has formulas that were never worked out.
            if text := value or formula:
                self._rows.setdefault(number, {})[column] = text
                self._length += len(text)
        self._part.package.reading.check_length(self._length)

    def _links(self, rest: Element) -> Iterator[str]:
        for link in rest.findall("{*}hyperlinks/*"):
            if address := self._part.address(link):
                yield f"{link.get('ref')} links to {address.removeprefix('mailto:')}"

    def _comments(self, people: dict[str, str]) -> Iterator[str]:
        threaded = [one for part in self._part.parts("threadedComment") for one in part.root]
        for one in threaded:
            yield _comment(one.get("ref"), people.get(one.get("personId")), one.findtext("{*}text", ""))
        # Excel repeats each thread as a plain comment.
        repeated = {one.get("ref") for one in threaded}
        for part in self._part.parts("comments"):
            authors = {str(index): one.text for index, one in enumerate(part.root.iter("{*}author"))}
            for one in part.root.iter("{*}comment"):
                if one.get("ref") not in repeated:
                    yield _comment(one.get("ref"), authors.get(one.get("authorId")), _string(one))


def _comment(cell: str, author: str | None, text: str) -> str:
    return f"{cell}, comment by {author or 'somebody'}: {text}"


def _string(holder: Element) -> str:
    """Without the guide to its pronunciation, which Japanese workbooks keep beside it."""
    text = "".join([one.text or "" for one in holder.iter("{*}t") if tag(one.getparent()) != "rPh"])
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)


def _after(column: str) -> str:
    if not column:
        return "A"
    if column[-1] == "Z":
        return _after(column[:-1]) + "A"
    return column[:-1] + _LETTERS[_LETTERS.index(column[-1]) + 1]
