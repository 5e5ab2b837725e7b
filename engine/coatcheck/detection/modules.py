"""Drops a model's guess that a word is a person, where the same text imports that word as a module.

One such guess would spread to every use of the module, and hide it from a model that works on the code.
"""

import re
from collections.abc import Sequence, Set

from coatcheck.detection.hits import Hit

_NAME = r"([a-z][a-z0-9_-]*)"
# The text may stand inside JSON, and its lines may be numbered.
_QUOTE, _LINE_END = r"""\\*["']""", r"(?:\r?\n|\\[rn])"
_IMPORTED = re.compile(
    rf"""  import\ {_NAME} (?:\.\w+)* (?:\ as\ \w+)? ;? {_LINE_END}
        (?= (?s:.){{0,400}}? (?:\w\.\w+\(|\bdef\ |\bimport\ \w+\ as\ ) )  # before code, unlike an order in a chat
    | from\ {_NAME} (?:\.\w+)* \ import\ [\w(*]
    | (?: require\( | import\ (?:[\w{{}},*\ ]{{1,200}}\ from\ )? ) {_QUOTE} {_NAME} (?:/[\w./-]*)? {_QUOTE}
    | "{_NAME} {_QUOTE} :\ ? {_QUOTE} [~^]\d+\.\d     # a dependency in package.json
    """,
    re.VERBOSE,
)
_WORD = re.compile(_NAME)


def without_modules(text: str, hits: Sequence[Hit], sure: Set[str]) -> Sequence[Hit]:
    """What a `sure` provider found always stays."""
    guesses = {
        hit
        for hit in hits
        if hit.type == "PERSON"
        and sure.isdisjoint(hit.providers)
        and _WORD.fullmatch(text, hit.start, hit.end)
    }
    if not guesses:
        return hits
    modules = {name for groups in _IMPORTED.findall(text) for name in groups}
    return [hit for hit in hits if not (hit in guesses and text[hit.start : hit.end] in modules)]
