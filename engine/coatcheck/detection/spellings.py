"""Which found values are looked for elsewhere, and in which other spellings."""

import re
from collections.abc import Mapping

from coatcheck.detection.known import KnownValues, fold

# Replacing these everywhere would break code and schemas, and the gaps would give the value away.
_ORDINARY = frozenset(
    {"type", "string", "number", "integer", "boolean", "object", "array", "null", "true", "false"}
    | {"properties", "required", "items", "enum", "const", "default", "description", "title", "format"}
    | {"pattern", "function", "name", "parameters"}
    | {"test", "testing", "root", "admin", "user", "guest", "pass", "demo", "dev", "app", "example", "local"}
    | {"postgres", "mysql", "redis", "mongo", "oracle", "elastic", "minio", "docker", "ubuntu", "vagrant"}
)
# Names that are as often something else. The tagger judges them in their context.
_ALSO_WORDS = frozenset(
    {"Will", "Mark", "Bill", "Rose", "June", "April", "August", "March", "Hope", "Grant", "Page", "Price"}
    | {
        "Long",
        "Young",
        "King",
        "Park",
        "Hall",
        "Wood",
        "Hill",
        "West",
        "North",
        "Book",
        "Case",
        "Best",
        "Good",
    }
    | {"White", "Black", "Green", "Brown", "Gray", "Grey", "Cook", "Rich", "Chase", "Summer", "Field", "Love"}
    | {"Saint", "Santa", "Della", "Junior", "Senior", "Lord", "Lady", "General", "President", "Doctor"}
)
_NAME_PART = re.compile(r"[^\W\d_]{4,}(?:-[^\W\d_]+)?")
_GROUPED_DIGITS = re.compile(r"[0-9]+(?:[ -][0-9]+)+")
_SHORTEST_LOOSE = 7
_MOST_WORDS = 4
# A value of these types that is any shorter is a piece of one, cut off by a colour code or a line break.
_NEVER_SHORT = frozenset({"EMAIL_ADDRESS", "PHONE_NUMBER", "IBAN_CODE", "IP_ADDRESS", "CRYPTO"})
_SHORTEST_WHOLE = 6


def is_spread(value: str, type_: str) -> bool:
    """Whether a found value is looked for elsewhere at all."""
    if type_ in _NEVER_SHORT:
        return len(value) >= _SHORTEST_WHOLE
    return len(value) > 1 and value not in _ORDINARY and not (len(value) < 4 and value.isdigit())


def known_values(types: Mapping[str, str]) -> KnownValues:
    """`Ilse Varga` is also `ilse_varga.pdf` and `Varga`, and `8823 1907` is also `88231907`."""
    exact: dict[str, str] = {}
    loose: dict[str, str] = {}
    for value, type_ in types.items():
        if not is_spread(value, type_):
            continue
        exact[value] = type_
        if type_ == "SECRET" or len(value) < _SHORTEST_LOOSE:
            continue
        if " " in (folded := fold(value)):
            loose.setdefault(folded, type_)
        if type_ == "PERSON":
            for part in name_parts(value):
                exact.setdefault(part, type_)
        elif digits := digits_of(value):
            exact.setdefault(digits, type_)
    return KnownValues(exact, loose)


def digits_of(value: str) -> str:
    """A long number that is written in groups, without its gaps. Nothing for any other value."""
    digits = fold(value).replace(" ", "") if _GROUPED_DIGITS.fullmatch(value) else ""
    return digits if len(digits) >= _SHORTEST_LOOSE else ""


def name_parts(name: str) -> list[str]:
    """The words of a full name that give the person away by themselves."""
    words = name.split()
    if not 2 <= len(words) <= _MOST_WORDS:
        return []
    return [
        word for word in words if word.istitle() and word not in _ALSO_WORDS and _NAME_PART.fullmatch(word)
    ]
