"""Cuts values into pieces that need no escaping in any language.

Nobody can tell how many languages deep a token will stand: in source code, in a shell command, in JavaScript, in
JSON. So no token hides a character that one of them gives a meaning, and the model escapes those itself.
"""

import re
from collections.abc import Iterator, Sequence

from coatcheck.detection.hits import Hit
from coatcheck.text.ranges import Range
from coatcheck_proxy.wire.parts import Text

_SIGNS = r"""\s\x00-\x1f\x7f"'`$&|;<>()\[\]{}*?!#~%^,"""
GAP = re.compile(rf"(?:[{_SIGNS}]|\\++[bfnrtu]?)++")
"""What stands between pieces. The letter of an escape stays with its backslash, so that `\\n` reads as one."""
# In the JSON that the provider parses, `\u00e9` is a letter like any other, unless it spells a sign.
_GAP_IN_JSON = re.compile(
    rf"(?:[{_SIGNS}]|(?:\\\\)++[bfnrtu]?|\\[bfnrt]|\\(?=\")|\\u00[0-7][0-9A-Fa-f]|\\u(?:0085|00[aA]0|202[89]))++"
)
JOINERS = "-_.@+=:/"
"""The only signs of ASCII that a token can hide."""


def in_pieces(text: Text, hits: Sequence[Hit]) -> Sequence[Hit]:
    """The places to put tokens in. What the model wrote is in pieces already, and settings are not for it."""
    if not (hits and text.message.role):
        return hits
    pieces = []
    for hit in hits:
        # Any other JSON is a file's content, whose every byte counts: its numbers get no quotes.
        is_parsed = hit.depth > 0 and (text.tree or text.message.by_model)
        if hit.written or (is_parsed and hit.is_number and hit.depth == 1):
            pieces.append(hit)
            continue
        for start, end in between(_GAP_IN_JSON if is_parsed else GAP, text.text, hit.start, hit.end):
            if text.text[start:end].strip(JOINERS):
                pieces.append(hit._replace(start=start, end=end, depth=int(is_parsed), is_number=False))
    return pieces


def between(gaps: re.Pattern[str], text: str, start: int, end: int) -> Iterator[Range]:
    for gap in gaps.finditer(text, start, end):
        if gap.start() > start:
            yield start, gap.start()
        start = gap.end()
    if start < end:
        yield start, end
