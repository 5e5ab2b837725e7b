"""Makes up addresses, whole and in parts."""

from functools import cache
from random import Random

from faker import Faker
from faker.providers.address import it_IT

from training.people import EASTERN, People
from training.public import Corpus, mentions
from training.written import lists

_LOCALES = {
    "en": "en_US en_US en_US en_GB en_GB en_CA en_AU en_IE en_IN en_NZ en_PH",
    "de": "de_DE de_DE de_AT de_CH",
    "es": "es_ES es_ES es_MX es_CO es_AR es_CL",
    "fr": "fr_FR fr_FR fr_CA fr_CH",
    "pt": "pt_BR pt_PT",
    "it": "it_IT",
    "nl": "nl_NL nl_BE",
    "zh": "zh_CN zh_CN zh_TW",
    "ja": "ja_JP",
    "ko": "ko_KR",
    "az": "az_AZ",
    "bn": "bn_BD",
    "cs": "cs_CZ",
    "da": "da_DK",
    "el": "el_GR",
    "fa": "fa_IR",
    "fi": "fi_FI",
    "he": "he_IL",
    "hi": "hi_IN",
    "hr": "hr_HR",
    "hu": "hu_HU",
    "id": "id_ID",
    "no": "no_NO",
    "pl": "pl_PL",
    "ro": "ro_RO",
    "ru": "ru_RU",
    "sk": "sk_SK",
    "sl": "sl_SI",
    "sv": "sv_SE",
    "th": "th_TH",
    "uk": "uk_UA",
    "vi": "vi_VN",
}
_ABROAD = (
    "cs_CZ da_DK fi_FI hr_HR hu_HU id_ID no_NO pl_PL ro_RO sk_SK sl_SI sv_SE vi_VN zu_ZA el_GR ru_RU "
    "de_DE de_AT es_ES es_MX fr_FR fr_CH pt_BR pt_PT it_IT nl_NL nl_BE"
)
_ROADS = (
    "Street St St. Road Rd Avenue Ave Lane Ln Drive Dr Boulevard Blvd Way Court Ct Place Terrace Close Pkwy"
)
_ROAD_NAMES = (
    "Main Oak Maple Elm Park High Church Station Mill Cedar Pine Lake Hill Market King Queen Victoria Broad "
    "Washington Lincoln Sunset River Spring Union Willow Harbor Orchard 1st 2nd 3rd 5th 14th 42nd First Second"
)
_UNITS = ["Apt ", "Apt. ", "Apartment ", "Suite ", "Ste ", "Unit ", "Flat ", "#"]

# Faker makes this list from a set, whose order differs from one process to the next.
it_IT.Provider.cities = sorted(it_IT.Provider.cities)


@cache
def faker_for(locale: str) -> Faker:
    return Faker(locale, use_weighting=False)


class Places:
    def __init__(self, corpus: Corpus, people: People, random: Random) -> None:
        self._people, self._random = people, random
        found = {language: mentions(sentences, "LOCATION") for language, sentences in corpus.items()}
        self._named = {language: places for language, places in found.items() if places}

    def faker(self, language: str, abroad: float = 0.0) -> Faker:
        at_home = language in EASTERN or self._random.random() >= abroad
        locales = _LOCALES.get(language, _ABROAD) if at_home else _ABROAD
        return faker_for(self._random.choice(locales.split()))

    def city(self, language: str) -> str:
        if language in self._named and (language not in _LOCALES or self._random.random() < 0.5):
            return self._random.choice(self._named[language])
        if language not in EASTERN and self._random.random() < 0.3:
            return self._random.choice(lists()["region"])
        return self.faker(language, 0.4).city()

    def place(self, language: str) -> str:
        chance = self._random.random()
        if chance > 0.9 and language not in EASTERN:
            return faker_for("en_US").timezone().split("/")[-1].replace("_", " ")
        if chance < 0.2 and language == "en":
            return f"{self.city(language)}, {faker_for('en_US').state_abbr()}"
        return self.faker(language).country() if chance > 0.65 else self.city(language)

    def zip(self, language: str) -> str:
        return self.faker(language, 0.2).postcode()

    def unit(self, _language: str) -> str:
        return f"{self._random.choice(_UNITS)}{self._number()}"

    def road(self, language: str) -> str:
        random = self._random
        if language != "en" or random.random() < 0.5:
            return self.faker(language, 0.5 if language == "en" else 0).street_name().strip()
        name = random.choice(_ROAD_NAMES.split()) if random.random() < 0.6 else self._people.last("en")
        side = random.choice(["N ", "S. ", "East ", "West ", "Old "]) if random.random() < 0.15 else ""
        return f"{side}{name} {random.choice(_ROADS.split())}"

    def street(self, language: str) -> str:
        random = self._random
        if language != "en" or random.random() < 0.45:
            return " ".join(self.faker(language, 0.5 if language == "en" else 0.05).street_address().split())
        if random.random() < 0.06:
            return f"{random.choice(['PO Box', 'P.O. Box', 'Postbus', 'Postfach'])} {random.randrange(9999)}"
        street = f"{self._number()} {self.road(language)}"
        if random.random() < 0.3:
            unit, gap = self.unit(language), random.choice([", ", " ", "\n"])
            return unit + gap + street if random.random() < 0.25 else street + gap + unit
        return street

    def address(self, language: str) -> str:
        random = self._random
        if language == "ar":
            road = f"{random.choice(['شارع', 'طريق', 'جادة'])} {self._people.any(language)}"
            return f"{self._number()} {road}، {self.city(language)}"
        faker = self.faker(language, 0.35 if language == "en" else 0.08)
        chance = random.random()
        if chance < 0.15:
            return self.street(language)
        if language == "zh" and chance < 0.7:
            district = faker_for("zh_CN")
            road = self._people.first("zh") + random.choice(["路", "街", "大道", "东路", "巷"])
            room = random.choice(["", f"{random.randrange(1, 30)}栋{random.randrange(101, 2000)}室"])
            return f"{district.city()}{district.district()}区{road}{random.randrange(1, 999)}号{room}"
        if chance < 0.55 or language in EASTERN:
            rows = faker.address().strip().splitlines()
        else:
            city, code = self.city(language), faker.postcode()
            state = random.choice([faker_for("en_US").state_abbr, faker_for("en_US").state])()
            towns = [[city], [f"{code} {city}"], [f"{city} {code}"], [city, code]]
            if language == "en":
                towns += [
                    [f"{city}, {state} {code}"],
                    [f"{city}, {state} {code}"],
                    [city, state],
                    [city, state, code],
                ]
            rows = [self.street(language), *random.choice(towns)]
        if language not in EASTERN and random.random() < 0.2:
            rows.append(random.choice([self.faker(language).country(), "USA", "UK", "Canada", "Germany"]))
            if random.random() < 0.2:
                rows[-1] += f" {faker.postcode()}"
        return random.choices([", ", "\n", " "], [6, 3, 1])[0].join(row.strip() for row in rows)

    def _number(self) -> str:
        number = self._random.randrange(1, 10 ** self._random.choice([1, 2, 2, 3, 3, 4, 5]))
        return f"{number}{self._random.choice('ABCb') if self._random.random() < 0.1 else ''}"
