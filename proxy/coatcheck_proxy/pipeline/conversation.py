"""Which conversation a request belongs to, and so within what a value keeps its token."""

import hashlib
import secrets
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Literal

from coatcheck.tokenizer import Hits
from coatcheck_proxy.wire.parts import Text

TokenScope = Literal["conversation", "request", "caller"]

_PREAMBLE = ("", "tool_definition", "system", "developer")


class Conversation:
    """Unless its name is given, it is named by its messages up to the first that holds a value.

    Values that stand before that message, as in a system prompt, need their tokens before there is a name.
    They take them from the `opening`: all that stands up to the first user's message.
    """

    def __init__(
        self, token_scope: TokenScope, given: str | None = None, *, scope: str | None = None
    ) -> None:
        self.given = given
        # Until a message holds a value, nothing ties two requests together.
        self._unnamed = secrets.token_hex(16)
        self.name = self.opening = given or self._unnamed
        self._fixed_scope = scope or {"caller": "caller", "request": self._unnamed}.get(token_scope)
        self._named_from = 0
        self.result_names: Mapping[str, str] = {}
        """For tools' results that the proxy tokenized, by call id: the conversation that it did so in."""

    @property
    def scope(self) -> str:
        """For values that are yet to come, from a tool or from a turn that refers to this one."""
        return self._fixed_scope or self.name

    @property
    def lasting_name(self) -> str:
        """A name that its next turn will know it by."""
        return self.opening if self.name == self._unnamed else self.name

    def scope_of(self, index: int, text: Text) -> str:
        return self._fixed_scope or (
            self.name if index >= self._named_from and text.message.role else self.opening
        )

    def settle(self, texts: Sequence[Text], found: Sequence[Hits]) -> None:
        if self.given:
            return
        opening, said = hashlib.sha256(), hashlib.sha256()
        opened = False
        self.name, self._named_from = self._unnamed, len(texts)
        for message, group in groupby(range(len(texts)), lambda index: texts[index].message):
            indexes = list(group)
            # A cache marker moves from one turn to the next, so JSON counts only if it holds a value.
            words = "".join([texts[i].text for i in indexes if found[i] or not texts[i].tree])
            if not opened and message.role in ("system", "developer"):
                opening.update(words.encode(errors="surrogatepass"))
            if message.role in _PREAMBLE:
                continue
            said.update((f"\0{words}" if opened else words).encode(errors="surrogatepass"))
            if not opened:
                opening.update(said.digest())
            # What the model wrote can only repeat values that came before.
            holds_value = any(not hit.written for i in indexes for hit in found[i])
            name = self.result_names.get(message.answers or "")
            if name or holds_value:
                self.name, self._named_from = name or f"opening:{said.hexdigest()}", indexes[0]
                if not opened:
                    self.opening = self.name
                    return
                break
            opened = True
        self.opening = f"opening:{opening.hexdigest()}"
