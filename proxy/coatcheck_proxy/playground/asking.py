"""Which tools a prompt asks for. The scripted model has no better way to tell."""

import re
from collections.abc import Mapping, Sequence

# In `her refund` the word is a thing, and in `the refund tool` it is not.
_DETERMINER = re.compile(r"\b(?:an?|the|this|that|no|my|your|his|her|our|their|\w+['’]s)\s+\Z", re.IGNORECASE)
_NEGATION = re.compile(
    r"(?:\bnot|n['’]t|\bnever|\bwithout)\s+(?:(?:use|using|call|calling|the)\s+)*\Z", re.IGNORECASE
)
_TOOL = re.compile(r"\W+tool\b", re.IGNORECASE)
_LOOK_BACK = 40


def asked_for(prompt: str, words: Mapping[str, Sequence[str]]) -> list[str]:
    """In the prompt's order. A tool is asked for by its name or by one of its `words`, which are patterns.

    One that is only spoken of, as in `about her refund`, counts if no other is asked for.
    """
    asked, spoken_of = [], []
    for tool, patterns in words.items():
        pattern = "|".join([re.escape(tool), *patterns])
        for found in re.finditer(rf"(?<![\w@.-])(?:{pattern})(?![\w@-])", prompt, re.IGNORECASE):
            before = prompt[max(0, found.start() - _LOOK_BACK) : found.start()]
            if _NEGATION.search(before):
                continue
            if _DETERMINER.search(before) and not _TOOL.match(prompt, found.end()):
                spoken_of.append((found.start(), tool))
            else:
                asked.append((found.start(), tool))
    return list(dict.fromkeys(tool for _, tool in sorted(asked or spoken_of)))
