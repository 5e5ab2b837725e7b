"""Finds a session's own tokens in a model's text. They go by their suffixes, which nobody can guess."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from coatcheck.text.ranges import Range
from coatcheck.tokens.heads import UNDERSCORE, head_start
from coatcheck.tokens.shape import IS_WORD, MARK, PART_NAMES, SUFFIX_LENGTH, Original

_RUN = re.compile(rf"[A-Za-z0-9]{{{SUFFIX_LENGTH},}}")
_OTHER_NAMES = {"FIRSTNAME": "FIRST", "LASTNAME": "LAST", "SURNAME": "LAST", "ZIP": "POSTCODE"}
_NAMES = "|".join([*PART_NAMES, *_OTHER_NAMES])
# In capitals it may have an ending, as in the German `PERSON_k3x9w2mb_FIRSTs Konto`.
_TAG = re.compile(
    rf"{UNDERSCORE}(?:(?i:(?:(FIRST|LAST)\\?_NAME|({MARK}|{_NAMES}))(?![A-Z0-9]))|({MARK}|{_NAMES})(?![A-Z0-9]))",
    re.ASCII,
)
_MOST_TAGS = 2
# A tag may turn out to be the start of the next token's type, so all of that must have come.
_UNDECIDED = re.compile(r"(?:[\\_%&][\w\\%&#;]{0,200})?\Z", re.ASCII)


class Found(NamedTuple):
    start: int
    end: int
    original: Original
    part: str
    """The part of the original that the model asked for, or nothing."""
    suffix_at: int

    def is_undecided(self, text: str) -> bool:
        """Whether more text could still change what it means."""
        return _UNDECIDED.match(text, self.suffix_at + SUFFIX_LENGTH) is not None


def find_tokens(text: str, originals: Mapping[str, Original]) -> Iterator[tuple[int, int, Original]]:
    """Start, end and original. That of a part is its whole."""
    return ((found.start, found.end, found.original) for found in find(text, originals))


def find(
    text: str, originals: Mapping[str, Original], *, verbatim: bool = False, before: str = ""
) -> Iterator[Found]:
    """With `verbatim`, nothing around a token counts as part of it. `before` is the character before the text."""
    suffixes = list(_suffixes(text, originals, before))
    floor = 0
    for index, (at, original) in enumerate(suffixes):
        start = at if IS_WORD in original.traits else head_start(text, floor, at, original.type)
        end, part = at + SUFFIX_LENGTH, ""
        if not verbatim:
            if original.type == "SECRET":
                start, end = with_sigil(text, start, end, floor)
            else:
                ceiling = (
                    _plain_start(text, end, *suffixes[index + 1]) if index + 1 < len(suffixes) else len(text)
                )
                end, original, part = _with_tags(text, at, ceiling, original, originals)
        floor = end
        yield Found(start, end, original, part, at)


def _plain_start(text: str, floor: int, at: int, original: Original) -> int:
    head = f"{original.type}_"
    return at - len(head) if text[max(floor, at - len(head)) : at].upper() == head else at


def _suffixes(text: str, originals: Mapping[str, Original], before: str) -> Iterator[tuple[int, Original]]:
    for run in _RUN.finditer(text):
        word, start = run[0].lower(), run.start()
        at, last = 0, len(word) - SUFFIX_LENGTH
        while at <= last:
            suffix = word[at : at + SUFFIX_LENGTH]
            original = originals.get(suffix)
            if original is None and at == last and _TAG.match(text, run.end()):
                # A tool may have been given one spelling alone.
                original = _longest_held(suffix, _tags(text, run.end(), len(text))[0], originals)[0]
            if original is None or _is_inside_word(text, start + at, original, before):
                at += 1
            else:
                yield start + at, original
                at += SUFFIX_LENGTH


def _is_inside_word(text: str, at: int, original: Original, before: str) -> bool:
    """A made-up word could be the middle of a real one by chance."""
    if IS_WORD not in original.traits or not text[at].islower():
        return False
    previous = text[at - 1] if at else before
    return previous.isascii() and previous.isalpha()


def _tags(text: str, end: int, ceiling: int) -> tuple[list[str], int]:
    tags: list[str] = []
    while len(tags) < _MOST_TAGS and (tag := _TAG.match(text, end, ceiling)):
        name = (tag[1] or tag[2] or tag[3]).upper()
        tags.append(_OTHER_NAMES.get(name, name))
        end = tag.end()
    return tags, end


def _longest_held(
    suffix: str, tags: list[str], originals: Mapping[str, Original]
) -> tuple[Original | None, list[str]]:
    """The original of the suffix with as many tags as one is held for, and the other tags."""
    for count in range(len(tags), -1, -1):
        if original := originals.get("_".join([suffix, *tags[:count]])):
            return original, tags[count:]
    return None, tags


def _with_tags(
    text: str, at: int, ceiling: int, original: Original, originals: Mapping[str, Original]
) -> tuple[int, Original, str]:
    end = at + SUFFIX_LENGTH
    tags, tags_end = _tags(text, end, ceiling)
    if not tags:
        return end, original, ""
    held, others = _longest_held(text[at:end].lower(), tags, originals)
    return tags_end, held or original, next((tag for tag in others if tag in PART_NAMES), "")


def with_sigil(text: str, start: int, end: int, floor: int) -> Range:
    """Models take a secret's token for a variable's name, and write `$TOKEN` or `${TOKEN}`."""
    for opening, closing in (("$", ""), ("${", "}")):
        is_around = text.endswith(opening, floor, start) and text.startswith(closing, end)
        if is_around and not text.endswith(f"\\{opening}", floor, start):
            return start - len(opening), end + len(closing)
    return start, end


def with_lookalikes(text: str, start: int, end: int, type_: str, bounds: Range) -> Range:
    """A value's range with what would be read as part of its token, as the `_first` of `varga_first.pdf` would.

    The token then stands for that too, so that a round trip stays exact.
    """
    floor, ceiling = bounds
    if type_ != "SECRET":
        while tag := _TAG.match(text, end, ceiling):
            end = tag.end()
        return start, end
    while (wider := with_sigil(text, start, end, floor)) != (start, end) and wider[1] <= ceiling:
        start, end = wider
    return start, end
