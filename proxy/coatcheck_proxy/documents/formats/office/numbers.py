"""A cell's number as the sheet means it: a date, a share, an amount, or digits with zeros in front."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial

Spelling = Callable[[Decimal], str]

# Formats that a file names by number alone. The ranges are East Asian dates.
BUILT_IN = {
    **dict.fromkeys([9, 10], "0%"),
    **dict.fromkeys([*range(14, 18), 22, *range(27, 32), 36, *range(50, 59)], "yyyy-mm-dd"),
    **dict.fromkeys([*range(18, 22), *range(32, 36), 45, 46, 47], "h:mm:ss"),
}

_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|General', re.IGNORECASE)
_CONDITION = re.compile(r"\[<=([0-9]+)\]")
_PIECE = re.compile(r'"([^"]*)"|\\(.)|\[[^\]]*\]|[_*].|(.)')
_CURRENCY = re.compile(r"\[\$([^\]-]+)|(?<!\[)([$€£¥₹])")
_DAY = 24 * 60 * 60
_DIGITS_KEPT = 15  # as many as a spreadsheet shows
_PHANTOM_LEAP_DAY = 60  # Excel counts a 29 February 1900


def spelling_of(code: str, *, from_1904: bool) -> Spelling:
    symbols = _LITERAL.sub("", code).partition(";")[0].lower()
    if re.search("[dy]|mmm", symbols):
        return partial(_date, from_1904)
    if re.search("[hs]", symbols):
        return _time
    if "%" in symbols:
        return lambda number: f"{plain(number * 100)}%"
    if currency := _CURRENCY.search(code):
        return lambda number: f"{plain(number)} {currency[1] or currency[2]}"
    if re.fullmatch(r"[0#() +/-]*[0#][0#() +/-]*", symbols):
        return partial(_digits, code)
    return plain


def plain(number: Decimal) -> str:
    """Never with an exponent, which would hide a card or account number."""
    if number != number.to_integral_value():
        number = Decimal(f"{number:.{_DIGITS_KEPT}g}")
    return f"{number.normalize():f}"


def _date(from_1904: bool, days: Decimal) -> str:
    start = (
        datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 31 if 0 < days < _PHANTOM_LEAP_DAY else 30)
    )
    try:
        moment = start + timedelta(seconds=round(days * _DAY))
    except OverflowError:
        return plain(days)
    return moment.isoformat(" ").removesuffix(" 00:00:00")


def _time(days: Decimal) -> str:
    minutes, seconds = divmod(round(abs(days) * _DAY), 60)
    return f"{'-' if days < 0 else ''}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"


def _digits(code: str, number: Decimal) -> str:
    """Fills a mask such as `000-00-0000` from the right."""
    if number < 0 or number != number.to_integral_value():
        return plain(number)
    mask, _, others = code.partition(";")
    if (condition := _CONDITION.search(mask)) and number > int(condition[1]):
        mask = others.partition(";")[0]
    pieces = _PIECE.findall(mask)
    places = [index for index, (_, _, symbol) in enumerate(pieces) if symbol in ("0", "#")]
    if not places:
        return plain(number)
    spelled, digits = ["".join(piece) for piece in pieces], plain(number)
    for index in reversed(places):
        cut = 0 if index == places[0] else -1
        spelled[index] = digits[cut:] or spelled[index].replace("#", "")
        digits = digits[:cut]
    return "".join(spelled)
