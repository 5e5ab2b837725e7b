"""Keeps a field with tokens within the provider's limit on its length."""

import re

from coatcheck.detection.hits import Hit
from coatcheck.entities import PII
from coatcheck.text.json_leaves import unescape
from coatcheck.tokenizer import Hits, Tokenized, Tokenizer
from coatcheck_proxy.wire.parts import Text

_STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)"')


def within_limit(tokenizer: Tokenizer, text: Text, hits: Hits, longest: int) -> Tokenized:
    """A value that its tokens would make too long becomes one token as a whole."""
    result = tokenizer.replace(text.text, hits)
    if len(result.text) <= longest:
        return result
    kept = list(hits)
    for start, end, length, depth in _values(text):
        growth = sum(len(new) - (stop - at) for at, stop, new in result.edits if start <= at < end)
        if length <= longest < length + growth:
            inside = [hit for hit in kept if start <= hit.start < end]
            # It must not make a value restorable that is to be redacted.
            type_ = next((hit.type for hit in inside if hit.type in tokenizer.style.redacted), PII)
            kept = sorted([*(hit for hit in kept if hit not in inside), Hit(start, end, type_, depth=depth)])
    return tokenizer.replace(text.text, kept)


def _values(text: Text) -> list[tuple[int, int, int, int]]:
    """Start, end, decoded length and depth."""
    if not text.tree:
        return [(0, len(text.text), len(text.text), 0)]
    return [(*string.span(1), len(unescape(string[1], 1)), 1) for string in _STRING.finditer(text.text)]
