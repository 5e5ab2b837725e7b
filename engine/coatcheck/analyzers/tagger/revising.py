"""Has the model read a table's doubtful cells again, each as a field under its header.

In a row it takes a rare name for a word, and the city beside a name for a person. Far down a table it no longer
sees the header at all.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence

from coatcheck.analyzers.tagger.columns import Column, tables_in
from coatcheck.analyzers.tagger.tags import key_among_names
from coatcheck.spans import Evidence, Passage
from coatcheck.text.ranges import Range, covered
from coatcheck.text.rows import DELIMITERS

Read = Callable[[Sequence[Passage]], list[list[Evidence]]]

_SPEAKER = re.compile(r":(?<=\d:)\d\d(?:\s?[AaPp][Mm])?(?:\] | - )([^\W\d_][^\d\n:=\[/]{1,40}): ")
_BETWEEN_CELLS = DELIMITERS + " \"'"
# Under this key, the model finds only what is a name by itself.
_NEUTRAL_KEY = "name"


def revised(text: str, found: list[Evidence], read: Read) -> list[Evidence]:
    """`found` is in the order of the text, and so is the result."""
    names = [span for span in found if span.label == "PERSON"]
    spans = _speakers(text, names, read)
    dropped: dict[int, int] = {}  # the start of each cell that holds no name after all, by its end
    for table in tables_in(text, names):
        for column in table:
            if column.has_name_header or _has_many_names(text, column):
                spans += _more_names(text, column, read)
        if any(column.named and not column.is_of_things for column in table):
            things = (column for column in table if column.is_of_things)
            dropped |= {end: start for one in things for start, end in _false_names(text, one, read)}
    for span in found:
        if span.label != "PERSON" or span.end not in dropped:
            spans.append(span)
        elif rest := text[span.start : dropped[span.end]].rstrip(_BETWEEN_CELLS):
            spans.append(span._replace(end=span.start + len(rest)))  # it ran on from a name into that cell
    return sorted(spans)


def _speakers(text: str, names: list[Evidence], read: Read) -> list[Evidence]:
    """The senders in an exported chat are a column too."""
    cells = [line.span(1) for line in _SPEAKER.finditer(text)]
    if not (doubtful := [cell for cell in cells if text[cell[0]].isupper() and not covered(*cell, names)]):
        return []
    return [span for spans in _names_among(text, doubtful, "speaker", read).values() for span in spans]


def _has_many_names(text: str, column: Column) -> bool:
    """A few false ones may repeat often, so a small share counts only if they differ."""
    distinct = {text[start:end] for start, end in column.named}
    return not column.is_of_things and (4 if len(distinct) > 2 else 2) * len(column.named) > column.size


def _more_names(text: str, column: Column, read: Read) -> list[Evidence]:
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


def _false_names(text: str, column: Column, read: Read) -> set[Range]:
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
