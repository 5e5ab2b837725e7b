"""Gives a value the form that its field asks for."""

import ipaddress
import operator
import re
import uuid
from collections.abc import Callable, Iterable
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import re2

from coatcheck.schemas.admitting import types_of
from coatcheck.schemas.described import date_template, named_format, with_moved_keywords
from coatcheck.values.dates import date_of
from coatcheck.values.forms import DATE_TYPES, forms_of

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]{1,4})?")
_BOUNDS = {
    "minimum": operator.ge,
    "maximum": operator.le,
    "exclusiveMinimum": operator.gt,
    "exclusiveMaximum": operator.lt,
}
_STRING_RULES = ("format", "pattern", "minLength", "maxLength")
_E164 = re.compile(r"\+[1-9]\d{1,14}")
# Each returns something true, or raises `ValueError`. Any other format passes.
_FORMATS: dict[str, Callable[[str], object]] = {
    "date": lambda text: date.fromisoformat(text).isoformat() == text,
    "date-time": lambda text: "T" in text and datetime.fromisoformat(text),
    "email": re.compile(r"[^\s@]+@[^\s@]+").fullmatch,
    "e164": _E164.fullmatch,
    "ipv4": ipaddress.IPv4Address,
    "ipv6": ipaddress.IPv6Address,
    "uri": re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:\S*").fullmatch,
    "uuid": uuid.UUID,
}


class Fit(NamedTuple):
    text: str
    is_number: bool = False


def fitted(
    value: str, type_: str, schemas: list[dict[str, Any]], *, was_number: bool, order: str
) -> Fit | None:
    """The first form of the value that one of the schemas admits. Nothing if there is none."""
    schemas = [with_moved_keywords(one) for one in schemas]
    strings = [one for one in schemas if "string" in types_of(one) or (not types_of(one) and _has_rules(one))]
    numbers = [one for one in schemas if "integer" in types_of(one) or "number" in types_of(one)]
    if not strings and not numbers:
        return Fit(value)
    pattern = " ".join(str(one.get("pattern", "")) for one in strings)
    forms: Iterable[str] = forms_of(value, type_, order=order, pattern=pattern)
    if wished := named_format(schemas):
        forms = sorted(forms, key=lambda form: not _fits_string(form, {"format": wished}))
    asked = _as_described(value, schemas, order) if type_ in DATE_TYPES else []
    for form in chain(asked, forms):
        is_string = any(_fits_string(form, one) for one in strings)
        # A date's digits are no number unless someone wrote them so: `age` must not get 19850423.
        is_numeral = type_ not in DATE_TYPES or form in (value, *asked)
        if is_numeral and (was_number or not is_string) and any(_fits_number(form, one) for one in numbers):
            return Fit(form, is_number=True)
        if is_string:
            return Fit(form)
    return None


def _as_described(value: str, schemas: list[dict[str, Any]], order: str) -> list[str]:
    template = date_template(schemas)
    return [day.strftime(template)] if template and (day := date_of(value, order)) else []


def _has_rules(schema: dict[str, Any]) -> bool:
    return any(rule in schema for rule in _STRING_RULES)


def _fits_number(text: str, schema: dict[str, Any]) -> bool:
    number = _NUMBER.fullmatch(text)
    if not number or (any(number.groups()) and "number" not in types_of(schema)):
        return False
    bounds = [
        (holds, schema[name]) for name, holds in _BOUNDS.items() if type(schema.get(name)) in (int, float)
    ]
    return all(holds(Decimal(text), bound) for holds, bound in bounds)


def _fits_string(text: str, schema: dict[str, Any]) -> bool:
    least, most, pattern = schema.get("minLength"), schema.get("maxLength"), schema.get("pattern")
    if (isinstance(least, int) and len(text) < least) or (isinstance(most, int) and len(text) > most):
        return False
    try:
        if isinstance(pattern, str) and (compiled := _compiled(pattern)) and not compiled.search(text):
            return False
        check = _FORMATS.get(str(schema.get("format")))
        return check is None or bool(check(text))
    except ValueError:
        return False


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> Any:
    """With RE2, since a caller wrote it. One with a look-ahead is left for the caller's own validator."""
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error:
        return None
