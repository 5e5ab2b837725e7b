"""Values that a line break, or the next turn of a transcript, has cut in two."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from coatcheck.text.decoded import find_all
from coatcheck.text.excerpt import Excerpt
from coatcheck.text.ranges import Range
from coatcheck.text.speech import FILLERS, NUMBER_WORD, SPEAKER, is_a_role

# How much is read on either side of a cut: room for a label, and for the rest of the value.
_CONTEXT = 160

# The first pass. A line that goes on with a value opens with a digit, or with a word that is no plain one.
_LINE_BREAK = re.compile(
    r"""\n (?<![,;:{}\[\](>"'\n]\n) (?<!\D\)\n) [ \t]{0,40}+ (?:
        (?= [0-9][0-9A-Z]*+ (?![,;:|\t)]\S|\.\d) | [A-Z]{4}\ [0-9] )
      | (?= [\w+/.@-]*? (?: [0-9@] | [a-z][A-Z][a-z]?[A-Z] ) [\w+/.@-]*+ =?=? (?![^\s"'`,;)<\\]) )
      | (?<=[.@=-]\n) (?=[a-z]) | (?=[a-z]{1,30}+\.[a-z]{2,6}\b(?![(.])) )""",
    re.VERBOSE | re.ASCII,
)
# Mail and shells mark the line breaks that they put in.
_LINE_END = re.compile(r"(?<=\S\S)(?<!=)[=\\]?[ \r]{0,2}\Z")
_DIGIT_GROUPS = re.compile(r"(?:^|[\s:(])[+(]?[A-Z]{0,4}[0-9][0-9().-]{0,30}(?: [A-Z]{4})?(?<!\.)\Z")
_MORE_DIGIT_GROUPS = re.compile(
    r"(?![0-9]{1,2}[.)] |[0-9]{4}-[0-9]{2}-)(?:[A-Z]{4} )?[0-9][0-9A-Z-]{0,30}+(?: [0-9][0-9A-Z]{0,9}+){0,8}+"
    r"(?:[.,;?!)]?(?:[\r\n]|\Z)|[.,;?!)] |[ ](?:[a-z(]|I\b|BIC))"
    r"|(?<=[0-9]{4} [0-9]{4}\n)[0-9]{4} "
)
_WORD = re.compile(r"[^\W\d_]{2}")
_HALF_AN_ADDRESS = re.compile(r"\w@[\w-]{0,63}\.?\Z")
_HALF_A_KEY = re.compile(r"[a-z][A-Z0-9][\w+/.-]{0,6}\Z|[0-9A-Z]{2}[\w+/.-]{0,12}(?<![.])\Z", re.ASCII)
_RANDOM_START = re.compile(r"[\w+/.-]{0,12}?(?:[0-9][A-Za-z]|[A-Za-z][0-9]|[a-z][A-Z][a-z]?[A-Z])", re.ASCII)
_SHORTEST_HALF_KEY = 8

_NUMBER = rf"(?:[0-9]|{NUMBER_WORD})"
_MAY_BE_A_TURN = re.compile(r"\n(?<=[0-9a-z.,…\r-]\n)(?=[^\n:\]]{1,40}+[:\]][ 0-9*:])")
_NEXT_TURN = re.compile(
    rf"""(?: \n [^\n]{{1,40}}? [:\]] [^\d\n]{{1,40}} (?=\n) )??  # "go on", from the other side
    \n {SPEAKER} {FILLERS} (?={_NUMBER})""",
    re.VERBOSE | re.IGNORECASE,
)
_TURN_START = re.compile(SPEAKER, re.VERBOSE)
_ENDS_IN_A_NUMBER = re.compile(rf"(?:[0-9]|\b{NUMBER_WORD})(?P<pause>[ .,…\r-]{{0,4}})\Z", re.IGNORECASE)
_LONGEST_NUMBER_WORD = 14


class _Cut(NamedTuple):
    start: int
    end: int
    glue: str


class Rejoined(Excerpt):
    """The text around some cuts, with each cut closed."""

    __slots__ = ()

    def source_ranges(self, start: int, end: int) -> list[Range]:
        """Nothing for a range that crosses no cut: the text as it stands is a better judge of that."""
        ranges = super().source_ranges(start, end)
        return ranges if len(ranges) > 1 else []


def rejoined(text: str) -> Iterator[Rejoined]:
    """Whether a line break lies in a value or between two cannot be seen here, so these are second readings."""
    group: list[_Cut] = []
    for cut in sorted([*_wrapped_lines(text), *_split_turns(text)]):
        if group and cut.start < group[-1].end:
            continue
        if group and cut.start - group[-1].end > _CONTEXT:
            yield _close(text, group)
            group = []
        group.append(cut)
    if group:
        yield _close(text, group)


def _close(text: str, cuts: list[_Cut]) -> Rejoined:
    starts = [max(0, cuts[0].start - _CONTEXT), *(cut.end for cut in cuts)]
    ends = [*(cut.start for cut in cuts), min(len(text), cuts[-1].end + _CONTEXT)]
    return Rejoined(text, list(zip(starts, ends, strict=True)), [*(cut.glue for cut in cuts), ""])


def _wrapped_lines(text: str) -> Iterator[_Cut]:
    for line_break in find_all(_LINE_BREAK, text):
        start, end = line_break.span()
        line_end = _LINE_END.search(text, max(0, start - 3), start)
        if not line_end:
            continue
        start = line_end.start()
        before = text[max(0, start - _CONTEXT) : start]
        last_word = before[max(before.rfind(" "), before.rfind("\n")) + 1 :]
        if _goes_on_unspaced(last_word, text, end):
            yield _Cut(start, end, "")
        # Far from any word, numbers on two lines are a column.
        elif (
            _MORE_DIGIT_GROUPS.match(text, end)
            and _DIGIT_GROUPS.search(before, max(0, len(before) - len(last_word) - 6))
            and _WORD.search(before)
        ):
            is_long_run = last_word[-5:].isdigit() and len(last_word) > 5
            yield _Cut(start, end, "" if last_word.endswith("-") or is_long_run else " ")


def _goes_on_unspaced(last_word: str, text: str, position: int) -> bool:
    """Whether it is half an e-mail address, or half a key with more of the same on the next line."""
    if last_word.endswith("-----"):  # the armour of a key
        return False
    if "@" in last_word:
        return _HALF_AN_ADDRESS.search(last_word) is not None
    if len(last_word) < _SHORTEST_HALF_KEY or "," in last_word or not _RANDOM_START.match(text, position):
        return False
    return _HALF_A_KEY.search(last_word[-14:]) is not None


def _split_turns(text: str) -> Iterator[_Cut]:
    for line_break in find_all(_MAY_BE_A_TURN, text):
        position = line_break.start()
        # The fields of a form look like turns, but no field comes again so soon.
        own = _TURN_START.match(text, text.rfind("\n", 0, position) + 1)
        if not own or text.find(own["speaker"], position, position + _CONTEXT) < 0:
            continue
        turn = _NEXT_TURN.match(text, position)
        if not turn or turn["speaker"] != own["speaker"]:
            continue
        number = _ENDS_IN_A_NUMBER.search(text, max(0, position - _LONGEST_NUMBER_WORD), position)
        other_spoke = text.count("\n", position, turn.end()) > 1
        if number and (other_spoke or is_a_role(own["speaker"])):
            yield _Cut(number.start("pause"), turn.end(), " ")
