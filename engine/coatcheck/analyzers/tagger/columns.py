"""Has the model read a table's doubtful cells again, each as a field under its header.

In a row it takes a rare name for a word, and the city beside a name for a person. Far down a table it no longer
sees the header at all.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from coatcheck.analyzers.patterns.vocabulary import any_of, words
from coatcheck.analyzers.tagger.tags import key_among_names
from coatcheck.spans import Evidence, Passage
from coatcheck.text.grids import Cells, border_at, grids
from coatcheck.text.ranges import Range
from coatcheck.text.rows import DELIMITERS, MISSING

Read = Callable[[Sequence[Passage]], list[list[Evidence]]]

_BORDER = rf"""["'`* ]?(?:</t[dh]>|[{DELIMITERS})\]\r\n]|  |\Z)"""
_BEFORE_A_CELL = re.compile(rf"""(?:[{DELIMITERS}(\[\n>]|  |\A) ?["']?\Z""")
_AFTER_A_CELL = re.compile(_BORDER)
_NAME_HEADER = re.compile(rf"{any_of(words('names'))}s?(?={_BORDER})")
_THING_HEADER = re.compile(rf"(?:(?<![a-zA-Z])|(?=[A-Z])){any_of(words('things'))}(?:[ _]?(?i:name))?\Z")
_LIKE_A_NAME = re.compile(r"[^\W\d_][^\d@/:()=]{0,59}")
_TOTAL = re.compile(rf"(?:\w+ )?{any_of(words('totals'))}s?")
_SPEAKER = re.compile(r":(?<=\d:)\d\d(?:\s?[AaPp][Mm])?(?:\] | - )([^\W\d_][^\d\n:=\[/]{1,40}): ")
_DIGIT = re.compile("[0-9]")
_HEADER_REACH = 1000
_LONGEST_HEADER = 80
_SAMPLES = 9
# Under this key, the model finds only what is a name by itself.
_NEUTRAL_KEY = "name"


@dataclass
class _Column:
    header: str
    is_sure: bool = False
    """Whether other cells of its row show that the header is one."""
    size: int = 0
    """How many cells have a value."""
    named: list[Range] = field(default_factory=list)
    doubtful: list[Range] = field(default_factory=list)
    """Cells that look like a name, but were not found whole."""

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


def revised(text: str, found: list[Evidence], read: Read) -> list[Evidence]:
    """`found` is in the order of the text, and so is the result."""
    names = [span for span in found if span.label == "PERSON"]
    added = _speakers(text, names, read)
    dropped: set[Range] = set()
    border = _border_in(text, names)
    if not (border or added):
        return found
    for grid in grids(text, border) if border else ():
        for table in chain(_tables(text, grid, names), _sideways(text, grid, names)):
            added += _more_in(text, table, read)
            dropped |= _false_in(text, table, read)
    kept = [span for span in found if span.label != "PERSON" or (span.start, span.end) not in dropped]
    return sorted(kept + added)


def _speakers(text: str, names: list[Evidence], read: Read) -> list[Evidence]:
    """The senders in an exported chat are a column too."""
    cells = [line.span(1) for line in _SPEAKER.finditer(text)]
    if not (doubtful := [cell for cell in cells if text[cell[0]].isupper() and not _is_covered(cell, names)]):
        return []
    return [span for spans in _names_among(text, doubtful, "speaker", read).values() for span in spans]


def _more_in(text: str, table: list[_Column], read: Read) -> Iterator[Evidence]:
    for column in table:
        if not column.is_of_things and (_NAME_HEADER.search(column.header) or _has_many_names(text, column)):
            yield from _more_names(text, column, read)


def _false_in(text: str, table: list[_Column], read: Read) -> set[Range]:
    if not any(column.named for column in table if not column.is_of_things):
        return set()
    return {cell for column in table if column.is_of_things for cell in _false_names(text, column, read)}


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


def _tables(text: str, grid: list[Cells], names: list[Evidence]) -> Iterator[list[_Column]]:
    rows = [row for row in grid if not all(MISSING.fullmatch(text, start, end) for _, start, end in row)]
    with_digits = [_DIGIT.search(text, row[0][1], row[-1][2]) is not None for row in rows]
    is_numeric = 2 * sum(with_digits) >= len(rows)
    headers: dict[int, str] = {}
    columns: dict[int, _Column] = {}
    for row, has_digits in zip(rows, with_digits, strict=True):
        cells = {index: text[start:end][:_LONGEST_HEADER] for index, start, end in row}
        if cells == headers:
            continue
        named = {index for index, start, end in row if _is_covered((start, end), names)}
        # Among rows with numbers, one with none is another header.
        may_head = (is_numeric or not columns) and not (has_digits and columns) and not named
        known = sum(map(_is_a_header, cells.values())) if may_head else 0
        if may_head and (known or not has_digits):
            yield list(columns.values())
            # A list of fields in code goes on after its last comma.
            is_sure = known > 1 and not text.startswith(",", row[-1][2])
            headers, columns = cells, {index: _Column(header, is_sure) for index, header in cells.items()}
            continue
        for index, start, end in row:
            column = columns.setdefault(index, _Column(""))
            # A comma that was not quoted moves half of a name into the next column.
            if row[-1][0] in headers or not column.is_of_things:
                column.add(text, (start, end), is_named=index in named)
    yield list(columns.values())


def _sideways(text: str, grid: list[Cells], names: list[Evidence]) -> Iterator[list[_Column]]:
    """Rows that open with a name's header. Another header above or below shows that headers stand on the left."""
    firsts = [text[row[0][1] : row[0][2]][:_LONGEST_HEADER] if row else "" for row in grid]
    for index, (first, row) in enumerate(zip(firsts, grid, strict=True)):
        if len(row) < 2 or not _NAME_HEADER.search(first) or _DIGIT.search(text, row[0][1], row[-1][2]):
            continue
        if any(other != first and _is_a_header(other) for other in firsts[max(0, index - 1) : index + 2]):
            column = _Column(first, is_sure=True)
            for _, start, end in row[1:]:
                column.add(text, (start, end), is_named=_is_covered((start, end), names))
            yield [column]


def _has_many_names(text: str, column: _Column) -> bool:
    """A few false ones may repeat often, so a small share counts only if they differ."""
    distinct = {text[start:end] for start, end in column.named}
    return (4 if len(distinct) > 2 else 2) * len(column.named) > column.size


def _is_a_header(cell: str) -> bool:
    return bool(_NAME_HEADER.search(cell) or _THING_HEADER.search(cell))


def _is_covered(cell: Range, names: list[Evidence]) -> bool:
    index = bisect_right(names, cell[0], key=lambda name: name.start)
    return index > 0 and names[index - 1].end >= cell[1]


def _more_names(text: str, column: _Column, read: Read) -> list[Evidence]:
    # `First name` may also be a form's label, with other labels below it.
    key = column.header if column.is_sure or column.named else _NEUTRAL_KEY
    # Code is full of lists of words in lower case.
    in_any_case = any(text[start].islower() for start, _ in column.named)
    doubtful = [cell for cell in column.doubtful if in_any_case or not text[cell[0]].islower()]
    found = _names_among(text, doubtful, key or key_among_names(lenient=False), read)
    if 2 * (len(column.named) + len(found)) >= column.size > 2:
        left = [cell for cell in doubtful if cell not in found]
        once = _unique(text, left)
        found |= _names_among(text, once, key_among_names(lenient=True), read)
        found |= _names_among(text, set(left) - once, key_among_names(lenient=False), read)
    return [span for spans in found.values() for span in spans]


def _false_names(text: str, column: _Column, read: Read) -> set[Range]:
    """What stands only once or has several words may be a name in the wrong column, and must fail twice."""
    cells = set(column.named) - _names_among(text, column.named, column.header, read).keys()
    odd = _unique(text, cells) | {(start, end) for start, end in cells if " " in text[start:end]}
    return cells - _names_among(text, odd, _NEUTRAL_KEY, read).keys()


def _unique(text: str, cells: Collection[Range]) -> set[Range]:
    counts = Counter(text[start:end] for start, end in cells)
    return {(start, end) for start, end in cells if counts[text[start:end]] == 1}


def _names_among(text: str, cells: Collection[Range], key: str, read: Read) -> dict[Range, list[Evidence]]:
    """The cells that hold a name when they are read under this key."""
    values = list({text[start:end] for start, end in cells})
    results = dict(zip(values, read([Passage(value, key) for value in values]), strict=True))
    names = {
        (start, end): [
            span._replace(start=start + span.start, end=start + span.end)
            for span in results[text[start:end]]
            if span.label == "PERSON"
        ]
        for start, end in cells
    }
    return {cell: spans for cell, spans in names.items() if spans}
