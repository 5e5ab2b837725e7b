"""Originals whose tokens a request refers to but does not carry: tools' results, and provider-kept history."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from coatcheck import CoatcheckError
from coatcheck.tokens.shape import Original
from coatcheck_proxy.settings.profiles import DEFAULT
from coatcheck_proxy.vault import Vault, VaultUnavailableError
from coatcheck_proxy.vault.records import originals_of, rows_of
from coatcheck_proxy.wire.base import StoredHistory, StoredReply

# A summary that is in use is stored anew once this part of its time has passed.
_RENEWAL = 1 / 24


def conversation_expired() -> CoatcheckError:
    return CoatcheckError(
        "The values in the history that this request refers to are no longer held, or are another caller's. "
        "Send the conversation's text again; see `vault.history_ttl`.",
        code="conversation_expired",
        phase="history",
    )


def _kept_elsewhere(upstream: str) -> CoatcheckError:
    return CoatcheckError(
        f"The history that this request refers to is kept by upstream `{upstream}`, and its model is another's. "
        "Name a model of that upstream, or send the conversation's text again.",
        code="conversation_expired",
        phase="history",
    )


class KeptResult(NamedTuple):
    originals: list[Original]
    conversation: str | None


class History:
    def __init__(self, vault: Vault, caller: str, ttl: float, upstream: str) -> None:
        self._upstream = upstream
        self._vault = vault
        self._caller = caller
        self._ttl = ttl
        self.is_open_ended = False
        """The vault may rightly have no record of part of it, so only a token in a reply shows a loss."""
        self._listed: set[str] = set()
        """Tokens that the conversation's list of turns has already."""

    async def save_result(self, call_id: str, result: KeptResult) -> None:
        if result.originals:
            record = {"originals": rows_of(result.originals), "conversation": result.conversation}
            await self._vault.put("result", self._caller, call_id, record, self._ttl)

    async def recall_results(self, call_ids: Sequence[str]) -> dict[str, KeptResult]:
        kept = {}
        for call_id, record in zip(
            call_ids, await self._vault.get_many("result", self._caller, call_ids), strict=True
        ):
            if isinstance(record, dict):
                kept[call_id] = KeptResult(originals_of(record["originals"]), record["conversation"])
            elif record:  # stored as its originals alone
                kept[call_id] = KeptResult(originals_of(record), None)
        return kept

    async def recall(self, stored: StoredHistory) -> tuple[str | None, list[Original]]:
        """The conversation that the history's tokens were made in, and their originals."""
        vault, caller = self._vault, self._caller
        needed: list[Any] = [stored.previous] if stored.previous else []
        needed += await vault.get_many("item", caller, stored.items)
        if None in needed:
            raise conversation_expired()
        # A summary that was made elsewhere has no record, and may hold no token at all.
        aliases = [alias for summary in stored.summaries for alias in summary]
        summaries = dict(zip(aliases, await vault.get_many("item", caller, aliases), strict=True))
        names = list(dict.fromkeys([*needed, *filter(None, summaries.values())]))
        records = dict(zip(names, await vault.get_many("response", caller, names), strict=True))
        if not all(records[name] for name in needed):
            raise conversation_expired()
        for summary, name in summaries.items():
            if (
                name
                and (record := records[name])
                and time.time() > record.get("saved", 0) + _RENEWAL * self._ttl
            ):
                await self._save(name, [summary], record)
        entries: list[Any] = list(filter(None, records.values()))
        conversation = entries[0]["scope"] if entries else None
        unrecorded = (
            not any(records.get(summaries[alias] or "") for alias in summary) for summary in stored.summaries
        )
        self.is_open_ended = (
            bool(stored.conversation) or any(unrecorded) or any(e.get("open") for e in entries)
        )
        if stored.conversation:
            # It is created at the provider, so having no entry is also how it starts.
            conversation = f"kept:{stored.conversation}"
            turns = await vault.get_list("conversation", caller, stored.conversation)
            # A list under an earlier key is not renewed, so what only that has is listed again.
            listed = turns
            if vault.former:
                listed = await vault.with_former(()).get_list("conversation", caller, stored.conversation)
            self._listed = {original.token for turn in listed for original in originals_of(turn["originals"])}
            entries += filter(None, [await vault.get("conversation", caller, stored.conversation), *turns])
        for entry in entries:
            if (upstream := entry.get("upstream", DEFAULT)) != self._upstream:
                raise _kept_elsewhere(upstream)
        originals = {o.token: o for entry in entries for o in originals_of(entry["originals"])}
        return conversation, list(originals.values())

    async def save_reply(
        self, names: StoredReply, conversation: str, originals: list[Original], *, whole: bool
    ) -> None:
        """Unless the provider keeps the `whole` reply, only a summary in it can be referred to."""
        record = {
            "scope": conversation,
            "originals": rows_of(originals),
            "open": self.is_open_ended,
            "upstream": self._upstream,
        }
        try:
            if whole and names.id:
                await self._save(names.id, [*names.items, *names.summaries], record)
            elif names.summaries:
                await self._save(names.summaries[0], names.summaries, record)
        except VaultUnavailableError:
            # With no values, nothing is lost but the follow-up, which is then told so.
            if originals:
                raise

    async def _save(self, name: str, items: Sequence[str], record: dict[str, Any]) -> None:
        await self._vault.put("response", self._caller, name, record | {"saved": int(time.time())}, self._ttl)
        for item in items:
            await self._vault.put("item", self._caller, item, name, self._ttl)

    async def save_turn(self, conversation: str, originals: list[Original]) -> None:
        """Each turn adds its new values to a list, so that turns at the same moment lose none."""
        if originals:
            new = rows_of(original for original in originals if original.token not in self._listed)
            await self._vault.append(
                "conversation",
                self._caller,
                conversation,
                {"originals": new, "upstream": self._upstream},
                self._ttl,
            )
