"""The numbers of a Word document's lists and clauses, which the file does not spell out."""

import re

from coatcheck_proxy.documents.formats.office.package import Element, Part, attribute, value_of

_LEVEL = re.compile(r"%([1-9])")
_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"), (40, "xl")),
    *((10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)
_LETTERS = "abcdefghijklmnopqrstuvwxyz"


class Numbering:
    def __init__(self, document: Part) -> None:
        self._styles = _by_id(document, "styles", "style", "styleId")
        self._lists = _by_id(document, "numbering", "num", "numId")
        self._definitions = _by_id(document, "numbering", "abstractNum", "abstractNumId")
        self._counts: dict[str, dict[int, int]] = {}
        self._begun: set[str] = set()

    def next_label(self, paragraph: Element) -> str:
        """What stands before this paragraph. Call it once for each, in order."""
        list_id, depth = self._setting(paragraph, "numId"), int(self._setting(paragraph, "ilvl") or 0)
        if list_id not in self._lists:
            return ""
        definition = value_of(self._lists[list_id], "{*}abstractNumId")
        holders = [self._definitions.get(definition), self._lists[list_id]]
        levels = {
            int(attribute(level, "ilvl")): level
            for holder in holders
            if holder is not None
            for level in holder.iter("{*}lvl")
        }
        if depth not in levels:
            return ""
        if value_of(levels[depth], "{*}numFmt") == "bullet":
            return "- "
        counts = self._count(list_id, definition, depth, _start(levels[depth]))

        def spell(match: re.Match[str]) -> str:
            level = levels.get(int(match[1]) - 1, levels[depth])
            return _spell(counts.get(int(match[1]) - 1, _start(level)), value_of(level, "{*}numFmt"))

        label = _LEVEL.sub(spell, value_of(levels[depth], "{*}lvlText"))
        return f"{label} " if label else ""

    def _count(self, list_id: str, definition: str, depth: int, start: int) -> dict[int, int]:
        """Lists with one definition count together, unless one says where it starts."""
        counts = self._counts.setdefault(definition, {})
        if list_id not in self._begun:
            self._begun.add(list_id)
            for restart in self._lists[list_id].findall("{*}lvlOverride/{*}startOverride"):
                counts[int(attribute(restart.getparent(), "ilvl"))] = int(attribute(restart, "val")) - 1
        counts[depth] = counts.get(depth, start - 1) + 1
        for deeper in [level for level in counts if level > depth]:
            del counts[deeper]
        return counts

    def _setting(self, paragraph: Element, name: str) -> str:
        """The paragraph's own, or else that of its style or of one that this is based on."""
        path = f"{{*}}pPr/{{*}}numPr/{{*}}{name}"
        value, style, seen = value_of(paragraph, path), value_of(paragraph, "{*}pPr/{*}pStyle"), set()
        while not value and style in self._styles and style not in seen:
            seen.add(style)
            value, style = value_of(self._styles[style], path), value_of(self._styles[style], "{*}basedOn")
        return value


def _by_id(document: Part, kind: str, name: str, key: str) -> dict[str, Element]:
    return {
        attribute(one, key): one for part in document.parts(kind) for one in part.root.findall("{*}" + name)
    }


def _start(level: Element) -> int:
    return int(value_of(level, "{*}start") or 1)


def _spell(number: int, style: str) -> str:
    if style.endswith("Letter"):
        rounds, letter = divmod(number - 1, len(_LETTERS))
        text = _LETTERS[letter] * (rounds + 1)
    elif style.endswith("Roman"):
        text = ""
        for worth, letters in _ROMAN:
            times, number = divmod(number, worth)
            text += letters * times
    else:
        text = "" if style == "none" else str(number)
    return text.upper() if style.startswith("upper") else text
