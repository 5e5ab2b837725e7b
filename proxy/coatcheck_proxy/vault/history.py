"""Originals whose tokens a request refers to but does not carry: tools' results, and provider-kept history."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from coatcheck import CoatcheckError, Session
from coatcheck.tokens.shape import Original, by_suffix, find_tokens, may_hold_tokens
from coatcheck_proxy.vault import Vault, VaultUnavailableError
from coatcheck_proxy.wire.base import Kept


def originals_of(rows: Iterable[Sequence[Any]]) -> list[Original]:
    return [Original(*row) for row in rows]


def conversation_expired() -> CoatcheckError:
    return CoatcheckError(
        "The values in the history that this request refers to are no longer held, or are another caller's. "
        "Send the conversation's text again; see `vault.history_ttl`.",
        code="conversation_expired",
        phase="history",
    )


class History:
    def __init__(self, vault: Vault, caller: str, ttl: float) -> None:
        self._vault = vault
        self._caller = caller
        self._ttl = ttl

    async def keep_result(self, call_id: str, originals: Sequence[Original]) -> None:
        if originals:
            await self._vault.put("result", self._caller, call_id, originals, self._ttl)

    async def recall_results(self, session: Session, results: Mapping[str, str]) -> None:
        """Takes only the values whose tokens stand in the result: a call id alone gets nothing."""
        results = {call_id: text for call_id, text in results.items() if may_hold_tokens(text)}
        stored = await self._vault.get_many("result", self._caller, list(results))
        for text, rows in zip(results.values(), stored, strict=True):
            kept = by_suffix(originals_of(rows or ()))
            session.adopt((original for _, _, original in find_tokens(text, kept)), earlier=False)

    async def recall(self, kept: Kept, item_ids: Sequence[str]) -> tuple[str | None, list[Original]]:
        """The scope that the history's tokens were made in, and their originals."""
        vault, caller = self._vault, self._caller
        needed: list[Any] = [kept.response] if kept.response else []
        needed += await vault.get_many("item", caller, item_ids)
        if None in needed:
            raise conversation_expired()
        # With `store: false` a summary never had a record, and it may hold no token at all.
        optional = filter(None, await vault.get_many("item", caller, kept.compactions))
        names = list(dict.fromkeys([*needed, *optional]))
        records = dict(zip(names, await vault.get_many("response", caller, names), strict=True))
        if not all(records[name] for name in needed):
            raise conversation_expired()
        entries: list[Any] = list(filter(None, records.values()))
        scope = entries[0]["scope"] if entries else None
        if kept.conversation:
            # It is created at the provider, so having no entry is also how it starts.
            scope = f"kept:{kept.conversation}"
            entries += filter(None, [await vault.get("conversation", caller, kept.conversation)])
        rows = {row[0]: row for entry in entries for row in entry["originals"]}
        return scope, originals_of(rows.values())

    async def keep(
        self, kept: Kept, response_id: str, item_ids: Sequence[str], scope: str, session: Session
    ) -> None:
        originals = list(session.originals().values())
        entry = {"scope": scope, "originals": originals}
        # With no values, nothing is lost but the follow-up, which is then told so.
        with suppress(*(() if originals else (VaultUnavailableError,))):
            await self._vault.put("response", self._caller, response_id, entry, self._ttl)
            for item_id in item_ids:
                await self._vault.put("item", self._caller, item_id, response_id, self._ttl)
        await self.keep_conversation(kept, scope, session)

    async def keep_conversation(self, kept: Kept, scope: str, session: Session) -> None:
        """Also before the model is called: the provider adds a turn whether or not its reply gets through."""
        if kept.conversation and kept.store and (originals := session.originals().values()):
            # Another turn may have added values since this one read them.
            entry = await self._vault.get("conversation", self._caller, kept.conversation)
            rows = {row[0]: row for row in (*(entry["originals"] if entry else ()), *originals)}
            entry = {"scope": scope, "originals": list(rows.values())}
            await self._vault.put("conversation", self._caller, kept.conversation, entry, self._ttl)
