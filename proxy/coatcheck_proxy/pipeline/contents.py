"""What analyzers and inspectors are shown of a body's texts."""

import re
from collections.abc import Iterable
from itertools import groupby

from coatcheck.inspection.base import Content
from coatcheck.spans import Passage, Schema
from coatcheck.text.json_leaves import leaves
from coatcheck_proxy.wire.parts import Text

_BARE_ANSWER = re.compile(r"(?=.*\d).{3,48}")
_QUESTION_END = re.compile(r"(?:,? please)?(?: \([^()]*\))?\W*\Z", re.IGNORECASE)


def passages_of(texts: Iterable[Text]) -> list[Passage]:
    """A bare `88231907` gets the question before it as its key: "And your account number?"."""
    passages, asked = [], ""
    for text in texts:
        key = text.context
        if asked and not key and text.role == "user" and _BARE_ANSWER.fullmatch(text.text):
            key = asked[: match.start()] if (match := _QUESTION_END.search(asked)) else asked
        if not (text.context or text.tree):
            asked = text.text[-100:].replace("*", "") if text.role == "assistant" else ""
        passages.append(Schema(text.text, key) if text.tree else Passage(text.text, key))
    return passages


def contents_of(texts: Iterable[Text], nesting: int) -> list[Content]:
    """One per message, so that a phrase cannot hide between two parts. JSON is decoded."""
    contents = (
        Content(role, "\n".join([leaf.text for text in group for leaf in leaves(text.text, "", nesting)]))
        for (_, role), group in groupby(texts, lambda text: (text.message, text.role))
        if role
    )
    return [content for content in dict.fromkeys(contents) if content.text]
