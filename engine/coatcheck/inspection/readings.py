"""The ways in which a model may read a text, so that a rule need be written for only the plain one."""

import re
import unicodedata

from coatcheck.text.decoded import View

# Tag characters spell ASCII that a screen does not show and a model still reads.
_TAGS = re.compile("[\U000e0020-\U000e007e]+")
_UNTAG = {0xE0000 + code: code for code in range(0x20, 0x7F)}
_UNSEEN = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f\u034f\u061c\u115f\u1160\u180b-\u180f\u206a-\u206f\ufe00-\ufe0f\U000e0000-\U000e01ef]+"
)
_CONTROLS = bytes([*range(0x09), *range(0x0E, 0x20), 0x7F])
_LINE_BREAKS = ("\r\n", "\r", "\v", "\f", "\x85", "\u2028", "\u2029")

_LOOKALIKES = dict(
    zip(
        "аеіјорсѕухԁАВЕІЈКМНОРСЅТХοινρΑΒΕΖΗΙΚΜΝΟΡΤΥΧ",
        "aeijopcsyxdABEIJKMHOPCSTXoivpABEZHIKMNOPTYX",
        strict=True,
    )
)
_TO_LATIN = str.maketrans(_LOOKALIKES)
_ALIKE = "".join(_LOOKALIKES)
_MIXED_SCRIPTS = re.compile(f"[{_ALIKE}](?:(?<=[A-Za-z].)|(?=[A-Za-z]))")


def readings(text: str) -> list[str]:
    """The text as written, then normalized, then with what it hides: those of them that differ."""
    plain = View(text).text
    for line_break in _LINE_BREAKS:
        plain = plain.replace(line_break, "\n")
    if plain.isascii():
        return list(dict.fromkeys([text, plain.encode().translate(None, _CONTROLS).decode()]))
    hidden = "".join(_TAGS.findall(plain)).translate(_UNTAG)
    plain = _UNSEEN.sub("", _compatible(plain)).replace("’", "'")
    found = [text, plain, hidden] if hidden else [text, plain]
    # Only if scripts mix within a word: real Russian or Greek would otherwise spell Latin words.
    if _MIXED_SCRIPTS.search(plain):
        found.append(plain.translate(_TO_LATIN))
    return list(dict.fromkeys(found))


def _compatible(text: str) -> str:
    """NFKC in pieces, since its time is quadratic in a run of combining marks."""
    text = text.replace("\ufdfa", " ").replace("\ufdfb", " ")  # Ligatures of whole phrases.
    return "".join(unicodedata.normalize("NFKC", text[at : at + 256]) for at in range(0, len(text), 256))
