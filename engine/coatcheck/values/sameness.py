"""Says which spellings are one thing."""

import re
import unicodedata

from coatcheck.text.decoded import View
from coatcheck.values.dates import plain_date_of

# Letter case and spacing are part of these.
_EXACT = frozenset({"SECRET", "CRYPTO", "URL"})
_NUMBERS = frozenset({"IBAN_CODE", "CREDIT_CARD", "ACCOUNT_NUMBER", "NATIONAL_ID", "MEDICAL_LICENSE"})
_BETWEEN_DIGITS = re.compile(r"[\s.()+/-]")
_ACCENT = re.compile("[\u0300-\u036f'’]")
_BETWEEN_WORDS = re.compile(r"[\s_.,+-]+")


def thing_of(value: str, type_: str) -> str:
    """The same for `Ilse Varga` and `VARGA, ILSE`, or for an IBAN with and without spaces."""
    if type_ in _EXACT:
        return value
    text = View(value).text.casefold()
    if type_ == "PHONE_NUMBER":
        return _national(text)
    if type_ == "DATE_OF_BIRTH" and (day := plain_date_of(text)):
        return day.isoformat()
    if type_ in _NUMBERS:
        return _BETWEEN_DIGITS.sub("", text)
    if type_ == "PERSON":
        surname, _, given = text.partition(",")
        text = f"{given} {surname}".replace("’", "'")
    if type_ in ("PERSON", "STREET_ADDRESS"):
        text = _BETWEEN_WORDS.sub(" ", text)
    return " ".join(text.split())


def _national(phone: str) -> str:
    """Without its country's code and the zeros that are dialled before it."""
    from phonenumbers import COUNTRY_CODE_TO_REGION_CODE

    digits = _BETWEEN_DIGITS.sub("", phone).lstrip("0")
    if phone.lstrip("(").startswith(("+", "00")):
        # No code is the beginning of another.
        codes = [code for code in (digits[:1], digits[:2], digits[:3]) if code.isdecimal()]
        digits = digits.removeprefix(next((c for c in codes if int(c) in COUNTRY_CODE_TO_REGION_CODE), ""))
    return digits.lstrip("0")


def words_of(name: str) -> list[str]:
    """As a search would type them: in any order and letter case, and without accents. Initials are left out."""
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", thing_of(name, "PERSON")))
    return sorted({word for word in plain.split() if len(word) > 1 or not word.isascii()})
