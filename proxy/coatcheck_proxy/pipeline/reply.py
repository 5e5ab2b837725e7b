"""The way out: authorize tool calls, apply the output action, inspect, restore."""

import secrets
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import NamedTuple

from coatcheck import Caller, Passage, Session
from coatcheck.disclosure import disclose, tokens_in
from coatcheck.events import Crossing, UnresolvedTokens, notify
from coatcheck.session import count_types
from coatcheck.text.edits import Edit, apply_edits, offset_map
from coatcheck.tokens.restorer import Restorable, Restorer
from coatcheck.tokens.shape import Original, Permit, by_suffix, find_tokens
from coatcheck.tools import UNKNOWN_TOOL
from coatcheck_proxy.codec import Json
from coatcheck_proxy.errors import as_reply_errors, reply_too_large
from coatcheck_proxy.pipeline.contents import contents_of
from coatcheck_proxy.runtime import Runtime
from coatcheck_proxy.vault import VaultUnavailableError, grants
from coatcheck_proxy.vault.history import History, conversation_expired
from coatcheck_proxy.wire.base import Kept, Wire
from coatcheck_proxy.wire.parts import Call, Parts, Text


class Offer(NamedTuple):
    """A tool that this request offered."""

    schema: object = None
    own: frozenset[str] = frozenset()
    """Tokens that were put into its own definition."""


class Outbound:
    def __init__(
        self, runtime: Runtime, caller: Caller, session: Session, scope: str, offers: dict[str, Offer]
    ) -> None:
        self.runtime = runtime
        self._caller = caller
        self._session = session
        self._scope = scope
        self._offers = offers
        self._history: tuple[History, Kept, Wire] | None = None
        self._restored: set[Original] = set()
        self._disclosed: set[Original] = set()
        self._shown: set[str] = set()
        self._unresolved: set[str] = set()
        self.typed: set[str] | None = None
        """Set if any unknown token but these, which the request itself held, means that history was lost."""

    def keep_in(self, history: History, kept: Kept, wire: Wire, sent: Iterable[str]) -> None:
        self._history = history, kept, wire
        if kept.open_ended:
            self.typed = {token for text in sent for token in self._session.foreign_tokens(text)}

    @cached_property
    def restorable(self) -> Restorable:
        return Restorable(self._session.originals(self.runtime.output.restores))

    def upstream_error(self, error: object) -> object:
        """Groq's errors quote what the model wrote, which nobody has judged."""
        if self.runtime.buffers and isinstance(error, dict):
            error.pop("failed_generation", None)
        return error

    def authorize(self, calls: Sequence[Call]) -> None:
        names = [call.name for call in calls]
        self.runtime.policy.gate.authorize(
            self._caller, names, known=self._offers, observer=self._session.observer
        )

    async def settle(self, parts: Parts, reply: Json | None) -> None:
        """Rewrites the parts in place. If it raises, none of them may be sent."""
        runtime = self.runtime
        self.authorize(parts.calls)
        written = {text.text for text in parts.texts if text.role}
        size = sum(map(len, written))
        if size > runtime.settings.limits.characters:
            raise reply_too_large("limits.characters")
        # Before the output action, which makes tokens of its own.
        for text in written:
            self._note_unknown(text)
        with as_reply_errors():
            if runtime.output.action != "allow":
                await self._act(parts)
            if runtime.inspection.output:
                contents = contents_of(parts.texts, runtime.settings.limits.nesting)
                observer = self._session.observer
                await runtime.inspection.check(contents, "output", caller=self._caller.id, observer=observer)
            granted = await runtime.lanes.run(partial(self._restore_all, parts), 0, size)
        for call, grant in granted:
            await self._issue(call, grant)
        if self._history and reply and isinstance(reply.get("id"), str):
            history, kept, wire = self._history
            if kept.store:
                await history.keep(kept, reply["id"], wire.item_ids(reply), self._scope, self._session)
        await runtime.lanes.run(self.report, 0, size)

    def report(self) -> None:
        """Tells the observer, and the engine's memory of replies, what was shown."""
        if self._shown and self.runtime.settings.privacy.enabled:
            self._session.remember(self._shown, self._restored | self._disclosed)
        self._shown = set()
        if self._restored:
            notify(
                self._session.observer,
                Crossing("output", "disclosed", count_types(o.token for o in self._restored)),
            )
        if self._unresolved:
            notify(self._session.observer, UnresolvedTokens(len(self._unresolved)))
        self._restored, self._unresolved = set(), set()

    async def _act(self, parts: Parts) -> None:
        for holder, key in parts.sides:
            holder[key] = (
                [] if isinstance(holder[key], list) else "" if isinstance(holder[key], str) else None
            )
        # A stream repeats its texts, and every copy must come out alike.
        copies: dict[tuple[Passage, Call | None], list[Text]] = {}
        for text in parts.texts:
            if text.role:
                copies.setdefault((Passage(text.text, text.context), text.call), []).append(text)
        scan = self._session.look_up([passage for passage, _ in copies])
        permits = [self._permit(call) if call else self.runtime.output.restores for _, call in copies]
        work = partial(self.runtime.output.act, self._session, scan, permits)
        for texts, edits in zip(
            copies.values(), await self.runtime.lanes.run(work, scan.pending, scan.characters), strict=True
        ):
            for text in texts:
                _edit(text, edits)

    def _permit(self, call: Call) -> Permit:
        offer = self._offers.get(call.name)
        if offer is None or call.hosted:
            return lambda _: False
        return self.runtime.policy.gate.permit(call.name, offer.own)

    def _restore_all(self, parts: Parts) -> list[tuple[Call, grants.Grant]]:
        by_call: dict[Call, list[Text]] = {call: [] for call in parts.calls}
        for text in parts.texts:
            if text.call is None:
                self._restore(text)
            else:
                by_call[text.call].append(text)
        held = self._session.originals() if by_call else {}
        disclosed = ((call, self._disclose(call, texts, held)) for call, texts in by_call.items())
        granted = [(call, grant) for call, grant in disclosed if grant]
        self._shown.update(text.text for text in parts.texts if text.role)
        return granted

    def showed(self, text: str) -> None:
        """For a whole text that a live stream has sent."""
        self._shown.add(text)

    def restore(self, text: Text) -> None:
        """For a complete text of a live stream that is no tool's argument."""
        if text.role:
            self._note_unknown(text.text)
        self._restore(text)
        if text.role:
            self.showed(text.text)

    def _restore(self, text: Text) -> None:
        if "_" not in text.text or not self.restorable.by_suffix:
            return
        if text.role:
            self._note_restored(text.text)
        if text.tree:
            text.write(disclose(text.text, self.restorable.by_suffix, nesting=self._session.limits.nesting))
        else:
            restorer = Restorer(self.restorable)
            restorer.feed(text.text, last=True)
            _edit(text, restorer.edits)

    def note(self, text: str) -> None:
        """Counts the tokens in live text that are restored, and those that cannot be."""
        self._note_unknown(text)
        self._note_restored(text)

    def _note_restored(self, text: str) -> None:
        self._restored.update(found for _, _, found in find_tokens(text, self.restorable.by_suffix))

    def _note_unknown(self, text: str) -> None:
        self._unresolved.update(self._session.foreign_tokens(text))
        if self.typed is not None and self._unresolved - self.typed:
            raise conversation_expired()

    def _disclose(self, call: Call, texts: Sequence[Text], held: dict[str, Original]) -> grants.Grant | None:
        policy, nesting, permit = self.runtime.policy, self._session.limits.nesting, self._permit(call)
        present = {original for text in texts for original in tokens_in(text.text, held, nesting)}
        permitted = by_suffix(filter(permit, present))
        offer = self._offers.get(call.name)
        if withheld := count_types(original.token for original in present if not permit(original)):
            name = call.name if offer else UNKNOWN_TOOL
            notify(self._session.observer, Crossing("tool_input", "protected", withheld, name))
            if offer and not call.hosted:
                policy.hint(call.name, withheld)
        if offer is None:
            return None
        tokenized = call.arguments.text if call.arguments else ""
        if permitted and call.name not in policy.by_callback:
            for text in texts:
                text.write(
                    disclose(text.text, permitted, offer.schema, is_json=text.is_json, nesting=nesting)
                )
            self._disclosed.update(permitted.values())
            counts = count_types(original.token for original in permitted.values())
            notify(self._session.observer, Crossing("tool_input", "disclosed", counts, call.name))
        # An application that uses the callback sends it every call, so every call gets a grant.
        if call.arguments is None or not call.ids or policy.needs_grant.isdisjoint(self._offers):
            return None
        return grants.Grant(
            tool=call.name,
            digest=grants.digest(call.arguments.text, call.arguments.is_json),
            arguments=tokenized,
            is_json=call.arguments.is_json,
            originals=list(permitted.values()),
            own=[original.token for original in permitted.values() if original.token in offer.own],
            schema=offer.schema if permitted else None,
            scope=self._scope,
            run=secrets.token_hex(16),
        )

    async def _issue(self, call: Call, grant: grants.Grant) -> None:
        runtime = self.runtime
        holder, key = call.ids[-1]
        with suppress(*(() if call.name in runtime.policy.needs_grant else (VaultUnavailableError,))):
            call_id = await grants.issue(
                runtime.vault, runtime.settings.vault, self._caller.id, holder.get(key), grant
            )
            for holder, key in call.ids:
                holder[key] = call_id


def _edit(text: Text, edits: Sequence[Edit]) -> None:
    if edits:
        text.write(apply_edits(text.text, edits))
        move_anchors(text.anchors or (), edits)


def move_anchors(anchors: Iterable[Json], edits: Sequence[Edit]) -> None:
    moved = offset_map(edits)
    for anchor in anchors:
        for key in ("start_index", "end_index", "index"):
            if type(anchor.get(key)) is int:
                anchor[key] = moved(anchor[key])
