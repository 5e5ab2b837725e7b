"""Cuts a recorded text into plain and highlighted pieces. The page gets no offsets, so it cannot miscount."""

import json
from collections.abc import Mapping

from coatcheck.text.json_leaves import escape
from coatcheck.tokens.finding import find_tokens
from coatcheck.tokens.shape import Original
from coatcheck_proxy.codec import Json


class Marker:
    def __init__(self, originals: Mapping[str, Original]) -> None:
        self._originals = originals
        self._numbers: dict[str, int] = {}

    def pieces(self, text: str, tokenized: str) -> list[Json]:
        """Marks what stands in `text` where its `tokenized` counterpart has tokens. The pieces add up to `text`."""
        pieces: list[Json] = []
        position = previous = 0
        for start, end, original in find_tokens(tokenized, self._originals):
            expected = position + start - previous
            forms = _forms(original)
            at, spelling = expected, next((form for form in forms if text.startswith(form, expected)), "")
            if not spelling:
                # The texts differ in more than their tokens, as when a JSON number got quotes.
                found = [(at, form) for form in forms if (at := text.find(form, position)) >= 0]
                if not found:
                    continue
                at, spelling = min(found)
            number = self._numbers.setdefault(original.value, len(self._numbers))
            mark = {"text": spelling, "type": original.type, "form": forms[spelling], "value": number}
            pieces += ({"text": text[position:at]}, mark)
            position, previous = at + len(spelling), end
        return [piece for piece in (*pieces, {"text": text[position:]}) if piece["text"]]


def _forms(original: Original) -> dict[str, str]:
    spellings = (original.value, escape(original.value, 1), json.dumps(original.value)[1:-1])
    return {original.token: "token", f"[{original.type}]": "redacted"} | dict.fromkeys(spellings, "original")
