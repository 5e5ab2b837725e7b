"""Fields whose tokens differ from a prompt's: ids, those with a limit on their length, and texts for an index."""

import re

from coatcheck.detection.hits import Hit
from coatcheck.entities import PII
from coatcheck.text.edits import apply_edits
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


def with_search_words(tokenizer: Tokenizer, source: str, result: Tokenized) -> Tokenized:
    """After each name's token, one for each of its words, so that a search by any of them finds it."""
    edits = []
    for hit, (start, end, token) in zip(result.hits, result.edits, strict=True):
        is_name = hit.type == "PERSON" and not hit.is_number and hit.type not in tokenizer.style.redacted
        words = tokenizer.search_tokens(hit.value(source)) if is_name else []
        edits.append((start, end, " ".join([token, *words])))
    return result._replace(text=apply_edits(source, edits), edits=edits)
