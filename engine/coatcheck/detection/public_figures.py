"""Tells a question about a widely known person from a mention of somebody who shares the name.

A name is public only if it is on the list, the text around it asks what a reference work would tell,
and nothing there points at a private person. In a language that `figure_cues` lacks, no name is public.
"""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from coatcheck.detection import figure_cues
from coatcheck.spans import Passage, Result, Span

PUBLIC_FIGURE = "public_figure"
"""Among the providers of a span or hit, it says that the name may pass."""

_LIST = Path(__file__).with_suffix(".txt")
_NEAR = 200
"""So many characters on either side of a name are its context."""
_LONGEST_NAME = 60
_WORD = re.compile(r"[^\W_]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_PROSE_KEYS = frozenset({"", "content", "input", "prompt", "q", "query", "question", "text", "topic"})
_RESULT_KEYS = _PROSE_KEYS | {"description", "extract", "output", "result", "snippet", "summary", "title"}
# The tagger may stop short of "the Great" or "of Arc", so a listed name may reach past a span's edges.
_WORDS_BEFORE, _WORDS_AFTER = 2, 4


def mark_public_figures(passage: Passage, spans: Sequence[Span]) -> list[Span]:
    """The same spans, with `PUBLIC_FIGURE` added to the providers of those that may pass.

    `passage` is decoded text, and `spans` are all that were found in it, in order. A result asks nothing,
    so its marks count only for names that have passed before.
    """
    is_result = isinstance(passage, Result)
    if not spans or passage.is_key or passage.key not in (_RESULT_KEYS if is_result else _PROSE_KEYS):
        return list(spans)
    text = passage.text
    public = {
        span
        for span in spans
        if span.type == "PERSON"
        and _is_listed(text, span)
        and (is_result or _is_asked_about(text, span))
        and not _seems_private(text, span)
    }
    if not public:
        return list(spans)

    # After "Abraham Lincoln", "Lincoln" alone is the same person.
    parts = {word for span in public for word in _words(text[span.start : span.end])}
    for span in spans:
        name = " ".join(_words(text[span.start : span.end]))
        if span.type == "PERSON" and name in parts and not _seems_private(text, span):
            public.add(span)

    others = [span for span in spans if span not in public]
    return [
        span._replace(providers=(*span.providers, PUBLIC_FIGURE))
        if span in public and not _is_near(span, others)
        else span
        for span in spans
    ]


def _is_listed(text: str, span: Span) -> bool:
    name = _words(text[span.start : span.end])
    while len(name) > 1 and name[0] in figure_cues.TITLES and " ".join(name) not in _names():
        del name[0]
    before = _words(text[max(0, span.start - _LONGEST_NAME) : span.start])[-_WORDS_BEFORE:]
    after = _words(text[span.end : span.end + _LONGEST_NAME])[:_WORDS_AFTER]
    return any(
        " ".join(before[first:] + name + after[:last]) in _names()
        for first in range(len(before) + 1)
        for last in range(len(after) + 1)
    )


def _is_asked_about(text: str, span: Span) -> bool:
    before, after = _context(text, span)
    around = f"{before} {after}"
    return bool(figure_cues.ASKS.search(around)) and bool(
        figure_cues.KNOWLEDGE.search(around)
        or figure_cues.ABOUT.search(before)
        or figure_cues.DEEDS.search(around)
        or _plain(text[span.start : span.end]) in _one_word_characters()
    )


def _seems_private(text: str, span: Span) -> bool:
    before, after = _context(text, span)
    return bool(
        figure_cues.PRIVATE_BEFORE.search(before)
        or figure_cues.PRIVATE_AFTER.match(after)
        or figure_cues.PRIVATE_NEAR.search(f"{before} {after}")
        or (figure_cues.CELL_OPENS.search(before) and figure_cues.CELL_CLOSES.match(after))
    )


def _context(text: str, span: Span) -> tuple[str, str]:
    return _plain(text[max(0, span.start - _NEAR) : span.start]), _plain(text[span.end : span.end + _NEAR])


def _is_near(span: Span, others: Sequence[Span]) -> bool:
    index = bisect_left(others, span.start - _NEAR, key=lambda other: other.end)
    return index < len(others) and others[index].start <= span.end + _NEAR


def _plain(text: str) -> str:
    """In lower case, without accents."""
    return _ACCENT.sub("", unicodedata.normalize("NFKD", text.lower())).replace("’", "'")


def _words(text: str) -> list[str]:
    return _WORD.findall(_plain(text))


@cache
def _names() -> frozenset[str]:
    names = set()
    for line in _LIST.read_text("utf-8").splitlines():
        if not line.startswith("#"):
            names.add(" ".join(_words(line)))
            # "Elizabeth II of the United Kingdom" is also "Elizabeth II", but "Joan of Arc" is not "Joan".
            short = _words(re.split(", | of ", line)[0])
            if len(short) > 1:
                names.add(" ".join(short))
    return frozenset(names)


@cache
def _one_word_characters() -> frozenset[str]:
    """Any question may be asked about a story, and hardly anybody is called Hamlet or Gandalf."""
    part = _LIST.read_text("utf-8").partition("# Characters.\n")[2].partition("#")[0]
    return frozenset(_plain(name) for name in part.splitlines() if " " not in name)
