"""Checksums: python-stdnum's where it has them. Each takes any text, and ignores spaces and punctuation."""

import re
from collections.abc import Callable
from functools import cache
from importlib import import_module
from itertools import cycle
from types import ModuleType

Check = Callable[[str], bool]

_PUNCTUATION = re.compile(r"[ ./()+-]")


def compact(value: str) -> str:
    return _PUNCTUATION.sub("", value)


@cache
def _library(name: str) -> ModuleType:
    """Imported when the first number needs it, so that start-up pays for none."""
    return import_module(f"stdnum.{name}")


def stdnum(name: str) -> Check:
    """The check of one of python-stdnum's modules, such as `pl.pesel`."""
    return lambda value: bool(_library(name).is_valid(value))


def _checksum(form: str, check: Check) -> Check:
    has_form = re.compile(form, re.ASCII).fullmatch

    def checksum(value: str) -> bool:
        value = compact(value).upper()
        return has_form(value) is not None and check(value)

    return checksum


@cache
def has_ibans(country: str) -> bool:
    """A quick way out for the many codes that open with two letters and two digits."""
    [(_, properties), *_] = _library("numdb").get("iban").info(country)
    return bool(properties)


def _iban(value: str) -> bool:
    # The national checks want a bank that the library has heard of.
    return bool(_library("iban").is_valid(value, check_country=False))


def _weighted(digits: str, weights: tuple[int, ...]) -> list[int]:
    """Each digit times its weight. A letter counts as 10 to 35, and the weights repeat."""
    return [int(digit, 36) * weight for digit, weight in zip(digits, cycle(weights), strict=False)]


def _last_digit_is_sum(weights: tuple[int, ...]) -> Check:
    return lambda value: sum(_weighted(value[:-1], weights)) % 10 == int(value[-1])


def _last_digit_is_cross_sum(weights: tuple[int, ...]) -> Check:
    """German social insurance writes a letter as its place in the alphabet, and adds the products' digits."""

    def check(value: str) -> bool:
        digits = re.sub("[A-Z]", lambda letter: f"{ord(letter[0]) - ord('A') + 1:02}", value[:-1])
        return sum(sum(divmod(product, 10)) for product in _weighted(digits, weights)) % 10 == int(value[-1])

    return check


luhn = _checksum(r"\d{2,64}", stdnum("luhn"))
iban = _checksum(r"[A-Z]{2}\d\d[A-Z\d]{11,30}", _iban)
aadhaar = _checksum(r"\d{12}", stdnum("in_.aadhaar"))
cpf = _checksum(r"(?!(\d)\1{10})\d{11}", stdnum("br.cpf"))
# The library's own module for China also wants a district that it has heard of.
cn_id = _checksum(r"[1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dX]", stdnum("iso7064.mod_11_2"))
de_tax_id = _checksum(r"\d{11}", stdnum("de.idnr"))
es_dni = _checksum(r"\d{7,8}[A-Z]", lambda value: stdnum("es.dni")(value.zfill(9)))
nir = _checksum(r"[12]\d\d(?:0[1-9]|1[0-2])\d{10}", stdnum("fr.nir"))
pesel = _checksum(r"\d{11}", stdnum("pl.pesel"))
personnummer = _checksum(r"(?:\d\d)?\d{10}", stdnum("se.personnummer"))
th_id = _checksum(r"\d{13}", stdnum("th.pin"))
tr_id = _checksum(r"\d{11}", stdnum("tr.tckimlik"))
za_id = _checksum(r"\d{13}", stdnum("za.idnr"))

# python-stdnum has none of these.
au_medicare = _checksum(r"[2-6]\d{9}", lambda value: _last_digit_is_sum((1, 3, 7, 9))(value[:9]))
de_health_insurance = _checksum(r"[A-Z]\d{9}", _last_digit_is_cross_sum((1, 2)))
de_id_card = _checksum(r"[A-Z\d]{8}\d", _last_digit_is_sum((7, 3, 1)))
de_pension = _checksum(r"\d{8}[A-Z]\d{3}", _last_digit_is_cross_sum((2, 1, 2, 5, 7, 1, 2, 1, 2, 1, 2, 1)))
us_dea = _checksum(r"[A-Z][A-Z9]\d{7}", lambda value: _last_digit_is_sum((1, 2))(value[2:]))
# An NPI's check digit is that of a card number with the prefix for US health care.
us_npi = _checksum(r"[12]\d{9}", lambda value: luhn(f"80840{value}"))

VALIDATORS: dict[str, Check] = {
    "luhn": luhn,
    "iban": iban,
    "aba_routing": _checksum(r"[0-36-8]\d{8}", stdnum("us.rtn")),
    "au_medicare": au_medicare,
    "br_cpf": cpf,
    "cn_id": cn_id,
    "de_tax_id": de_tax_id,
    "fr_nir": nir,
    "in_aadhaar": aadhaar,
    "pl_pesel": pesel,
    "se_personnummer": personnummer,
    "th_id": th_id,
    "tr_id": tr_id,
    "uk_nhs": _checksum(r"\d{10}", stdnum("gb.nhs")),
    "us_npi": us_npi,
    "za_id": za_id,
}
"""The checksums that an operator's rule can name."""
