"""Fills templates. `{slot}` is a made-up value, and `[a|b]` is one of several wordings.

Inside a choice, `⟦`, `¦` and `⟧` stand for `[`, `|` and `]`.
"""

import re
import string
from collections.abc import Callable
from random import Random

from faker import Faker

from training.examples import OTHER, Example, Part
from training.frequent import frequent_words
from training.people import EASTERN, People
from training.places import Places, faker_for
from training.public import Corpus
from training.words import Words, spliced
from training.written import lines, lists

_CHOICE = re.compile(r"\[([^\[\]]*\|[^\[\]]*)\]")
_SLOT = re.compile(r"\{(\w+)\}")
_LITERALS = str.maketrans("⟦¦⟧", "[|]")
_HONORIFICS = {
    "en": "Mr Mr. Mrs Mrs. Ms Ms. Dr Dr. Miss Prof.",
    "de": "Herr Herrn Frau Dr.",
    "es": "D. Dña. Sr. Sra. don doña",
    "fr": "M. Mme Monsieur Madame Me",
    "pt": "Sr. Sra. Dr. Dona",
    "it": "Sig. Sig.ra Dott. signora",
    "nl": "dhr. mevr. meneer mevrouw",
}
_AND = {"en": "and", "de": "und", "es": "y", "fr": "et", "pt": "e", "it": "e", "nl": "en"}
_DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %B %Y", "%B %d, %Y", "%a, %d %b %Y"]
_STAMPS = ["%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S", "[%Y-%m-%d %H:%M:%S,%f]", "%b %d %H:%M:%S"]
_CODES = [
    "??##",
    "?###",
    "???#",
    "??#",
    "?#",
    "??-####",
    "??-WORD-#",
    "WORD-WORD#",
    "v#.#",
    "?#.WORD",
    "WORD##",
]
_COMPANY_ENDINGS = "Inc. LLC Ltd Group Systems Labs Bank Health Partners Industries University Clinic GmbH"


class Slots:
    def __init__(self, corpus: Corpus, figures: list[str], random: Random) -> None:
        Faker.seed(random.random())
        self.random = random
        self.people = people = People(corpus, figures, random)
        self.places = places = Places(corpus, people, random)
        self.words = Words(corpus, people.known(), frequent_words(people.all_words(corpus)), random)
        self._labelled: dict[str, tuple[str, Callable[[str], str]]] = {
            "name": ("PERSON", people.full),
            "first": ("PERSON", people.first),
            "last": ("PERSON", people.last),
            "person": ("PERSON", people.any),
            "reversed": ("PERSON", lambda language: f"{people.last(language)}, {people.first(language)}"),
            "wordname": ("PERSON", lambda _: random.choice(lists("names")["wordname"])),
            "figure": ("PERSON", lambda _: people.figure()),
            "nounname": ("PERSON", self._noun_name),
            "hashname": (
                "PERSON",
                lambda _: random.choice([people.figure(), people.any("en")]).replace(" ", ""),
            ),
            "login": ("PERSON", lambda _: people.login()),
            "casual": ("PERSON", lambda language: self._casual_name(language).lower()),
            "eponymous_person": ("PERSON", lambda _: random.choice(lists()["eponymous"])),
            "role": (OTHER, people.any),
            "title": (OTHER, lambda _: self._title()),
            "landmark": (OTHER, lambda _: random.choice(lists()["landmark"])),
            "company": ("ORGANIZATION", lambda _: random.choice(lists()["company"])),
            "address": ("STREET_ADDRESS", places.address),
            "street": ("STREET_ADDRESS", places.street),
            "road": ("STREET_ADDRESS", places.road),
            "unit": ("STREET_ADDRESS", places.unit),
            "zip": ("STREET_ADDRESS", places.zip),
            "city": ("LOCATION", places.city),
            "place": ("LOCATION", places.place),
            "country": ("LOCATION", lambda language: places.faker(language).country()),
            "org": ("ORGANIZATION", self._organization),
        }
        faker = faker_for("en_US")
        self._plain: dict[str, Callable[[str], str]] = {
            "noun": self.words.any,
            "WORD": lambda _: self.words.any("en").upper(),
            "thing": self._thing,
            "phrase": lambda _: self.words.phrase("en"),
            "verb": lambda _: random.choice(lists()["verb"]),
            "Verb": lambda _: random.choice(lists()["verb"]).capitalize(),
            "namesake": lambda _: self._listed_or_surname("eponymous"),
            "scientist": lambda _: self._listed_or_surname("scientist"),
            "drug": lambda _: self._drug(),
            "version": lambda _: faker.numerify(random.choice(["#.#.#", "#.%#.#", "%#.#.%#"])),
            "base64": lambda _: self._drawn(string.ascii_letters + string.digits + "+/", 20, 60),
            "hexcolour": lambda _: self._drawn(random.choice(["0123456789abcdef", "0123456789ABCDEF"]), 6, 6),
            "code": lambda _: faker.bothify(
                random.choice(_CODES), random.choice([string.ascii_uppercase] * 2 + [string.ascii_lowercase])
            ).replace("WORD", random.choice(["east", "west", "central", self.words.any("en")])),
            "big": lambda _: str(random.randrange(10 ** random.randint(2, 6))),
            "letter": lambda _: random.choice(string.ascii_uppercase),
            "word": lambda _: self.words.any("en"),
            "Noun": lambda language: self.words.any(language).capitalize(),
            "heading": lambda language: " ".join(self._several(language)).title(),
            "ident": lambda _: self.spelled(" ".join(self._several("en")), random.choice("__c.-")),
            "Ident": lambda _: self.spelled(" ".join(self._several("en")), "P"),
            "package": lambda _: (
                random.choice(lists()[random.choice(["product", "tool"])]).lower().replace(" ", "-")
            ),
            "module": lambda _: self._module(),
            "hexes": lambda _: " ".join(
                self._drawn("0123456789ABCDEF", 4, 4) for _ in range(random.randint(4, 10))
            ),
            "junk": lambda _: self._drawn(random.choice([string.ascii_letters, "abcdexyz", "aAbBcC"]), 1, 9),
            "hex": lambda _: self._drawn("0123456789abcdef", 7, 24),
            "id": lambda _: faker.bothify(
                random.choice(["??######", "???-####", "?#######", "#?#??#"])
            ).upper(),
            "digits": lambda _: faker.numerify(
                random.choice(["#####", "########", "###-##-####", "#### " * 3 + "####"])
            ),
            "small": lambda _: str(random.randrange(1, random.choice([10, 100, 100, 3000]))),
            "year": lambda _: str(random.randrange(1900, 2030)),
            "money": lambda _: faker.numerify(
                random.choice(["$%#", "€%##.##", "%,### USD", "£%#.##", "%####"])
            ),
            "time": lambda _: faker.numerify(random.choice(["1#:3#", "%:00 PM", "%pm", "0#:1# AM"])),
            "date": lambda _: faker.date(random.choice(_DATES), end_datetime=1_800_000_000),
            "stamp": lambda _: faker.date(random.choice(_STAMPS), end_datetime=1_800_000_000),
            "phone": lambda _: faker_for(random.choice(["en_US", "en_GB", "de_DE", "fr_FR"])).phone_number(),
            "email": lambda _: faker.email(safe=False),
            "handle": lambda _: faker.user_name(),
            "url": lambda _: faker.url(),
            "ip": lambda _: faker.ipv4(),
            "job": lambda _: faker.job().split(",")[0],
            "token": lambda _: (
                random.choice(["PERSON_", "EMAIL_ADDRESS_", "STREET_ADDRESS_"])
                + self._drawn(string.ascii_lowercase + string.digits, 8, 8)
            ),
        }

    def sentence(self, language: str) -> Example:
        return self.fill(self.random.choice(lines(f"languages/{language}")), language)

    def fill(self, template: str, language: str) -> Example:
        count = 1
        while count:
            template, count = _CHOICE.subn(lambda found: self.random.choice(found[1].split("|")), template)
        example = []
        for index, text in enumerate(_SLOT.split(template)):
            example += self.value(text, language) if index % 2 else [Part(text.translate(_LITERALS))]
        return example

    def value(self, slot: str, language: str) -> Example:
        random = self.random
        if slot == "sentence":
            return self.sentence(language)
        if slot == "names":
            return self._names(language)
        if slot == "titled" or (slot == "person" and language in _HONORIFICS and random.random() < 0.06):
            honorific = random.choice(_HONORIFICS[language].split())
            return [Part(honorific + " "), *self.value(random.choice(["name", "last"]), language)]
        if slot in ("name", "person") and language == "en" and random.random() < 0.05:
            slot = "nounname"
        if slot in self._labelled:
            label, make = self._labelled[slot]
            return [Part(make(language), label)]
        return [Part(self._plain[slot](language) if slot in self._plain else random.choice(lists()[slot]))]

    @staticmethod
    def spelled(words: str, style: str) -> str:
        """In camelCase (`c`), PascalCase (`P`), or with `style` between the words."""
        if style not in "cP":
            return words.replace(" ", style)
        joined = words.title().replace(" ", "")
        return joined if style == "P" else joined[0].lower() + joined[1:]

    def _names(self, language: str) -> Example:
        random = self.random
        slot = random.choice(["name", "name", "first", "last"]) if language in _AND else "name"
        gap = random.choice(
            [", ", ", ", ", ", "; ", "\n", "\n- ", " / "] if language in _AND else ["、", ", "]
        )
        example = self.value(slot, language)
        for remaining in range(random.randrange(1, 5), 0, -1):
            last = remaining == 1 and gap == ", " and language in _AND and random.random() < 0.6
            example += [Part(f" {_AND[language]} " if last else gap), *self.value(slot, language)]
        return example

    def _organization(self, language: str) -> str:
        chance = self.random.random()
        if chance < 0.3 or (language not in _AND and language not in EASTERN):
            return self.random.choice(lists()["company"])
        if chance < 0.65 and language in _AND:
            return (
                f"{' '.join(self._several('en')[:2]).title()} {self.random.choice(_COMPANY_ENDINGS.split())}"
            )
        # Faker names some companies after a person and nothing else, which no reader could tell apart.
        faker = self.places.faker(language)
        if language in _AND:
            return f"{faker.last_name()} {faker.company_suffix()}"
        return faker.company()

    def _thing(self, _language: str) -> str:
        """Written like a name, but a product, a standard or a piece of code."""
        kind = self.random.choices(["product", "tool", "acronym", "Noun", "Ident"], [45, 27, 8, 12, 8])[0]
        return self.value(kind, "en")[0].text

    def _noun_name(self, language: str) -> str:
        """Many a real name is half an ordinary word."""
        word = self.words.any(language).capitalize()
        given = self.random.choice(lists("names")["wordname"])
        return self.random.choice(
            [f"{self.people.first(language)} {word}", f"{given} {self.people.last(language)}"]
        )

    def _casual_name(self, language: str) -> str:
        people = self.people
        return self.random.choices([people.first, people.last, people.full], [7, 2, 1])[0](language)

    def _module(self) -> str:
        """Programmers clip words and glue them together."""
        one, other = self.words.any("en"), self.words.any("en")
        ending = self.random.choice([other[:3], other[:4], other, "io", "js", "py", "lib", "ify", "x"])
        return one[: self.random.randint(2, 6)] + ending

    def _title(self) -> str:
        """Of a film, a book or a song."""
        if self.random.random() < 0.4:
            return self.random.choice(lists()["title"])
        return self.words.phrase("en").title()

    def _listed_or_surname(self, name: str) -> str:
        """Any surname can be given to a syndrome or a theorem, so the words around it must decide."""
        return self.random.choice(lists()[name]) if self.random.random() < 0.7 else self.people.last("en")

    def _drug(self) -> str:
        one, other = self.random.choices(lists()["drug"], k=2)
        return one if self.random.random() < 0.6 else spliced(one, other)

    def _several(self, language: str) -> list[str]:
        return [self.words.any(language) for _ in range(self.random.choice([1, 2, 2, 2, 3]))]

    def _drawn(self, alphabet: str, least: int, most: int) -> str:
        return "".join(self.random.choices(alphabet, k=self.random.randint(least, most)))
