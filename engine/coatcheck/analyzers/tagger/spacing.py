"""Gives a text the spacing that the model has learnt to read. Its length stays the same."""

import re

_LINE = re.compile(".+")
_GAP = re.compile(r" (?<=\S )(?= ++[^\s|])")
_WIDE_GAP = re.compile(r"   (?<=\S   ) *+\S")
_DOCUMENT = re.compile(r"\.(?:pdf|docx?|odt|xlsx?|pptx?|jpe?g|heic|vcf|eml|msg)\b", re.IGNORECASE)
_FILE_NAME = re.compile(rf"(?<![\w-])[\w-]{{5,120}}+(?={_DOCUMENT.pattern})", re.IGNORECASE)
_JOINT = re.compile(r"(?<=[^\W_])[_-](?=[^\W_])")


def respaced(text: str) -> str:
    """To the model any run of spaces is one, which would make an address of an aligned row, so those get tabs.

    And it takes `CV_Ilse_Varga.pdf` for an identifier, so a document's name gets spaces.
    """
    if _WIDE_GAP.search(text):
        text = _LINE.sub(_with_tabs, text)
    if _DOCUMENT.search(text):
        text = _FILE_NAME.sub(lambda name: _JOINT.sub(" ", name[0]), text)
    return text


def _with_tabs(line: re.Match[str]) -> str:
    tabbed, gaps = _GAP.subn("\t", line[0])
    # Justified text has many gaps of two spaces, and a form has one wide gap.
    return tabbed if gaps > 1 and _WIDE_GAP.search(line[0]) else line[0]
