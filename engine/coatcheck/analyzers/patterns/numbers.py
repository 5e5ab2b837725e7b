"""Runs of digits with no label: cards, national ids, IPv4 addresses and phone numbers."""

import re
from collections.abc import Iterator

from coatcheck.analyzers.patterns import checksums
from coatcheck.analyzers.patterns.checksums import Check, compact, stdnum
from coatcheck.analyzers.patterns.context import follows_a_thing, has_a_unit
from coatcheck.analyzers.patterns.network import read_ipv4
from coatcheck.analyzers.patterns.phones import is_phone_by_spelling, read_phone
from coatcheck.analyzers.patterns.scores import NEARBY, SHAPED, VERIFIED
from coatcheck.spans import Evidence
from coatcheck.text.decoded import find_from

# The first pass: the start of an IPv4 address, or of eight digits or more that are no date, no
# fraction, and no plain number too short for a card or an id.
_START = re.compile(
    r"""[0-9] (?<![0-9A-Za-z$€£¥₩].) (?<![0-9]\..) (?:
        (?=\d{0,2}\.\d{1,3}\.\d{1,3}\.\d) (?P<dotted>)
      | (?! \d{3}-[01]\d-[0-3]\d\b(?!-) | \d{0,40}+\.\d{1,40}+(?![-.]\d) | (?:\ \d){3}[ ]
          | (?<![+].)(?<=[1-9])\d{5,9}+(?![-–+. ()/]{1,3}\d|\d) )
        (?=(?:[-–. ()/]{0,3}+\d){7}) )
    """,
    re.VERBOSE | re.ASCII,
)
# Where `_START` may match, in the outline of a text.
_OUTLINE = re.compile(rb"0(?<![0a]0)(?=0{0,2}\.0{1,3}\.0|(?:[-?. ()/]{0,3}+0){7})")
_END = r"(?![0-9A-Za-z]|[-.]\d)"
_CARD = re.compile(
    r"(?:\d{12,19}|\d{4}([ .-])(?:\d{4}\1\d{4}\1\d{1,4}(?P<more>\1\d{3})?|\d{6}\1\d{4,5}))" + _END, re.ASCII
)
_ISSUED = re.compile(
    r"""4\d{12}(?:\d{3}){0,2} | (?:5[0-8]|2[2-7]|6\d|35|8[12])\d{14} | (?:6[0245]|35)\d{15,17}
    | (?:3[47]\d\d|2131|1800)\d{11} | 3[0689]\d{12} | (?:50(?:18|20|38)|5893|6304|6759|676[1-3])\d{8,15}""",
    re.VERBOSE,
)
_BORN = r"\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
_DAY_FIRST = r"(?:[0-2]\d|3[01])(?:0[1-9]|1[0-2])\d\d"
# Poles write an IBAN without its country.
_POLISH_ACCOUNT = re.compile(r"\d\d(?: ?\d{4}){6}" + _END, re.ASCII)
_norwegian_id = stdnum("no.fodselsnummer")


def _any(_: str) -> bool:
    return True


def _eleven_digit_id(value: str) -> bool:
    return any(check(value) for check in (checksums.pesel, checksums.cpf, checksums.tr_id, _norwegian_id))


# Spellings that say more than their checksum does need none: people mistype, and still mean the number.
_NATIONAL_IDS: list[tuple[str, Check]] = [
    (r"(?!000)\d{3}(?:-\d\d-|–\d\d–)\d{4}", _any),  # United States
    (r"(?<!\d )(?!000)\d{3}(?: \d\d |\.\d\d\.)\d{4}(?! \d)", _any),
    (r"\d{3}\.\d{3}\.\d{3}-\d\d", _any),  # Brazil
    (r"\d\d?\.\d{3}\.\d{3}-[\dkKX]", _any),  # Chile, Brazil
    (r"\d\d\.\d{3}\.\d{3}-?[A-Z]", _any),  # Spain
    (rf"{_BORN} ?- ?[1-8]\d{{6}}", _any),  # South Korea
    (r"756\.\d{4}\.\d{4}\.\d\d", _any),  # Switzerland
    (r"\d\d\.[01]\d\.[0-3]\d-\d{3}\.\d\d", _any),  # Belgium
    (r"[12] \d\d [01]\d \d[\dAB] \d{3} \d{3}(?: \d\d)?", _any),  # France
    (r"[12]\d{14}", checksums.nir),
    (r"\d{17}[\dXx]", checksums.cn_id),
    (r"(?:19|20)?\d{6}[-+]\d{4}", checksums.personnummer),
    (r"(?<!\d )[2-9]\d{3}[ -]\d{4}[ -]\d{4}(?! \d)", checksums.aadhaar),
    (r"[2-6]\d{3} \d{5} \d", checksums.au_medicare),
    (r"[1-79]\d\d-\d{3}-\d{3}", checksums.luhn),  # Canada
    (r"\d-\d{4}-\d{5}-\d\d-\d", checksums.th_id),
    (r"(?<!\d )\d\d \d{3} \d{3} \d{3}", checksums.de_tax_id),
    (rf"{_DAY_FIRST}-\d{{4}}", stdnum("dk.cpr")),
    (r"\d\d[0156]\d[0-3]\d/\d{4}", stdnum("cz.rc")),
    (rf"{_BORN}-\d\d-\d{{4}}", stdnum("my.nric")),
    (r"[1-7]\d{4}-\d{7}-\d", stdnum("pk.cnic")),
    (r"2[0347]-\d{8}-\d", stdnum("ar.cuit")),
    (r"\d{3}-\d{7}-\d", stdnum("do.cedula")),
    (r"784-(?:19|20)\d\d-\d{7}-\d", _any),  # United Arab Emirates
    (rf"{_BORN}\d{{4}}[01][89]\d", checksums.za_id),
    (r"(?<![-+*,\[(])(?<![-+*,] )\d{11}", _eleven_digit_id),
]
_NATIONAL_ID = re.compile(f"(?:{'|'.join(f'({form})' for form, _ in _NATIONAL_IDS)}){_END}", re.ASCII)
_CHECKS = [(re.compile(form, re.ASCII), check) for form, check in _NATIONAL_IDS]
_CHINESE_MOBILE = re.compile(r"1[3-9][0-9]{9}(?![0-9A-Za-z])")
# Among other numbers, or in thousands and counting something.
_IN_A_LIST = re.compile(r"(?<=\d )(?:\d+ )+\d+(?![-\d])|\d{3} \d{3} \d{3} (?:de |[^\W\d]{5})")
_AFTER_AN_INITIAL = re.compile(r"(?<=\b[TMFPCOHW]: )[\d(+]+[-. )]")  # as in an e-mail's signature
_HAN = re.compile("[\u4e00-\u9fff]")

_IN_A_LONGER_NAME = re.compile(
    r"(?<=[0-9][-/])(?<!-\d{4}/)|(?<=[0-9a-f]{4}-)|(?<=[0-9A-F]{4}-)|(?<=[A-Z]{2}-)(?<!TEL-)(?<!FAX-)"
)


def find_numbers(text: str, key: str = "") -> Iterator[Evidence]:
    done = 0
    for match in find_from(_OUTLINE, _START, text):
        start = match.start()
        if start < done:
            continue
        found = read_ipv4(text, start, key) if match["dotted"] is not None else None
        if not found and text.endswith("+", 0, start) and not text[start - 2 : start - 1].isdigit():
            found = _read_phone(text, start, international=True)
        found = found or _read_number(text, start, key)
        if found:
            yield found
            done = found.end


def _read_number(text: str, start: int, key: str) -> Evidence | None:
    if card := _read_card(text, start):
        return card if card.score == VERIFIED or _stands_alone(text, card, key) else None
    if (account := _POLISH_ACCOUNT.match(text, start)) and checksums.iban(f"PL{account[0]}"):
        return Evidence(start, account.end(), "IBAN_CODE", VERIFIED)
    if text[start - 1 : start] in "-/" and _IN_A_LONGER_NAME.match(text, start):
        return None
    found = _read_national_id(text, start)
    if not found or found.score == NEARBY:
        found = _read_phone(text, start, international=False) or found
    return found if found and _stands_alone(text, found, key) else None


def _read_national_id(text: str, start: int) -> Evidence | None:
    match = _NATIONAL_ID.match(text, start)
    if not match or not match.lastindex:
        return None
    # Countries share spellings, so the later ones that have this one are asked too.
    for form, check in _CHECKS[match.lastindex - 1 :]:
        if form.fullmatch(text, start, match.end()) and check(match[0]):
            return Evidence(start, match.end(), "NATIONAL_ID", NEARBY if match[0].isdigit() else SHAPED)
    return None


def _read_card(text: str, start: int) -> Evidence | None:
    if match := _CARD.match(text, start):
        # Three more digits are as likely the security code as the end of a long number.
        for end in (match.start("more"), match.end()):
            digits = compact(text[start:end]) if end > 0 else ""
            if _ISSUED.fullmatch(digits) and checksums.luhn(digits):
                common = len(digits) in (15, 16) and digits[0] in "3456"
                return Evidence(start, end, "CREDIT_CARD", VERIFIED if common else SHAPED)
    return None


def _read_phone(text: str, start: int, *, international: bool) -> Evidence | None:
    if _CHINESE_MOBILE.match(text, start) and _HAN.search(text, max(0, start - 20), start + 31):
        return Evidence(start, start + 11, "PHONE_NUMBER", SHAPED)
    first = start - international - 2 * text.endswith("+ ", 0, start)
    if text.endswith("(", 0, first) and ")" in text[start : start + 6]:
        first -= 1
    for begin in {first: None, start: None}:
        end = read_phone(text, begin)
        if not end or _IN_A_LIST.match(text, begin, end + 6):
            continue
        if is_phone_by_spelling(text[begin:end]) or _AFTER_AN_INITIAL.match(text, begin):
            return Evidence(begin, end, "PHONE_NUMBER", SHAPED)
    return None


def _stands_alone(text: str, found: Evidence, key: str) -> bool:
    """False for order numbers and amounts, of which one in ten passes any given checksum."""
    start, end = found.start, found.end
    if text[start:end].isdigit() and (
        key.lower().endswith("id") or text[start - 1 : start] in ("/", "_", "#", ".")
    ):
        return False
    return not follows_a_thing(text, start, key) and not has_a_unit(text, end)
