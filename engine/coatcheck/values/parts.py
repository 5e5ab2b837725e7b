"""The parts of a value that a model can ask for, and the names of fields that ask for one."""

import re
from functools import cached_property

from coatcheck.values.addresses import address_parts
from coatcheck.values.dates import year_of
from coatcheck.values.people import name_part

PARTS = {
    "PERSON": ("FIRST", "LAST"),
    "STREET_ADDRESS": ("STREET", "POSTCODE", "CITY"),
    "DATE_OF_BIRTH": ("YEAR",),
    "EMAIL_ADDRESS": ("DOMAIN",),
    **dict.fromkeys(("CREDIT_CARD", "IBAN_CODE", "ACCOUNT_NUMBER", "PHONE_NUMBER"), ("LAST4",)),
}

# `street` is missing on purpose: many schemas have no other field for the rest of an address.
_FIELDS = {
    "FIRST": r"(?:first|given|fore)[ _-]?names?|vorname|pr[ée]nom|voornaam|(?<![\w -])(?:first|f_?name)",
    "LAST": r"(?:last|family|sur)[ _-]?names?|nachname|familienname|achternaam|apellidos?|cognome|sobrenome"
    r"|(?<![\w -])(?:last|l_?name)",
    "POSTCODE": r"post(?:al)?[ _-]?code|zip(?:[ _-]?code)?|plz",
    "CITY": r"city|town",
    "YEAR": r"year(?:[ _-]?of[ _-]?birth)?",
    "DOMAIN": r"domain",
    "LAST4": r"last[ _-]?(?:4|four)(?:[ _-]?digits)?",
}
_FIELD = {part: re.compile(rf"(?:{names})\Z", re.IGNORECASE) for part, names in _FIELDS.items()}
_ANY_FIELD = rf"(?:{'|'.join(_FIELDS.values())})"
_ANOTHER_PART = re.compile(
    r"first|last|given|name|city|zip|code|street|state|month|day|date|and[ _-]?\Z", re.I
)
_LABEL = re.compile(rf"{_ANY_FIELD}\Z", re.IGNORECASE)
_AFTER_LABEL = " \t\r\n\"'\\*:=>|"
_HEADING = re.compile(rf"""{_ANY_FIELD}["'\\]*\ ?(?:[,;|\t\r\n<]|\\[nrt])""", re.IGNORECASE)
_CELL_START = re.compile(r"""(?:[,;|\t\n>]|\\[nt]|\|\ +)(?:\\*")?\Z""")
_CELL_END = re.compile(r"""(?:\\*")?\ *(?:[,;|\t\r\n<]|\\[nrt]|\Z)""")
_LONGEST_FIELD, _LONGEST_LABEL = 64, 20
_LABEL_REACH, _HEADING_REACH = 80, 2000


def part_of(value: str, type_: str, part: str) -> str | None:
    """Nothing if the value has no such part, or it cannot be told for sure."""
    if part not in PARTS.get(type_, ()):
        return None
    if type_ == "PERSON":
        return name_part(value, part)
    if type_ == "STREET_ADDRESS":
        return address_parts(value).get(part)
    if type_ == "DATE_OF_BIRTH":
        return year_of(value)
    if type_ == "EMAIL_ADDRESS":
        return value.rpartition("@")[2] if "@" in value else None
    last = "".join(filter(str.isalnum, value))[-4:]
    # Spoken numbers, and a phone's extension, do not end in the digits that are meant.
    is_sure = (
        last.isdigit() and not any(map(str.isalpha, value)) if type_ == "PHONE_NUMBER" else not last.isalpha()
    )
    return last if is_sure else None


def part_named(field: str, type_: str) -> str:
    """The part that a field such as `last_name` asks for, or nothing. `first_and_last_name` asks for none."""
    for part in PARTS.get(type_, ()):
        found = _FIELD[part].search(field[-_LONGEST_FIELD:]) if part in _FIELD else None
        if found and not _ANOTHER_PART.search(found.string, 0, found.start()):
            return part
    return ""


class PartLabels:
    """Tells where a text says that a value is a part already, as in `last name: García Márquez`."""

    def __init__(self, text: str, key: str) -> None:
        self._text = text
        self._key = key

    def names_a_part(self, start: int, end: int) -> bool:
        before = self._text[max(0, start - _LABEL_REACH) : start] if start else f"{self._key}:"
        label = before.rstrip(_AFTER_LABEL).removesuffix(" is")
        if before[len(label) :].strip() and _LABEL.search(label[-_LONGEST_LABEL:]):
            return True
        return bool(
            _CELL_END.match(self._text, end) and _CELL_START.search(before[-6:]) and self._has_heading
        )

    @cached_property
    def _has_heading(self) -> bool:
        """It does not matter over which column: a value that stays whole is the safe mistake."""
        return _HEADING.search(self._text, 0, _HEADING_REACH) is not None
