"""Keeps false alarms out of an agent's own instructions and tools, where a token would change how it works.

The user's values stand in the same texts: a home path, the git user, the lines of AGENTS.md. So a hit is dropped
only where the instructions themselves show it to be a plain word.
"""

import re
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
_OWN_NAME = re.compile(r"[^\W\d]\w*")
_NO_GUESSERS = frozenset({"patterns", "rules", "terms"})
_REACH = 120
_SURE = 0.9


def without_false_alarms(agent: Agent, texts: Sequence[Text], found: Sequence[Hits]) -> list[Hits]:
    instructions = [text for text in texts if _is_instruction(text)]
    kept = []
    for text, hits in zip(texts, found, strict=True):
        # What was sent before stays as it was sent.
        if suspects := [hit for hit in hits if "memory" not in hit.providers]:
            false = {hit for hit in suspects if text.text[hit.start : hit.end] in agent.own_values}
            if _is_instruction(text):
                false.update(hit for hit in suspects if _is_false(agent, text, hit, instructions))
            hits = [_within_home(text.text, hit) for hit in hits if hit not in false]
        kept.append(hits)
    return kept


def _within_home(text: str, hit: Hit) -> Hit:
    """The tagger may take the next folder for part of the name, and the model would not see that it is one."""
    slash = text.find("/", hit.start + 1, hit.end)
    in_home = slash > 0 and hit.type == "PERSON" and text.endswith(("/home/", "/Users/"), 0, hit.start)
    return hit._replace(end=slash) if in_home and "memory" not in hit.providers else hit


def _is_instruction(text: Text) -> bool:
    role = text.message.role
    return role in _ROLES or (role == "user" and text.text.startswith(_REMINDER))


def _is_false(agent: Agent, text: Text, hit: Hit, instructions: Sequence[Text]) -> bool:
    value, before = text.text[hit.start : hit.end], text.text[max(0, hit.start - _REACH) : hit.start]
    is_echo = hit.providers == ("known",)  # it was found elsewhere, and here it is only the same letters
    is_guess = hit.type in GUESSED_TYPES and _NO_GUESSERS.isdisjoint(hit.providers)
    if not (is_echo or is_guess) or (_PATH_BEFORE.search(before) and value.lower() not in agent.name.lower()):
        return False
    if (words := _OWN_NAME.findall(value)) and all(
        word in agent.own_words or word in agent.local_tools for word in words
    ):
        return True
    if not value.isalpha():
        return False
    in_tool = text.message.role == "tool_definition"
    if value.islower():
        return in_tool or _is_a_word(value, [other for other in instructions if other is not text])
    # The start of a sentence explains the capital letter: "Omit to inherit", "Mark tasks as done".
    opens_sentence = _SENTENCE_START.search(before) is not None and text.text[hit.end : hit.end + 1] == " "
    is_word = _is_a_word(value.lower(), instructions)
    if in_tool:
        return opens_sentence and (is_word or (hit.score < _SURE and not is_echo))
    return opens_sentence and is_word and (is_echo or hit.score < _SURE)


def _is_a_word(word: str, instructions: Sequence[Text]) -> bool:
    return any(f" {word} " in text.text for text in instructions)
