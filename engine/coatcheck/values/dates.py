"""Reads a date as people write it. Neither the order of day and month nor a century is ever guessed."""

import re
from contextlib import suppress
from datetime import date, datetime

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"

_YEAR = re.compile(r"(?<!\d)(?:1[89]|20)\d\d(?!\d)")
_YEAR_FIRST = re.compile(r"(\d{4})(?:\W{1,2}(\d\d?)\W{1,2}(\d\d?)\.?|(\d\d)(\d\d))")
_YEAR_LAST = re.compile(r"(?<![\d./-])(\d\d?)([ ./-]) ?(\d\d?)\2 ?(\d{4})(?!\d)")
_TEMPLATE = re.compile(r"\b(?:(dd[/-]mm|tt[/-]mm|jj/mm)|mm[/-]dd)[/-](?:yy|jj|aa)", re.IGNORECASE)
_LONGEST = 60
_ENGLISH = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_ORNAMENT = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b|\bof\b|[,./-]", re.IGNORECASE)


def order_in(text: str) -> str:
    """How a text writes its dates, by a template such as DD/MM/YYYY or by days past the 12th. Nothing if in doubt."""
    orders = {DAY_FIRST if template[1] else MONTH_FIRST for template in _TEMPLATE.finditer(text)}
    orders.update(_own_order(found) for found in _YEAR_LAST.finditer(text) if found[2] != ".")
    orders.discard("")
    return orders.pop() if len(orders) == 1 else ""


def is_ambiguous(value: str) -> bool:
    return (found := _YEAR_LAST.fullmatch(value)) is not None and not _own_order(found)


def _own_order(found: re.Match[str]) -> str:
    first, second = int(found[1]), int(found[3])
    if second > 12 >= first:
        return MONTH_FIRST
    # No country writes the month first with dots.
    return DAY_FIRST if first > 12 >= second or found[2] == "." else ""


def year_of(value: str) -> str | None:
    if found := _YEAR.search(value):
        return found[0]
    day = date_of(value)
    return str(day.year) if day else None


def date_of(value: str, order: str = "") -> date | None:
    """`order` is what the text around it has settled."""
    if day := plain_date_of(value, order):
        return day
    if _YEAR.search(value) and any(map(str.isalpha, value)) and len(value) <= _LONGEST:
        with suppress(ValueError):
            return _worded(value)
    return None


def plain_date_of(value: str, order: str = "") -> date | None:
    """In digits or in English, which is quick enough for every date of every request."""
    with suppress(ValueError):
        if (found := _YEAR_FIRST.fullmatch(value)) and _YEAR.match(found[1]):
            return date(*(int(number) for number in found.groups() if number))
        if (found := _YEAR_LAST.fullmatch(value)) and _YEAR.match(found[4]):
            first, second, year = int(found[1]), int(found[3]), int(found[4])
            order = _own_order(found) or order
            if order == MONTH_FIRST or first == second:
                return date(year, first, second)
            return date(year, second, first) if order else None
    if not _YEAR.search(value):
        return None
    words = " ".join(_ORNAMENT.sub(" ", value).split())
    for template in _ENGLISH:
        with suppress(ValueError):
            return datetime.strptime(words, template).date()
    return None


def _worded(value: str) -> date | None:
    import dateparser

    parsed = dateparser.parse(value, settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]})
    return date(parsed.year, parsed.month, parsed.day) if parsed else None
