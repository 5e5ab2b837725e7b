"""The way out: authorize tool calls, apply the output action, inspect, restore."""

from collections.abc import Mapping, Sequence
from functools import partial

from coatcheck import Passage
from coatcheck.detection.detector import Scan
from coatcheck.tokenizer import Tokenizer
from coatcheck.tokens.restorer import Restorable
from coatcheck_proxy.codec import Json
from coatcheck_proxy.errors import as_reply_errors, reply_too_large
from coatcheck_proxy.memory.recollection import Recollection
from coatcheck_proxy.pipeline.calls import Calls, Offer
from coatcheck_proxy.pipeline.contents import inspect, usable_hits
from coatcheck_proxy.pipeline.conversation import Conversation
from coatcheck_proxy.pipeline.lanes import bulk_of
from coatcheck_proxy.pipeline.profile import Context
from coatcheck_proxy.pipeline.recall import Recall
from coatcheck_proxy.pipeline.restoration import Prompt, Restoration, edit_text
from coatcheck_proxy.wire.parts import Call, ReplyParts, Text

_Copies = dict[tuple[Passage, Call | None], list[Text]]


class Reply:
    """What happens to one reply's texts and calls. `Relay` decides when."""

    def __init__(
        self,
        context: Context,
        tokenizer: Tokenizer,
        conversation: Conversation,
        memory: Recollection | None,
        recall: Recall,
        offers: Mapping[str, Offer],
        prompt: Prompt | None = None,
    ) -> None:
        self.context = context
        self.recall = recall
        self.restoration = Restoration(
            context, tokenizer, memory, conversation.lasting_name, recall, prompt or Prompt()
        )
        self.calls = Calls(context, offers, conversation, self.restoration, recall)
        self.documents: Sequence[Text | None] = ()
        """The request's texts that the reply can cite."""
        self._tokenizer = tokenizer
        self._memory = memory
        self._run = partial(context.services.lanes.run, admitted=True)

    async def settle(self, parts: ReplyParts, whole: Json | None) -> None:
        """Rewrites the parts in place. If it raises, none of them may be sent."""
        profile, bulk = self.context.profile, bulk_of(parts.texts)
        self.calls.authorize(parts.calls)
        with as_reply_errors():
            await self._run(partial(self._check, parts), bulk)
            if profile.output.action != "allow":
                copies, scan = await self._run(partial(self._look_up, parts), bulk)
                await self._run(partial(self._act, copies, scan), bulk, new=scan.pending)
            if profile.inspection.output:
                await inspect(self.context, parts.texts, "output")
            await self._run(partial(self._restore, parts), bulk)
        await self.calls.issue_grants()
        if whole is not None:
            await self.recall.save_reply(whole)
        self.restoration.report()

    async def save(self, *, accepted: bool = True) -> None:
        """Makes the memory of this exchange last. Nothing that was restored may be shown before."""
        if self._memory:
            self.restoration.remember()
            await self._memory.save(texts=accepted)

    def _check(self, parts: ReplyParts) -> None:
        written = {text.text for text in parts.texts if text.message.role}
        if sum(map(len, written)) > self.context.profile.limits.characters:
            raise reply_too_large("limits.characters")
        for text in written:
            self.restoration.note_unknown(text)

    def _look_up(self, parts: ReplyParts) -> tuple[_Copies, Scan]:
        for holder, key in parts.sides:
            holder[key] = type(holder[key])() if isinstance(holder[key], list | str) else None
        # A stream repeats its texts, and every copy must come out alike.
        copies: _Copies = {}
        for text in parts.texts:
            if text.message.role:
                copies.setdefault((Passage(text.text, text.context), text.call), []).append(text)
        return copies, self._tokenizer.look_up([passage for passage, _ in copies])

    def _act(self, copies: _Copies, scan: Scan) -> None:
        output, firsts = self.context.profile.output, [texts[0] for texts in copies.values()]
        found = usable_hits(firsts, self._tokenizer.find(scan))
        permits = [self.calls.permit(text.call) if text.call else output.restores for text in firsts]
        all_edits = output.act(self._tokenizer, [text.text for text in firsts], found, permits)
        for texts, edits in zip(copies.values(), all_edits, strict=True):
            if self.context.trace:
                self.context.trace.removed(texts[0].text, edits)
            for text in texts:
                edit_text(text, edits)

    def _restore(self, parts: ReplyParts) -> None:
        by_call: dict[Call, list[Text]] = {call: [] for call in parts.calls}
        for text in parts.texts:
            if text.call is None:
                self.restoration.restore(text)
            else:
                by_call[text.call].append(text)
        if by_call:
            held = Restorable(self._tokenizer.originals(), verbatim=self._tokenizer.style.verbatim)
            for call, texts in by_call.items():
                self.calls.disclose(call, texts, held)
        self.restoration.remember()
