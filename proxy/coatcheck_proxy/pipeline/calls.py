"""Tool calls in a reply: who may make them, which originals they get, and their grants for the callback."""

import secrets
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from coatcheck.disclosure import restore_document
from coatcheck.events import Crossing
from coatcheck.tokenizer import count_types
from coatcheck.tokens.restorer import Restorable
from coatcheck.tokens.shape import Permit, by_suffix
from coatcheck.tools import UNKNOWN_TOOL, Decision, Withheld
from coatcheck_proxy.agents.preset import require_preset
from coatcheck_proxy.agents.recipients import recipients
from coatcheck_proxy.pipeline.conversation import Conversation
from coatcheck_proxy.pipeline.profile import Context
from coatcheck_proxy.pipeline.recall import Recall
from coatcheck_proxy.pipeline.restoration import Restoration
from coatcheck_proxy.vault import VaultUnavailableError, grants
from coatcheck_proxy.wire.parts import Call, Text


class Offer(NamedTuple):
    """A tool that this request offered."""

    schema: object = None
    own: frozenset[str] = frozenset()
    """Tokens of its own definition that go back to it."""


class Calls:
    def __init__(
        self,
        context: Context,
        offers: Mapping[str, Offer],
        conversation: Conversation,
        restoration: Restoration,
        recall: Recall,
    ) -> None:
        self._context = context
        self._tools = context.profile.tools
        self._offers = offers
        self._conversation = conversation
        self._restoration = restoration
        self._recall = recall
        self._hands_over = False
        self._grants: list[tuple[Call, grants.Grant]] = []

    def authorize(self, calls: Sequence[Call]) -> None:
        names = [call.name for call in calls]
        self._tools.gate.authorize(
            self._context.caller, names, known=self._offers, observer=self._context.record
        )

    def permit(self, call: Call) -> Permit:
        """The tokens that the output action must leave for `disclose` to decide on."""
        offer, gate = self._offers.get(call.name), self._tools.gate
        if offer is None or call.hosted:
            return lambda _: False
        if gate.refuses(call.name):
            return lambda _: True
        in_all, in_some = gate.permit(call.name, offer.own), gate.disclosed_types(call.name)
        return lambda original: in_all(original) or original.type in in_some

    def disclose(self, call: Call, texts: Sequence[Text], held: Restorable) -> None:
        """`texts` are all the copies of the call's arguments, and `held` every original of the session."""
        offer, record = self._offers.get(call.name), self._context.record
        decisions = {text: self._decide(call, text, held) for text in texts}
        permitted = by_suffix(one.original for decision in decisions.values() for one in decision.allowed)
        if withheld := [one.original.token for decision in decisions.values() for one in decision.withheld]:
            tool = call.name if offer else UNKNOWN_TOOL
            record(Crossing("tool_input", "protected", count_types(withheld), tool))
        if self._tools.agent and call.name in self._tools.agent.sealing_tools:
            self._hands_over = True
        tokenized = call.arguments.text if call.arguments else ""
        inline = call.name not in self._tools.by_callback
        for text, decision in decisions.items():
            self._restoration.apply(text, decision.allowed if inline else [])
        if permitted and inline:
            record(
                Crossing(
                    "tool_input", "disclosed", count_types(o.token for o in permitted.values()), call.name
                )
            )
        # An application that uses the callback sends it every call, so every call gets a grant.
        if offer and call.arguments and call.ids and not self._tools.needs_grant.isdisjoint(self._offers):
            grant = grants.Grant(
                tool=call.name,
                digest=grants.digest(call.arguments.text, call.arguments.is_json),
                arguments=tokenized,
                is_json=call.arguments.is_json,
                originals=list(permitted.values()),
                own=[original.token for original in permitted.values() if original.token in offer.own],
                schema=offer.schema if permitted else None,
                scope=self._conversation.scope,
                run=secrets.token_hex(16),
                conversation=self._conversation.name,
            )
            self._grants.append((call, grant))

    def _decide(self, call: Call, text: Text, held: Restorable) -> Decision:
        """Raises if a tool that must not get a token would get one."""
        offer, gate, agent = self._offers.get(call.name), self._tools.gate, self._tools.agent
        schema, nesting = offer.schema if offer else None, self._context.profile.limits.nesting
        edits = restore_document(text.text, held, schema, is_json=text.is_json, nesting=nesting)
        if call.hosted or not (offer or (agent and call.name in agent.local_tools)):
            return Decision([], {Withheld(restored.original, "") for restored in edits})
        whole = Decision([], set())
        by_tool = recipients(agent, call.name, text.text, edits) if agent else {call.name: edits}
        for tool, its_edits in by_tool.items():
            allowed, withheld = gate.decide(tool, text.text, its_edits, offer.own if offer else ())
            if withheld and agent and gate.refuses(tool) and not gate.disclosed_types(tool):
                require_preset(agent, tool)
            gate.require(tool, withheld)
            if offer:
                self._tools.hint(tool, withheld)
            whole.allowed.extend(allowed)
            whole.withheld.update(withheld)
        if gate.refuses(call.name):
            self._recall.require_held(call.name, text.text)
        whole.allowed.sort(key=lambda restored: restored.start)
        return whole

    async def issue_grants(self) -> None:
        services, caller = self._context.services, self._context.caller.id
        if self._hands_over:
            await self._recall.hand_over()
        for call, grant in self._grants:
            holder, key = call.ids[-1]
            try:
                call_id = await grants.issue(
                    services.vault, services.vault_settings, caller, holder.get(key), grant
                )
            except VaultUnavailableError:
                if call.name in self._tools.needs_grant:
                    raise
                continue  # the application can run this tool without the callback
            for holder, key in call.ids:
                holder[key] = call_id
