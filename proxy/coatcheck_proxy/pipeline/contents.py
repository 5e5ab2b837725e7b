"""What analyzers and inspectors are shown of a body's texts."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import groupby

from coatcheck.inspection.base import Content, Direction
from coatcheck.spans import Passage, Result, Schema
from coatcheck.text.json_leaves import leaves
from coatcheck.tokenizer import Hits
from coatcheck_proxy.pipeline.lanes import bulk_of
from coatcheck_proxy.pipeline.profile import Context
from coatcheck_proxy.wire.parts import Text

_BARE_ANSWER = re.compile(r"(?=.*\d).{3,48}")
_QUESTION_END = re.compile(r"(?:,? please)?(?: \([^()]*\))?\W*\Z", re.IGNORECASE)


def passages_of(texts: Iterable[Text]) -> list[Passage]:
    """A bare `88231907` gets the question before it as its key: "And your account number?"."""
    passages, asked = [], ""
    for text in texts:
        key = text.context
        if asked and not key and text.message.role == "user" and _BARE_ANSWER.fullmatch(text.text):
            key = asked[: match.start()] if (match := _QUESTION_END.search(asked)) else asked
        if not (text.context or text.tree):
            asked = text.text[-100:].replace("*", "") if text.message.role == "assistant" else ""
        kind = Schema if text.is_schema else Result if text.message.role == "tool" else Passage
        passages.append(kind(text.text, key))
    return passages


def usable_hits(texts: Sequence[Text], found: Sequence[Hits]) -> list[Hits]:
    """Leaves out the places that the provider needs as they are."""
    return [
        [hit for hit in hits if not text.exempts(hit)] if text.exempts else hits
        for text, hits in zip(texts, found, strict=True)
    ]


async def inspect(context: Context, texts: Sequence[Text], direction: Direction) -> None:
    decode = partial(_contents_of, texts, context.profile.limits.nesting)
    contents = await context.services.lanes.run(decode, bulk_of(texts), admitted=direction == "output")
    await context.profile.inspection.check(
        contents, direction, caller=context.caller.id, observer=context.record
    )


def _contents_of(texts: Iterable[Text], nesting: int) -> list[Content]:
    """One per message, so that a phrase cannot hide between two parts. JSON is decoded."""
    contents = (
        Content(
            message.role, "\n".join([leaf.text for text in group for leaf in leaves(text.text, "", nesting)])
        )
        for message, group in groupby(texts, lambda text: text.message)
        if message.role
    )
    return [content for content in dict.fromkeys(contents) if content.text]
