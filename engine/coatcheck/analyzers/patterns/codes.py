"""Codes of letters and digits with no label: IBANs, wallets, national ids and medical licences."""

import re
from collections.abc import Iterator

from coatcheck.analyzers.patterns import checksums
from coatcheck.analyzers.patterns.checksums import Check
from coatcheck.analyzers.patterns.context import follows_a_thing
from coatcheck.analyzers.patterns.presidio import Recognizer, iban_countries
from coatcheck.analyzers.patterns.scores import SHAPED, VERIFIED
from coatcheck.spans import Evidence
from coatcheck.text.decoded import find_all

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
_IBAN = re.compile(
    r"[A-Za-z]{2}\d\d(?:[A-Za-z\d]{11,30}|(?:[ -][A-Za-z\d]{1,12}){2,9})\b",
    re.ASCII,
)
_IBAN_COUNTRIES = iban_countries()
_BITCOIN = Recognizer("generic.crypto", "CryptoRecognizer")
_CAPITALS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"


def _presidio(
    module: str, name: str, *, checked: bool = True, form: str = "", type: str = "NATIONAL_ID"
) -> tuple[re.Pattern[str], Check, str]:
    recognizer = Recognizer(module, name)
    check = recognizer.confirms if checked else recognizer.allows
    return re.compile(form) if form else recognizer.format, check, type


# Only formats that a product code is unlikely to share. Passports and most licences need their label.
_CODES = [
    _presidio("spain.es_nif", "EsNifRecognizer"),
    _presidio("spain.es_nie", "EsNieRecognizer"),
    _presidio("italy.it_fiscal_code", "ItFiscalCodeRecognizer", checked=False),
    _presidio("finland.fi_personal_identity_code", "FiPersonalIdentityCodeRecognizer"),
    _presidio("germany.de_social_security", "DeSocialSecurityRecognizer"),
    _presidio("germany.de_health_insurance", "DeHealthInsuranceRecognizer"),
    _presidio("germany.de_id_card", "DeIdCardRecognizer"),
    _presidio("uk.uk_nino", "UkNinoRecognizer", checked=False),
    _presidio("uk.uk_driving_licence", "UkDrivingLicenceRecognizer", checked=False),
    _presidio("us.us_mbi", "UsMbiRecognizer", checked=False),
    _presidio("india.in_pan", "InPanRecognizer", checked=False),
    _presidio("singapore.sg_fin", "SgFinRecognizer", checked=False, form="[STFGM][0-9]{7}[A-Z]"),
    _presidio("us.medical_license", "MedicalLicenseRecognizer", type="MEDICAL_LICENSE"),
    (re.compile("[A-Z][AEIOUX][A-Z]{2}[0-9]{6}[HM][A-Z]{5}[A-Z0-9][0-9]"), bool, "NATIONAL_ID"),  # Mexico
]


def find_codes(text: str, key: str = "") -> Iterator[Evidence]:
    for match in find_all(_CANDIDATE, text):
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
        else:
            start -= 2 * (kind == "bech32")
            if _BITCOIN.confirms(text[start:end]):
                yield Evidence(start, end, "CRYPTO", VERIFIED)


def _read_iban(text: str, start: int) -> Evidence | None:
    match = _IBAN.match(text, start)
    if not match or match[0][:2].upper() not in _IBAN_COUNTRIES:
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
