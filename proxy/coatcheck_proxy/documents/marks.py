"""The lines in brackets that stand among a document's text: where a page begins, and what was not read."""

import re

NO_TEXT = "[No readable text here; it may be a scan]"
GARBLED = "[Text in a font without a character map, not read]"
PAGE = re.compile(r"^\[Page ([0-9]+)\]$", re.MULTILINE)

_MARK = re.compile(r"\[(?:Page |Slide |Sheet: |No readable text)[^\n]*?\]|\[[^\[\]\n]*, not read[^\n]*?\]")
_BETWEEN_WORDS = re.compile(r"_+|(?<=[^\W\d])[-+](?=[^\W\d])|(?<=[a-z])(?=[A-Z][a-z])")


def page(number: int) -> str:
    return f"[Page {number}]"


def not_read(what: str, description: str = "") -> str:
    description = " ".join(description.split())
    return f"[{what}, not read: {description}]" if description else f"[{what}, not read]"


def has_text(text: str) -> bool:
    """Whether anything is left of it without these marks."""
    return bool(_MARK.sub("", text).strip())


def spaced(name: str) -> str:
    """`Ilse_Varga_CV.pdf` as `Ilse Varga CV.pdf`, in which the analyzers can see a person."""
    if "@" in name:
        return name
    stem, dot, extension = name.rpartition(".") if "." in name else (name, "", "")
    return _BETWEEN_WORDS.sub(" ", re.sub(r"(?<=[^\W\d])\.(?=[^\W\d])", " ", stem)) + dot + extension
