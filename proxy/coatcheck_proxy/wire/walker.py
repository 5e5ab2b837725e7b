"""Walks a body by a table of rules, and collects its parts. A field without a rule is scanned."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

from coatcheck.errors import LimitError
from coatcheck_proxy.codec import Json
from coatcheck_proxy.wire.parts import Call, Message, ReplyParts, RequestParts, Text
from coatcheck_proxy.wire.sealed import sealed_places

Rule = Callable[[Any, Any, Any], object]
"""Takes the walker, a dict or list, and a key into it."""

# Servers add fields such as `prompt_logprobs`, `token_ids` and `__verbose`, which spell out the text again.
_SIDE = re.compile(
    r"(?:^|_)(?:(?:log)?probs?|probabilities|verbose|debug|token_ids|raw_output|prompt_text)(?:_|$)"
    r"|(?:^|_)tokens?$"
)


class Walker(ABC):
    def __init__(self, texts: list[Text], role: str) -> None:
        self._texts = texts
        self.call: Call | None = None
        self.begin(role)

    def begin(self, role: str, *, by_model: bool = False, answers: str | None = None) -> None:
        """The texts that follow are one message."""
        self.message = Message(role, by_model or role == "assistant", answers)

    def add(self, holder: Any, key: Any) -> Text:
        text = Text.at(holder, key, self.message)
        text.call = self.call
        self._texts.append(text)
        return text

    def walk(self, body: Json, rules: Mapping[str, Rule]) -> None:
        for key, value in body.items():
            if value is None:
                continue
            if rule := rules.get(key):
                rule(self, body, key)
            else:
                self.unknown(body, key)

    @abstractmethod
    def unknown(self, holder: Any, key: Any) -> None:
        """A field that no table lists."""

    def label(self, name: str) -> None:  # noqa: B027 - a reply's names are not scanned
        """A name that cannot hold a token."""

    def _add_unknown(self, holder: Any, key: Any) -> None:
        text = self.add(holder, key)
        text.context = key if isinstance(key, str) else ""
        text.exempts = sealed_places(text)


class RequestWalker(Walker):
    def __init__(self, most_texts: int) -> None:
        self.parts = RequestParts()
        self._most_texts = most_texts
        super().__init__(self.parts.texts, "")

    def add(self, holder: Any, key: Any) -> Text:
        if len(self._texts) >= self._most_texts:
            raise LimitError(f"More than {self._most_texts:,} separate texts; see `limits.texts`.")
        return super().add(holder, key)

    def unknown(self, holder: Any, key: Any) -> None:
        if isinstance(key, str) and not (key.isascii() and key.replace("_", "").isalpha()):
            self.label(key)
        if holder[key] and holder[key] is not True:
            self._add_unknown(holder, key)

    def label(self, name: str) -> None:
        self.parts.labels.append(name)


class ReplyWalker(Walker):
    def __init__(self, role: str = "assistant", call: Call | None = None) -> None:
        self.parts = ReplyParts()
        super().__init__(self.parts.texts, role)
        self.call = call

    def unknown(self, holder: Any, key: Any) -> None:
        value = holder[key]
        if not isinstance(value, str | dict | list):
            return
        if isinstance(key, str) and _SIDE.search(key):
            self.parts.sides.append((holder, key))
        elif value:
            self._add_unknown(holder, key)
