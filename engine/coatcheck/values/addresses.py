"""The street, postcode and city of a postal address. The postcode shows where each of them stands."""

import re
from collections.abc import Iterator

_LINE = re.compile(r"[^,;\n]+")
_POSTCODE = re.compile(
    r"""(?<![\w/\#-])(?:
      [A-Z]{1,2}\d[A-Z\d]?\ ?\d[A-Z]{2}       # United Kingdom
    | [A-Z]\d[A-Z]\ ?\d[A-Z]\d                # Canada
    | [A-Z]\d[\dW]\ [A-Z\d]{4}                # Ireland
    | \d{4}\ ?[A-Z]{2}(?=\ \w)                # Netherlands
    | \d{3}\ \d\d | \d\d-\d{3} | \d{3}-\d{4} | \d{4,5}-\d{3,4} | (?:[A-Z]{1,2}-)?\d{4,6}
    )(?![\w/-])""",
    re.VERBOSE,
)
_STATE_CODE = re.compile(r"(?:^|\s)(?:[A-Z]{2}|NSW|VIC|QLD|TAS|ACT)\Z")
_PROVINCE_CODE = re.compile(r"\s*(?:\([A-Z]{2}\)|\s[A-Z]{2})\Z")
_UNIT = re.compile(r"\b(?:box|suite|ste|apt|apartment|unit|flat|room|postfach|no|nr)\.?\s*\Z", re.IGNORECASE)


def address_parts(address: str) -> dict[str, str]:
    """Those of `STREET`, `POSTCODE` and `CITY` that can be told for sure."""
    lines = list(_LINE.finditer(address))
    codes = list(_postcodes(address, lines))
    if not codes:
        if len(lines) == 2 and _has_digit(lines[0][0]) and not _has_digit(lines[1][0]):
            return {"STREET": lines[0][0].strip(), "CITY": lines[1][0].strip()}
        return {}
    index, code = codes[-1]
    line, parts = lines[index], {"POSTCODE": code[0]}
    before, after = address[line.start() : code.start()].strip(), address[code.end() : line.end()].strip()
    if after and not _has_digit(after) and (not before or _has_digit(before)):  # 10115 Berlin
        parts["CITY"], street_end = _PROVINCE_CODE.sub("", after), code.start()
    elif index > 0:
        earlier = [one for one in lines[1:index] if not _has_digit(one[0])]
        town = _STATE_CODE.sub("", before).strip()
        if town and not earlier and not _has_digit(town):  # Leeds LS1 4AP
            parts["CITY"], street_end = town, line.start()
        elif (
            not town and earlier[-1:] == [lines[index - 1]] and (before or len(earlier) == 1)
        ):  # Austin, TX 78701
            parts["CITY"], street_end = earlier[-1][0].strip(), earlier[-1].start()
        else:
            return parts
    else:
        return parts
    if street := address[:street_end].strip(" ,;\r\n-"):
        parts["STREET"] = street
    return parts


def _postcodes(address: str, lines: list[re.Match[str]]) -> Iterator[tuple[int, re.Match[str]]]:
    """With the index of their line. In the first line, a number is the house's unless one came before it."""
    for index, line in enumerate(lines):
        for code in _POSTCODE.finditer(address, *line.span()):
            before = address[line.start() : code.start()]
            if _has_digit(address[: code.start()]) and not _UNIT.search(before):
                yield index, code


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
