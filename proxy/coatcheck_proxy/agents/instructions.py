"""Keeps false alarms out of an agent's own instructions and tools, where a token would change how it works.

The user's values stand in the same texts: a home path, the git user, the lines of AGENTS.md. So a hit is dropped
only where the instructions themselves show it to be a plain word.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence

from coatcheck.detection.hits import Hit
from coatcheck.entities import GUESSED_TYPES
from coatcheck.tokenizer import Hits
from coatcheck_proxy.agents.known import Agent
from coatcheck_proxy.wire.parts import Text

_ROLES = ("system", "developer", "tool_definition")
# Claude Code puts instructions into the user's messages too.
_REMINDER = "<system-reminder>"
_SENTENCE_START = re.compile(r"""(?:\A|[.!?:] +|(?:\n|\\n)[-*#\d.) ]*|["(])\Z""")
_PATH_BEFORE = re.compile(r"(?:/|\\\\|:\\|\\[A-Z])[^\s\"]*\Z")
_HOME_BEFORE = re.compile(r"/(?:home|Users)/(?P<name>[^/\s]+/)?\Z")
_LOWER_WORDS = re.compile(r"[a-z]+(?:[ _-][a-z]+)*")
_OWN_NAME = re.compile(r"[^\W\d]\w*")
_NO_GUESSERS = frozenset({"patterns", "rules", "terms", "known"})
_REACH = 120
_SURE = 0.9
_LONG_LIST = 30


def without_false_alarms(agent: Agent, texts: Sequence[Text], found: Sequence[Hits]) -> list[Hits]:
    instructions = [text for text in texts if _is_instruction(text)]

    def mended(text: Text, hit: Hit, catalogues: list[range]) -> Hit | None:
        # What was sent before stays as it was sent.
        if "memory" in hit.providers:
            return hit
        if text.text[hit.start : hit.end] in agent.own_values:
            return None
        if _is_instruction(text) and _is_false(agent, text, hit, instructions):
            return None
        if (_is_guess(hit) or _is_echo(hit)) and any(hit.start in line for line in catalogues):
            return None
        return _within_home(text.text, hit) if _is_guess(hit) else hit

    results: list[Hits] = []
    for text, hits in zip(texts, found, strict=True):
        catalogues = _catalogues(text.text, hits) if hits and _is_shipped(agent, text) else []
        results.append([kept for hit in hits if (kept := mended(text, hit, catalogues))])
    return results


def _is_shipped(agent: Agent, text: Text) -> bool:
    return text.message.role in _ROLES and text.text.startswith(agent.own_prompt)


def _catalogues(text: str, hits: Hits) -> list[range]:
    """Long lists in which few items look like people. They are of things with names, such as fonts."""
    starts, lists = [hit.start for hit in hits], []
    for line in re.finditer(".+", text):
        items = line[0].count(", ")
        names = bisect_left(starts, line.end()) - bisect_left(starts, line.start())
        if items >= _LONG_LIST and 3 * names < items:
            lists.append(range(*line.span()))
    return lists


def _is_echo(hit: Hit) -> bool:
    """It was found elsewhere, and here it is only the same letters."""
    return hit.providers == ("known",)


def _is_guess(hit: Hit) -> bool:
    return hit.type in GUESSED_TYPES and _NO_GUESSERS.isdisjoint(hit.providers)


def _within_home(text: str, hit: Hit) -> Hit | None:
    """The tagger runs on from the name in a home's path into the next folder, which is mostly the project's."""
    home = _HOME_BEFORE.search(text, max(0, hit.start - _REACH), hit.start)
    if not home:
        return hit
    if home["name"]:
        folder = text[hit.start : hit.end]
        return None if folder.isalpha() and folder.islower() else hit
    slash = text.find("/", hit.start + 1, hit.end)
    return hit._replace(end=slash) if slash > 0 else hit


def _is_instruction(text: Text) -> bool:
    role = text.message.role
    return role in _ROLES or (role == "user" and text.text.startswith(_REMINDER))


def _is_false(agent: Agent, text: Text, hit: Hit, instructions: Sequence[Text]) -> bool:
    value, before = text.text[hit.start : hit.end], text.text[max(0, hit.start - _REACH) : hit.start]
    is_echo = _is_echo(hit)
    if not (is_echo or _is_guess(hit)):
        return False
    # A word in a path may be the user's name, but for the agent's own in `~/.claude`.
    if _PATH_BEFORE.search(before):
        return before.endswith(".") and value.capitalize() in agent.own_words
    if (words := _OWN_NAME.findall(value)) and all(
        word in agent.own_words or word in agent.local_tools for word in words
    ):
        return True
    in_tool = text.message.role == "tool_definition"
    if _LOWER_WORDS.fullmatch(value):
        others = [other for other in instructions if other is not text]
        words = re.split("[ _-]", value)
        return (in_tool and value.isalpha()) or all(_is_a_word(word, others) for word in words)
    if not value.isalpha():
        return False
    # The start of a sentence explains the capital letter: "Omit to inherit", "Mark tasks as done".
    opens_sentence = _SENTENCE_START.search(before) is not None and text.text[hit.end : hit.end + 1] == " "
    is_word = _is_a_word(value.lower(), instructions)
    if in_tool or _is_shipped(agent, text):
        return opens_sentence and (is_word or (hit.score < _SURE and not is_echo))
    return opens_sentence and is_word and (is_echo or hit.score < _SURE)


def _is_a_word(word: str, instructions: Sequence[Text]) -> bool:
    return any(f" {word} " in text.text for text in instructions)
