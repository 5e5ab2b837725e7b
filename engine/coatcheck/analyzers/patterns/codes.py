"""Codes of letters and digits with no label: IBANs, wallets, national ids and medical licences."""

import re
from collections.abc import Iterator

from coatcheck.analyzers.patterns import checksums
from coatcheck.analyzers.patterns.checksums import Check, stdnum
from coatcheck.analyzers.patterns.context import follows_a_thing
from coatcheck.analyzers.patterns.scores import SHAPED, VERIFIED
from coatcheck.spans import Evidence
from coatcheck.text.decoded import find_from

_BASE58 = "[1-9A-HJ-NP-Za-km-z]"
# The first pass anchors on a digit, which is rare in prose, and looks back for the letters before it.
_CANDIDATE = re.compile(
    rf"""[0-9] (?:
        (?<![0-9].) (?:
            (?<=\b[A-Za-z]{{2}}.) (?=\d[ -]?[A-Za-z\d]{{4}}(?:[ -]?[A-Za-z\d]){{7}}) (?P<iban>)
          | (?<=\bbc1) [02-9ac-hj-np-z]{{25,87}}\b (?P<bech32>)
          | (?<=\b[13]) {_BASE58}{{25,34}}\b (?P<base58>)
          | (?<=\b0) x[0-9A-Fa-f]{{40}}\b (?P<ethereum>)
          | (?<=\b[A-Z]{{2}}\ .) \d\ ?\d\d\ ?\d\d\ ?[A-D]\b (?P<spaced_nino>)
          | (?<=\b[A-Z]{{2}}.) \d\ \d\d\ \d\d\ [A-D]\b (?P<nino>)
          | (?: (?<=[A-Z].) [A-Z\d]{{6,16}}+(?:-[A-Z])?
              | (?<![a-z].)\d{{0,7}}+[-+]?\d{{0,3}}+[A-Z][A-Z\d]{{0,11}}+ )
            \b (?P<code>) ) )""",
    re.VERBOSE | re.ASCII,
)
# Where `_CANDIDATE` may match, in the outline of a text: at digits with a letter beside them.
_OUTLINE = re.compile(rb"0(?<!00)(?:(?<=a0)|(?<=aa 0)|(?=0*+[-+]?0{0,3}+a))")
_IBAN = re.compile(
    r"[A-Za-z]{2}\d\d(?:[A-Za-z\d]{11,30}|(?:[ -][A-Za-z\d]{1,12}){2,9})\b",
    re.ASCII,
)
_CAPITALS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_is_bitcoin = stdnum("bitcoin")
_DAY_MONTH = r"(?:[0-25-7]\d|[38][01])(?:0[1-9]|1[0-2])"
_MBI_LETTER = "[AC-HJKMNP-RT-Y]"

# Only formats that a product code is unlikely to share. Passports and most licences need their label.
# `bool` stands where the format says enough.
_NATIONAL_IDS: list[tuple[str, Check]] = [
    (r"\d{7,8}-?[A-Z]", checksums.es_dni),
    (r"[XYZ]\d{7}-?[A-Z]", stdnum("es.nie")),
    (r"[A-Z]{6}[\dL-V]{2}[A-EHLMPRST][0-7L-T][\dL-V][A-MZ][\dL-V]{3}[A-Z]", bool),  # Italy
    (r"\d{6}[-+A-FU-Y]\d{3}[\dA-Y]", stdnum("fi.hetu")),
    (rf"\d\d{_DAY_MONTH}\d\d[A-Z]\d{{3}}", checksums.de_pension),
    (r"[A-Z]\d{9}", checksums.de_health_insurance),
    (r"[CFGHJ-NPRTV-Z][CFGHJ-NPRTV-Z\d]{7}\d", checksums.de_id_card),
    (r"(?!BG|GB|NK|KN|NT|TN|ZZ|.O)[A-CEGHJ-PR-TW-Z]{2}\d{6}[A-D]", bool),  # British national insurance
    (r"[A-Z][A-Z9]{4}\d[0156]\d[0-3]\d\d[A-Z9]{2}[A-Z\d][A-Z]{2}", bool),  # British driving licence
    (rf"\d(?:{_MBI_LETTER}(?:{_MBI_LETTER}|\d)\d){{2}}{_MBI_LETTER}{{2}}\d\d", bool),  # US Medicare
    (r"[A-Z]{3}[ABCFGHJLPT][A-Z]\d{4}[A-Z]", bool),  # India
    (r"\d{7}[A-W][A-IW]", stdnum("ie.pps")),
    (r"[STFGM]\d{7}[A-Z]", bool),  # Singapore
    (r"[A-Z][AEIOUX][A-Z]{2}\d{6}[HM][A-Z]{5}[A-Z\d]\d", bool),  # Mexico
]
_CODES = [
    *((re.compile(form), check, "NATIONAL_ID") for form, check in _NATIONAL_IDS),
    (re.compile(r"[A-HJ-MPR-UX][A-Z9]\d{7}"), checksums.us_dea, "MEDICAL_LICENSE"),
]


def find_codes(text: str, key: str = "") -> Iterator[Evidence]:
    for match in find_from(_OUTLINE, _CANDIDATE, text):
        (start, end), kind = match.span(), match.lastgroup
        if kind == "iban":
            if found := _read_iban(text, start - 2):
                yield found
        elif kind == "code":
            if found := _read_code(text, start, end, key):
                yield found
        elif kind in ("nino", "spaced_nino"):
            yield Evidence(start - 2 - (kind == "spaced_nino"), end, "NATIONAL_ID", SHAPED)
        elif kind == "ethereum":
            yield Evidence(start, end, "CRYPTO", SHAPED)
        elif kind == "bech32":
            yield Evidence(start - len("bc"), end, "CRYPTO", VERIFIED)
        elif _is_bitcoin(match[0]):
            yield Evidence(start, end, "CRYPTO", VERIFIED)


def _read_iban(text: str, start: int) -> Evidence | None:
    match = _IBAN.match(text, start)
    if not match or not checksums.has_ibans(match[0][:2].upper()):
        return None
    # A short word after the last group looks like one more group.
    value = match[0]
    while len(value) >= 15:
        if checksums.iban(value):
            return Evidence(start, start + len(value), "IBAN_CODE", VERIFIED)
        value = value.rpartition(" ")[0]
    return None


def _read_code(text: str, first_digit: int, end: int, key: str) -> Evidence | None:
    lead = text[max(0, first_digit - 8) : first_digit]
    before = lead.rstrip(_CAPITALS)
    start = first_digit - len(lead) + len(before)
    if end - start < 9 or (before[-1:].isascii() and before[-1:].isalnum()):
        return None
    value = text[start:end]
    for form, check, type in _CODES:
        if form.fullmatch(value) and check(value):
            return None if follows_a_thing(text, start, key) else Evidence(start, end, type, SHAPED)
    return None
