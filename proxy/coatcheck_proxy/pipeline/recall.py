"""Tokens whose originals a request does not carry: in tools' results, and in history that the provider keeps."""

from collections.abc import Collection, Sequence
from functools import partial

from coatcheck.tokenizer import Tokenizer
from coatcheck.tokens.finding import find_tokens
from coatcheck.tokens.shape import Original, by_suffix, may_hold_tokens, type_of
from coatcheck.tools import needs_original
from coatcheck_proxy.codec import Json
from coatcheck_proxy.pipeline.lanes import bulk_of
from coatcheck_proxy.pipeline.profile import Context
from coatcheck_proxy.vault.history import History, KeptResult, conversation_expired
from coatcheck_proxy.wire.base import StoredHistory, Wire
from coatcheck_proxy.wire.parts import RequestParts, Text
from coatcheck_proxy.wire.sealed import SEALED_KEYS


class Recall:
    """Fetches those originals from the vault, keeps this turn's for the next, and tells when some were lost."""

    def __init__(self, context: Context, tokenizer: Tokenizer, wire: Wire | None = None) -> None:
        self._conversation = ""
        """Its name, for the turns that will refer to this one."""
        self._context = context
        self._tokenizer = tokenizer
        self._wire = wire
        self._history = context.history()
        self._stored: StoredHistory | None = None
        self._unbacked: list[Text] = []
        """Results of tools that the proxy runs, of which the vault has no record."""
        self._lost: set[str] = set()
        self._in_request: set[str] | None = None
        """Set if every other unknown token means that values were lost."""
        self._files: list[str] = []
        """What a coding agent's tools have shown the model."""
        self._has_sealed_message = False

    async def stored_history(self, body: Json) -> str | None:
        """Returns the name of the conversation that the request goes on with, if it refers to one."""
        self._stored = self._wire.stored_history(body) if self._wire else None
        if self._stored is None:
            return None
        name, originals = await self._history.recall(self._stored)
        self._tokenizer.adopt(originals)
        return name

    async def results(self, parts: RequestParts) -> dict[str, str]:
        """Returns, by call id, the conversation in which each result was tokenized."""
        if not (executors := self._context.profile.tools.executors):
            return {}
        run = partial(self._context.services.lanes.run, bulk=bulk_of(parts.texts))
        words = self._context.profile.privacy.names != "tokens" or self._tokenizer.style.pronounceable
        by_call = await run(partial(_results_with_tokens, parts.texts, may_be_words=words))
        kept = await self._history.recall_results(list(by_call))
        await run(partial(self._adopt, by_call, kept))
        for call, texts in by_call.items():
            # With history at the provider, the request does not say which tool was called.
            if call not in kept and (call not in parts.called or parts.called[call] in executors):
                self._unbacked += texts
        return {call: result.conversation for call, result in kept.items() if result.conversation}

    def _adopt(self, by_call: dict[str, list[Text]], kept: dict[str, KeptResult]) -> None:
        """Takes only the values whose tokens stand in the result: a call id alone gets nothing."""
        for call, result in kept.items():
            held = by_suffix(result.originals)
            found = {original for text in by_call[call] for _, _, original in find_tokens(text.text, held)}
            self._tokenizer.adopt(found, earlier=False)

    def note_sent(self, texts: Sequence[Text], conversation: str) -> None:
        self._conversation = conversation
        foreign = self._tokenizer.foreign_tokens
        self._lost = {token for text in self._unbacked for token in foreign(text.text)}
        self._unbacked = []
        if agent := self._context.profile.tools.agent:
            self._has_sealed_message = bool(agent.sealing_tools) and any(
                text.context in SEALED_KEYS for text in texts
            )
            self._files = [t.text for t in texts if t.message.role == "tool" and not t.message.by_model]
        if self._history.is_open_ended:
            self._in_request = {token for text in texts for token in foreign(text.text)}

    @property
    def is_watchful(self) -> bool:
        """Whether a token in the reply can show that values were lost, so that none may be shown unchecked."""
        return bool(self._lost) or self._in_request is not None

    def check(self, unknown: Collection[str]) -> None:
        """Takes tokens of the reply whose originals are not held."""
        if any(
            t in self._lost or (self._in_request is not None and t not in self._in_request) for t in unknown
        ):
            raise conversation_expired()

    def require_held(self, tool: str, arguments: str) -> None:
        """For a tool that must not get a token. A word of that shape may go back to a file that it came from."""
        for token in set(self._tokenizer.foreign_tokens(arguments)):
            if not any(token in text for text in self._files):
                raise needs_original(
                    f"Tool {tool} would get a token for {type_of(token)} that stands for nothing in this request. "
                    "The model may have made it up: ask it to read the value again."
                )

    async def save_conversation(self) -> None:
        """Before the model is called: the provider adds a turn whether or not its reply gets through."""
        if self._has_sealed_message:
            self._tokenizer.adopt(await self._handed_over(self._context.history()), earlier=False)
        if self._stored and self._stored.conversation and self._stored.store:
            await self._history.save_turn(self._stored.conversation, self._originals())

    async def hand_over(self) -> None:
        """Keeps the originals for an agent that gets an encrypted message, in which no token can be restored."""
        if originals := self._originals():
            history = self._context.history()
            await self._handed_over(history)  # so that only new ones are added
            await history.save_turn(f"agents:{self._conversation}", originals)

    async def _handed_over(self, history: History) -> list[Original]:
        _, originals = await history.recall(StoredHistory(None, f"agents:{self._conversation}", store=True))
        return originals

    async def save_reply(self, reply: Json) -> None:
        if self._wire and self._stored and (names := self._wire.stored_reply(reply)):
            await self._history.save_reply(
                names, self._conversation, self._originals(), whole=self._stored.store
            )

    def _originals(self) -> list[Original]:
        return list(self._tokenizer.originals().values())


def _results_with_tokens(texts: Sequence[Text], *, may_be_words: bool) -> dict[str, list[Text]]:
    """A token that is a made-up word cannot be told by its shape."""
    by_call: dict[str, list[Text]] = {}
    for text in texts:
        if text.message.answers and (may_be_words or may_hold_tokens(text.text)):
            by_call.setdefault(text.message.answers, []).append(text)
    return by_call
