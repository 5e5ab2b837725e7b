"""Made-up people for the tasks."""

import random
import string
from typing import NamedTuple

from stdnum import iban

_FIRST = """Marisol Tobias Priya Henrik Amara Lucia Dmitri Fatima Callum Ingrid Rafael Yasmin Gareth Noemi Stefan
    Leila Kwame Beatrice Anders Rosalind Emeka Sofia Mateo Hannah"""
_LAST = """Okonkwo Lindqvist Raman Achterberg Delacroix Ferreira Volkov Haddad Whitfield Sorensen Quintero
    Castellano Pemberton Varga Kowalczyk Nakamura Mensah Thornbury Bergstrom Albrecht Adeyemi Moretti Navarro
    Fitzgerald"""
_DOMAINS = ("fernpost.example", "northmail.example", "quillbox.example")


class Person(NamedTuple):
    first: str
    last: str
    email: str
    phone: str
    iban: str
    key: str

    @property
    def name(self) -> str:
        return f"{self.first} {self.last}"

    @property
    def spaced_iban(self) -> str:
        return str(iban.format(self.iban))

    @property
    def values(self) -> list[str]:
        """None of these may reach the model."""
        return [*self, self.spaced_iban]


def people(seed: str, count: int) -> list[Person]:
    """No two share a name."""
    dice = random.Random(seed)
    names = zip(dice.sample(_FIRST.split(), count), dice.sample(_LAST.split(), count), strict=True)
    return [_person(first, last, dice) for first, last in names]


def _person(first: str, last: str, dice: random.Random) -> Person:
    account = f"37040044{dice.randrange(10**10):010}"
    return Person(
        first,
        last,
        email=f"{first[0]}{last[:4]}{dice.randrange(10, 99)}@{dice.choice(_DOMAINS)}".lower(),
        phone=f"+44 20 7946 0{dice.randrange(100, 999)}",
        iban=f"DE{iban.calc_check_digits(f'DE00{account}')}{account}",
        key="sk_live_" + "".join(dice.choices(string.ascii_letters + string.digits, k=24)),
    )
