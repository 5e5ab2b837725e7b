"""The lines in brackets that stand among a document's text: where a page begins, and what was not read."""

import os
import re

NO_TEXT = "[No readable text here; it may be a scan]"
GARBLED = "[Text in a font without a character map, not read]"

_MARK = re.compile(r"\[(?:Page |Slide |Sheet: |No readable text)[^\n]*?\]|\[[^\[\]\n]*, not read[^\n]*?\]")
_BETWEEN_WORDS = re.compile(r"_+|(?<=[^\W\d])[-+.](?=[^\W\d])|(?<=[a-z])(?=[A-Z][a-z])")
_LONGEST_NAME = 255


def page(number: int) -> str:
    return f"[Page {number}]"


def not_read(what: str, description: str = "") -> str:
    description = " ".join(description.split())
    return f"[{what}, not read: {description}]" if description else f"[{what}, not read]"


def has_text(text: str) -> bool:
    """Whether anything is left of it without these marks."""
    return bool(_MARK.sub("", text).replace("\ufffd", "").strip())


def spaced(name: str) -> str:
    """`ilse_varga.pdf` as `Ilse Varga.pdf`, in which the analyzers can see a person."""
    stem, extension = os.path.splitext(name)
    if "@" in name or len(name) > _LONGEST_NAME:
        return name
    words = _BETWEEN_WORDS.sub(" ", stem)
    has_one_case = words.islower() or words.isupper()
    return (words.title() if has_one_case and " " in words else words) + extension
