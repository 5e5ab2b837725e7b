"""Where a phone number ends, and whether its spelling alone shows that it is one."""

import re
from functools import cache

import phonenumbers

from coatcheck.analyzers.patterns.dates import NUMERIC_DATE

_GROUP = re.compile(
    r"(\+ ?|\(\+?|\) ?[-.]? ?|[ -]?\(| ?[-–/] ?|[. \u3000ー]|)([0-9]{1,15})(?![0-9]|:[0-5][0-9]\b)"
)
# The commonest spelling, which need not be read group by group.
_PLAIN = re.compile(
    r"(?:\+1[ -])?(?:\([2-9]\d\d\) |[2-9]\d\d-)\d{3}-\d{4}(?!,? ?[xeprXEPR]|[-.]?\w)", re.ASCII
)
_EXTENSION = re.compile(r",? ?(?:x|ext\.?|extension|poste|ramal) ?\d{1,6}\b", re.IGNORECASE | re.ASCII)
_BEFORE_EXTENSION = re.compile("[A-Za-z]")
_NOT_A_PHONE = re.compile(
    rf"""{NUMERIC_DATE.replace(" ", "[ ]")} | (?:\d{{1,3}}\.){{3}}\d{{1,3}}$ | (\d)(?:\D*\1)+$
    | \(?(?:19|20)\d\d (?: \) | [-–/ ]+(?:19|20)\d\d )  # years
    | [012]?\d\.[0-5]\d \ ?[-–]\ ? [012]?\d\.[0-5]\d $  # opening hours
    """,
    re.VERBOSE | re.ASCII,
)
# Fractions, ranges and round numbers are phone numbers only when a label says so.
_A_QUANTITY = re.compile(
    r"\+?\d+\.\d+$|\d{1,3}0+ ?[-–] ?\d+00$|\d{1,3}(?:[ .]\d{3})*[ .]000$|\d+0 \d+0 \d+00$", re.ASCII
)
_GLUED = re.compile(r"[A-Za-z_%]|[-.][0-9]{1,2}\b|-[0-9a-f]{4}", re.ASCII)
_NATIONAL = re.compile(
    r"""  # North America
      (?:(?:00)?1[-. ]?)? (?: \(\d{3}\)[-. ]{0,3}\d{3}[-–. ]{0,3}\d{4} | [2-9]\d\d[ -]\d{3}[ -]\d{4}
                            | \d{3}\ ?[-–./]\ ?\d{3}\ ?[-–.]\ ?\d{4} )
    # An area code in brackets, unless it is a year
    | (?:\d{1,3}[ -])? \((?!(?:19|20)\d\d)\d{2,5}\)[-. ]? (?:9\ )? \d{2,5}(?:[-. ]?\d{2,4}){1,3}
    # A trunk prefix, unless it is a ZIP code
    | 0(?=(?:\D*\d){8,12}$)(?!\d{4}-\d{4}$) [1-9]\d{0,4} (?:\ ?[-–/]\ ?|[. ]) \d{2,8} (?:[-–. ]\d{2,6}){0,3}
    | 0[1-9]\d{8,9} | 01[5-7]\d{9} | 0\d{1,3}\(\d{2,4}\)\d{4}
    # An international prefix
    | (?:00|011\ )[1-9]\d{0,2} [-. ] (?:\(0\)\ ?)? \d(?:[-. ]?\d){7,11}
    # Spain, Portugal and Poland
    | [6-9]\d\d(?:\ \d\d){3} | [2-9]\d\ \d{3}\ \d\d\ \d\d | [679]\d\d\ \d{3}\ \d{3}
    # China, Italy and Brazil
    | 1[3-9]\d[ -]\d{4}[ -]\d{4} | 3[1-9]\d[ -]\d{7} | \d\d[ -](?!19|20)9?\d{4}-\d{4}
    """,
    re.VERBOSE | re.ASCII,
)


def read_phone(text: str, start: int, sure: bool = False) -> int:
    """The end of the number that starts here and could be a phone number, or 0."""
    if plain := _PLAIN.match(text, start):
        return plain.end()
    digits, end, spaced, lengths = "", start, True, range(0)
    exit_code = 2 * text.startswith("00", start) + 3 * text.startswith("011 ", start)
    while group := _GROUP.match(text, end):
        separator, more = group.groups()
        count = len(digits) - exit_code
        if count + len(more) > 15 or (not digits and separator.strip("+( ")):
            break
        if not digits and "+" in separator:
            lengths = _international_lengths(more[:3])
        if count >= 7 and _is_another_number(separator, more, count, spaced, lengths):
            break
        spaced = separator != "-" and separator != "." and len(more) < 7
        if not digits or not text.startswith("(0)", group.start(2) - 1):
            digits += more
        end = group.end()
    if len(digits) < (6 if sure else 7) or text.count("(", start, end) != text.count(")", start, end):
        return 0
    if _NOT_A_PHONE.match(text, start, end) or (not sure and _A_QUANTITY.match(text, start, end)):
        return 0
    if extension := _EXTENSION.match(text, end):
        return extension.end()
    return 0 if _GLUED.match(text, end) else end


def is_phone_by_spelling(number: str) -> bool:
    number = _BEFORE_EXTENSION.split(number, 1)[0].rstrip(", ")
    if "+" not in number[:2]:
        return _NATIONAL.fullmatch(number) is not None
    groups = re.findall("[0-9]+", number)
    digits = "".join(groups)
    if len(groups) == 1 and number[1] == " ":
        return False  # a sum
    if len(groups) > 2 and len(digits) > 9:
        return digits[0] != "0"
    return len(digits) > 8 and len(digits) in _international_lengths(digits[:3])


def _is_another_number(separator: str, group: str, digits: int, spaced: bool, lengths: range) -> bool:
    if "/" in separator or "(" in separator:
        return digits >= 9
    if separator != " ":
        return separator == " - " and digits >= 10
    if digits in lengths and digits + len(group) not in lengths:
        return True
    return digits >= 10 and (not spaced or len(group) == 1 or (not lengths and digits + len(group) > 13))


@cache
def _international_lengths(first_digits: str) -> range:
    """How many digits a number that starts with these can have, country code included."""
    for size in (1, 2, 3):
        code = int(first_digits[:size])
        region = phonenumbers.region_code_for_country_code(code)
        plan = phonenumbers.PhoneMetadata.metadata_for_region_or_calling_code(code, region)
        if first_digits[0] != "0" and plan and plan.mobile and plan.fixed_line:
            lengths = [n for n in (*plan.mobile.possible_length, *plan.fixed_line.possible_length) if n > 0]
            if lengths:
                return range(size + min(lengths), size + max(lengths) + 1)
    return range(0)
