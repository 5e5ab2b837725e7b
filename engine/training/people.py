"""Makes up people's names, from everywhere."""

import pkgutil
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from importlib import import_module
from random import Random

from faker.providers import person

from training.public import Corpus, mentions
from training.words import spliced
from training.written import lists

EASTERN = ("zh", "ja", "ko")
_WESTERN = ["en", "de", "es", "fr", "pt", "it", "nl"]
_ORIGINS = ["indian", "arabic", "african", "eastern", "pacific", "japanese"]
_LANGUAGE_OF_LOCALE = {"es_CA": "ca"}
# Faker's names for these are too few, or not the ones in use.
_LEFT_OUT = {"es", "es_CL", "de_LI", "de_LU", "vi_VN", "ta_IN", "gu_IN", "ha_NG", "yo_NG"}
_LETTERS = "ABCDEFGHIJKLMNOPRSTVW"
_LATIN = re.compile("[A-Za-z\u00c0-\u024f\u1e00-\u1eff]")

Pool = tuple[list[str], list[str]]
"""Given names and family names."""


def _faker_pool(locale: str) -> Pool:
    provider = import_module(f"faker.providers.person.{locale}").Provider

    def gathered(*attributes: str) -> list[str]:
        found = {name for attribute in attributes for name in getattr(provider, attribute, ())}
        return sorted(found - {"", "Doe", "John", "Jane"})

    family = gathered("last_names", "unisex_last_names", "male_last_names", "last_names_without_suffix")
    return gathered("first_names"), family


def _commonest(locale: str, count: int) -> list[str]:
    return list(import_module(f"faker.providers.person.{locale}").Provider.last_names)[:count]


def _pools(corpus: Corpus) -> dict[str, list[Pool]]:
    """For each language: Faker's names, those written for this recipe, and those in the public sets."""
    pools: dict[str, list[Pool]] = defaultdict(list)
    for locale in (module.name for module in pkgutil.iter_modules(person.__path__)):
        if locale not in _LEFT_OUT and all(pool := _faker_pool(locale)):
            pools[_LANGUAGE_OF_LOCALE.get(locale, locale.split("_")[0])].append(pool)
    names = lists("names")
    for key in names:
        if key.endswith("_given"):
            group = key.removesuffix("_given")
            pools[group].append((names[key], names.get(f"{group}_family", [])))
    for language, sentences in corpus.items():
        found = [name.split() for name in mentions(sentences, "PERSON") if not name.islower()]
        pairs = [words for words in found if len(words) == 2 and not re.search(r"[\d.#@,]", "".join(words))]
        if len(pairs) > 30:
            pools[language].append(([first for first, _ in pairs], [last for _, last in pairs]))
    return dict(pools)


def unaccented(name: str) -> str:
    letters = unicodedata.normalize("NFD", name.replace("Đ", "D").replace("đ", "d"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


class People:
    def __init__(self, corpus: Corpus, figures: list[str], random: Random) -> None:
        self._random, self._figures = random, figures
        self._names = names = lists("names")
        self._pools = _pools(corpus)
        self._in_latin = [language for language, pools in self._pools.items() if _LATIN.match(pools[0][0][0])]
        self._eastern = {
            "zh": (names["zh_given"], _commonest("zh_CN", 250) + _commonest("zh_CN", 40) * 6),
            "ko": (names["ko_given"], _commonest("ko_KR", 44) + ["김", "이", "박", "최", "정"] * 6),
            "ja": (names["ja_given"], names["ja_family"]),
        }

    def known(self) -> set[str]:
        """The names common enough to rule a word out as an ordinary one."""
        pools = [_faker_pool(locale) for locale in ("en_US", "es_MX", "fr_FR", "de_DE", "pt_BR")]
        return {name for given, _ in pools for name in given} | set(self._names["family"])

    def all_words(self, corpus: Corpus) -> set[str]:
        """Every word of every name that is known here, in lower case."""
        names = [name for pools in self._pools.values() for pool in pools for side in pool for name in side]
        names += [name for sentences in corpus.values() for name in mentions(sentences, "PERSON")]
        return set(" ".join([*names, *self._figures]).lower().split())

    def first(self, language: str) -> str:
        if language in EASTERN:
            count = 1 if language == "ja" or (language == "zh" and self._random.random() < 0.3) else 2
            return "".join(self._random.choices(self._eastern[language][0], k=count))
        return self._word(self._choose(language)[0])

    def last(self, language: str) -> str:
        if language in EASTERN:
            return self._random.choice(self._eastern[language][1])
        return self._word(self._choose(language)[1])

    def full(self, language: str) -> str:
        random = self._random
        if language in EASTERN:
            space = " " if language == "ja" and random.random() < 0.4 else ""
            return self.last(language) + space + self.first(language)
        if language == "vi" and random.random() < 0.85:
            return self._vietnamese()
        given, family = self._choose(language)
        if language not in self._in_latin:
            words = [self._word(given), *(self._word(given) for _ in range(random.random() < 0.12))]
            return " ".join([*words, self._word(family)])
        if random.random() < 0.01:
            return self.full(random.choice(EASTERN))
        if random.random() < 0.08:
            return self.figure()
        if random.random() < 0.15:
            family = self._choose(language)[1]
        return self._western_form(given, family, language)

    def any(self, language: str) -> str:
        weights = {"zh": [9, 1, 0], "ko": [8, 2, 0], "ja": [4, 1, 5], "vi": [5, 4, 0]}.get(
            language, [5, 3, 2]
        )
        return self._random.choices([self.full, self.first, self.last], weights)[0](language)

    def like(self, language: str, old: str) -> str:
        """A name that fits where `old` stood."""
        if language in ("zh", "ko") or " " in old:
            return self.full(language)
        if language == "ja":
            return self.full(language) if len(old) > 3 else self.last(language)
        return self._random.choice([self.first, self.last])(language)

    def figure(self) -> str:
        """The tagger marks the famous too: whether they may pass is decided later, by context."""
        name = self._random.choice(self._figures[: self._random.choice([300, 2000, None])])
        return self._random.choice([name] * 4 + [max(name.split(" of ")[0].split(), key=len)])

    def login(self) -> str:
        first, last = (unaccented(name("en")).lower().replace(" ", "") for name in (self.first, self.last))
        return self._random.choice([f"{first}.{last}", f"{first}.{last}", f"{first}_{last}", first])

    def _western_form(self, given: list[str], family: list[str], language: str) -> str:
        random = self._random
        first, last, initial = self._word(given), self._word(family), random.choice(_LETTERS)
        forms = {
            f"{first} {last}": 64,
            f"{first} {initial}. {last}": 5,
            f"{first} {initial} {last}": 2,
            f"{first} {self._word(given)} {last}": 6,
            f"{first} {last} {self._word(family)}": 30 if language in ("es", "pt") else 3,
            f"{first} {last}-{self._word(family)}": 3,
            f"{first}-{self._word(given)} {last}": 8 if language == "fr" else 1,
            f"{first} {random.choice(['de', 'van', 'von', 'da', 'del', 'di', 'van den', 'al'])} {last}": 2,
            f"{initial}. {last}": 4,
            f"{initial}.{random.choice(_LETTERS)}. {last}": 1,
            f"{first} {initial}": 1,
            f"{first} {last.upper()}": 5 if language == "fr" else 1,
            f"{last} {first}": 100 if language == "hu" else 4,
        }
        return random.choices(list(forms), list(forms.values()))[0]

    def _choose(self, language: str) -> Pool:
        random = self._random
        if language not in self._in_latin:
            return random.choice(self._pools[language if random.random() < 0.97 else "en"])
        sources: dict[Callable[[], Pool], int] = {
            lambda: random.choice(self._pools[language]): 35 if language == "en" else 130,
            lambda: random.choice(self._pools[random.choice(_WESTERN)]): 14,
            lambda: random.choice(self._pools[random.choice(self._in_latin)]): 20,
            lambda: self._pools[random.choice(_ORIGINS)][0]: 17,
            lambda: (self._names["given"], self._names["family"]): 4,
            self._romanized: 10,
        }
        return random.choices(list(sources), list(sources.values()))[0]()

    def _romanized(self) -> Pool:
        """A Chinese, Korean or Vietnamese name in Latin letters."""
        random, names = self._random, self._names
        syllables, family, gaps = random.choice(
            [
                ("pinyin", "chinese_family", ["", "", "", "", " ", "-"]),
                ("pinyin", "chinese_family", [""]),
                ("chinese_syllable", "chinese_family", [" ", "-"]),
                ("korean_syllable", "korean_family", ["-", "-", "", " "]),
                ("vi_given", "vi_family", [" "]),
            ]
        )
        count = 1 if syllables in ("pinyin", "vi_given") and random.random() < 0.45 else 2
        given = random.choice(gaps).join(random.choices(names[syllables], k=count))
        given = given.title() if " " in given or random.random() < 0.3 else given.capitalize()
        return [unaccented(given)], [unaccented(random.choice(names[family]))]

    def _vietnamese(self) -> str:
        random, given = self._random, self._names["vi_given"]
        middle = random.choice(
            [["Văn"], ["Thị"], ["Thị", random.choice(given)], [], *[[random.choice(given)]] * 3]
        )
        return " ".join([random.choice(self._names["vi_family"]), *middle, random.choice(given)])

    def _word(self, names: list[str]) -> str:
        """Some are spliced from two, since most of the world's names are on no list."""
        name, other = self._random.choices(names, k=2)
        chance = self._random.random()
        if chance < 0.12 and name.isalpha() and other.isalpha():
            return spliced(name, other)
        return unaccented(name) if chance > 0.85 and _LATIN.match(name) else name
