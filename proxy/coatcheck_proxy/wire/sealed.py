"""Signatures and ciphertext, which must pass byte for byte even in data whose shape is not known."""

import re
from collections.abc import Callable

from coatcheck.detection.hits import Hit
from coatcheck.text.ranges import covered
from coatcheck_proxy.wire.parts import Text

SEALED_KEYS = frozenset(
    {"signature", "thought_signature", "thought_signatures", "thoughtSignature"}
    | {"encrypted_content", "reasoning_opaque"}
)

# Without a letter it could be a phone or card number.
_SHAPE = re.compile(r"(?:(?i:Bearer|Basic|Token|ApiKey) )?[0-9+/=_.~:-]*+[A-Za-z][A-Za-z0-9+/=_.~:-]*+")
# In unknown data the key alone says little: a letter's `signature` is a name, and an IBAN has no lower case.
_BLOB = re.compile(r'(?=[^"a-z]*+[a-z])[A-Za-z0-9+/=_.~:-]{24,}+')
_UNDER_KEY = re.compile(rf'(?<!\\)"(?:{"|".join(sorted(SEALED_KEYS))})":\[?((?:"[^"\\]*+"(?:,(?="))?(?!:))+)')
_STRING = re.compile(r'"([^"]*+)"')


def looks_sealed(value: str) -> bool:
    return _SHAPE.fullmatch(value) is not None


def sealed_places(text: Text) -> Callable[[Hit], bool] | None:
    """Says which hits lie in a signature's own string, if the text has one."""
    source = text.text
    ranges = []
    if text.context in SEALED_KEYS:
        strings = [found.span(1) for found in _STRING.finditer(source)] if text.tree else [(0, len(source))]
        ranges = [span for span in strings if _BLOB.fullmatch(source, *span)]
    elif text.tree:
        for field in _UNDER_KEY.finditer(source):
            strings = [found.span(1) for found in _STRING.finditer(source, *field.span(1))]
            ranges += [span for span in strings if _BLOB.fullmatch(source, *span)]
    return (lambda hit: covered(hit.start, hit.end, ranges)) if ranges else None
