"""Makes up records, and writes them the ways that programs and forms do."""

from collections.abc import Callable

from coatcheck.analyzers.tagger.tags import context_of
from coatcheck.spans import Passage
from training.examples import UNSURE, Example, Part, rewritten, text_of
from training.slots import Slots
from training.written import lists

_PERSONAL = ["name"] * 6 + ["first", "first", "last", "last", "address", "address", "address", "street"]
_SCHEMA_KEYS = ["enum"] * 6 + ["default", "const", "format", "examples", "tags"]
_SCHEMA_VALUES = [
    "noun",
    "noun",
    "Noun",
    "Noun",
    "heading",
    "thing",
    "thing",
    "acronym",
    "junk",
    "code",
    "code",
    "food",
    "language",
    "org",
    "place",
    "name",
]
_CASES: list[Callable[[str], str]] = [str, str, str, str.lower, str.upper]
_PAIRS = [
    # Opening, one field, between fields, closing.
    ("{", '"KEY": "VALUE"', ", ", "}"),
    ("{", '"KEY":"VALUE"', ",", "}"),
    ("{\n", '  "KEY": "VALUE"', ",\n", "\n}"),
    ("{", "'KEY': 'VALUE'", ", ", "}"),
    ("{ ", 'KEY: "VALUE"', ", ", " }"),
    ("<record>\n", "  <KEY>VALUE</KEY>", "\n", "\n</record>"),
    ("<row ", 'KEY="VALUE"', " ", "/>"),
    ("Record(", "KEY='VALUE'", ", ", ")"),
    ("", "KEY: VALUE", "\n", ""),
    ("", "KEY: VALUE", "\n", ""),
    ("", "KEY: VALUE", ", ", ""),
    ("", "KEY: VALUE", " | ", ""),
    ("", "KEY: VALUE", " ", ""),
    ("", "- **KEY:** VALUE", "\n", ""),
    ("", "KEY=VALUE", " ", ""),
    ("", "KEY=VALUE", "&", ""),
    ("", 'KEY = "VALUE"', "\n", ""),
    ("", "KEY\tVALUE", "\n", ""),
    ("", "| KEY | VALUE |", "\n", ""),
]
_TABLES = [
    # Start of a row, between cells, end of a row.
    ("", ",", "\n"),
    ("", ",", "\n"),
    ("", ", ", "\n"),
    ("", ";", "\n"),
    ("", "\t", "\n"),
    ("", "|", "\n"),
    ('"', '","', '"\n'),
    ("| ", " | ", " |\n"),
    ("('", "', '", "'),\n"),
    ("<tr><td>", "</td><td>", "</td></tr>\n"),
]


class Records:
    def __init__(self, slots: Slots) -> None:
        self._slots, self._random = slots, slots.random

    def string(self, language: str) -> Example:
        """One string of a JSON document, as the tagger is given it."""
        slot = self._slot()
        chance = self._random.random()
        if chance < 0.15:
            slot = self._random.choice(
                ["name", "first", "heading", "Noun", "Ident", "product", "city", "token"]
            )
            passage = Passage("", is_key=True)
        elif chance < 0.3 and slot not in ("zip", "unit"):
            passage = Passage("", self._random.choice(["", text_of(self._slots.value("ident", "en"))]))
        else:
            passage = Passage("", self._key(slot, self._random.choice("___c P")))
        return [Part(context_of(passage)), *self._value(slot, language)]

    def schema_string(self, language: str) -> Example:
        """A string of a tool's definition, where short and odd values are the rule and names the exception."""
        random = self._random
        if random.random() < 0.3:
            key, slot = (
                random.choice(["name", "required"]),
                random.choice(["ident", "ident", "Ident", "thing"]),
            )
        else:
            key = random.choice([*_SCHEMA_KEYS, text_of(self._slots.value("word", "en"))])
            slot = random.choice(_SCHEMA_VALUES)
        value = self._slots.value(slot, language)
        if key != "name" and slot != "name":
            value = rewritten(value, random.choice(_CASES))
        elif slot == "ident" and random.random() < 0.3:
            value = [Part(text_of(self._slots.value("thing", "en")).lower() + random.choice("_.")), *value]
        return [Part(context_of(Passage("", key))), *value]

    def pairs(self, language: str) -> Example:
        opening, field, between, closing = self._random.choice(_PAIRS)
        style = self._random.choice("__cPTTU" if "<" not in field else "_cP")
        example = [Part(opening)]
        for index, slot in enumerate(self._columns()):
            before, after = field.replace("KEY", self._key(slot, style)).rsplit("VALUE", 1)
            example += [Part(between * bool(index) + before), *self._value(slot, language), Part(after)]
        return [*example, Part(closing)]

    def table(self, language: str) -> Example:
        start, between, end = self._random.choice(_TABLES)
        columns = [slot for slot in self._columns() if slot != "sentence"][:5]
        example = []
        # A window in the middle of a long table has no header in sight.
        if self._random.random() < 0.6:
            style = self._random.choice("__TTc")
            example.append(Part(start + between.join(self._key(slot, style) for slot in columns) + end))
            if start == "| ":
                example.append(Part("|---" * len(columns) + "|\n"))
        for _ in range(self._random.randint(1, 3)):
            for index, slot in enumerate(columns):
                example += [Part(between if index else start), *self._value(slot, language)]
            example.append(Part(end))
        return example

    def _columns(self) -> list[str]:
        columns = []
        for _ in range(self._random.randint(2, 5)):
            slot = self._slot()
            together = {
                "first": ["first", "last"],
                "street": ["street", "city", "zip"],
                "zip": ["street", "zip"],
            }
            columns += together.get(slot, [slot])
        return columns

    def _slot(self) -> str:
        return self._random.choice(_PERSONAL if self._random.random() < 0.33 else list(lists("fields")))

    def _key(self, slot: str, style: str) -> str:
        keys = lists("fields")[slot]
        key = self._random.choice(keys[:3] if self._random.random() < 0.3 else keys)
        if style in "TU":
            return key.title() if style == "T" else key.upper().replace(" ", "_")
        return self._slots.spelled(key, style)

    def _value(self, slot: str, language: str) -> Example:
        value = self._slots.value(slot, language)
        if slot == "handle":
            return [Part(text_of(value), UNSURE)]
        if slot in ("name", "first", "last", "address", "street", "city") and self._random.random() < 0.15:
            value = rewritten(value, self._random.choice([str.lower, str.lower, str.upper]))
        return rewritten(value, lambda text: text.replace("\n", ", "))
