"""The other ways to write a value, from which a schema's demands choose."""

import re
from collections.abc import Iterator
from contextlib import suppress

from coatcheck.values.dates import date_of

DATE_TYPES = ("DATE_OF_BIRTH", "DATE_TIME")

_GAP = re.compile(r"[ .()/-]")
_COUNTRY_CODE = re.compile(r"(?:\\\+|\[\+\])(\d{1,3})(?![\d{*?])")


def forms_of(value: str, type_: str, *, order: str, pattern: str) -> Iterator[str]:
    """The value itself comes first. `pattern` is the schema's, which may name a phone's country."""
    yield value
    if type_ in DATE_TYPES:
        if day := date_of(value, order):
            yield from (
                day.isoformat(),
                f"{day:%Y%m%d}",
                f"{day:%Y/%m/%d}",
                f"{day:%d.%m.%Y}",
                f"{day}T00:00:00Z",
            )
    elif type_ == "PHONE_NUMBER":
        yield from _phone_forms(value, pattern)
    elif type_ in ("PERSON", "STREET_ADDRESS", "EMAIL_ADDRESS"):
        yield from (value.upper(), value.lower())
    elif type_ not in ("SECRET", "CRYPTO", "URL", "IP_ADDRESS"):
        compact = _GAP.sub("", value).upper()
        yield compact
        for gap in " -":
            yield gap.join(re.findall(".{1,4}", compact))
        if len(compact) == 9:
            yield f"{compact[:3]}-{compact[3:5]}-{compact[5:]}"


def _phone_forms(value: str, pattern: str) -> Iterator[str]:
    """A number without a country gets one only from the schema."""
    import phonenumbers
    from phonenumbers import PhoneNumberFormat

    named = _COUNTRY_CODE.search(pattern)
    region = phonenumbers.region_code_for_country_code(int(named[1])) if named else None
    with suppress(phonenumbers.NumberParseException):
        number = phonenumbers.parse(re.sub(r"\A00(?=[1-9])", "+", value), region)
        if phonenumbers.is_possible_number(number) and not number.extension:
            for style in (
                PhoneNumberFormat.E164,
                PhoneNumberFormat.INTERNATIONAL,
                PhoneNumberFormat.NATIONAL,
            ):
                yield from _respaced(phonenumbers.format_number(number, style))
    yield from _respaced(value)


def _respaced(phone: str) -> Iterator[str]:
    groups = [group for group in _GAP.split(phone) if group]
    yield from (phone, "".join(groups), "-".join(groups), " ".join(groups))
    if phone.isdigit() and len(phone) == 10:
        yield from (f"{phone[:3]}-{phone[3:6]}-{phone[6:]}", f"({phone[:3]}) {phone[3:6]}-{phone[6:]}")
