"""Puts tokens into texts: those of a request, of a tool's result, or of a dry run."""

from collections.abc import Sequence
from functools import partial

from coatcheck import InvalidInputError
from coatcheck.detection.detector import Scan
from coatcheck.detection.known import KnownValues
from coatcheck.detection.spellings import is_spread
from coatcheck.entities import GUESSED_TYPES
from coatcheck.events import Boundary
from coatcheck.tokenizer import Hits, Tokenized, Tokenizer
from coatcheck_proxy.agents.instructions import without_false_alarms
from coatcheck_proxy.agents.pieces import in_pieces
from coatcheck_proxy.agents.requoting import with_requoted
from coatcheck_proxy.memory.forms import is_ordinary
from coatcheck_proxy.memory.recollection import Recollection
from coatcheck_proxy.pipeline.contents import passages_of, usable_hits
from coatcheck_proxy.pipeline.conversation import Conversation
from coatcheck_proxy.pipeline.fields import within_limit
from coatcheck_proxy.pipeline.lanes import bulk_of
from coatcheck_proxy.pipeline.profile import Context
from coatcheck_proxy.pipeline.restoration import edit_text
from coatcheck_proxy.pipeline.search import IndexedNames, with_search_words
from coatcheck_proxy.wire.parts import Text

TELLING = 7
"""From this length, a remembered value does not stand in a schema, setting or name by chance."""


class Tokenizing:
    """With `as_sent`, the texts are a prompt: one that went to the upstream before goes as it did then.

    With an `index`, their tokens end up in the user's own store, where later texts must match them.
    """

    def __init__(
        self,
        context: Context,
        tokenizer: Tokenizer,
        conversation: Conversation,
        memory: Recollection,
        *,
        as_sent: bool = False,
        index: IndexedNames | None = None,
    ) -> None:
        self._context = context
        self._tokenizer = tokenizer
        self._conversation = conversation
        self._memory = memory
        self._records = memory.texts if as_sent else None
        self._index = index
        self._local: set[str] = set()
        """Remembered values that count in this conversation alone."""
        self._agent = context.profile.tools.agent
        privacy = context.profile.privacy
        style = tokenizer.style.with_actions(privacy.actions) if privacy.actions else tokenizer.style
        if self._agent or index:
            tokenizer.stop_relating()
            tokenizer.style = style._replace(verbatim=True, pronounceable=False)
        else:
            tokenizer.style = style._replace(pronounceable=style.pronounceable or privacy.names != "tokens")

    async def run(
        self, texts: Sequence[Text], boundary: Boundary, *, admitted: bool = False
    ) -> list[Tokenized]:
        """Rewrites the texts in place."""
        lanes, bulk = self._context.services.lanes, bulk_of(texts)
        scan = await lanes.run(partial(self._look_up, texts), bulk, admitted=admitted)
        work = partial(self._tokenize, texts, scan, boundary)
        return await lanes.run(work, bulk, new=scan.pending, admitted=admitted)

    def _look_up(self, texts: Sequence[Text]) -> Scan:
        self._tokenizer.limits.check_characters(sum([len(text.text) for text in texts]))
        earlier = self._records.look_up(texts, self._conversation.given or "") if self._records else []
        return self._tokenizer.look_up(passages_of(texts), earlier)

    def _tokenize(self, texts: Sequence[Text], scan: Scan, boundary: Boundary) -> list[Tokenized]:
        tokenizer, conversation = self._tokenizer, self._conversation
        found = self._find(texts, scan)
        results = []
        for index, (text, hits) in enumerate(zip(texts, found, strict=True)):
            if hits and text.is_filter:
                raise InvalidInputError(
                    f"A search filter holds personal data ({hits[0].type}), and a token would match nothing at the "
                    "provider. Filter by something else, or list the value in `privacy.allow`."
                )
            results.append(self._replace(index, text, hits) if hits else Tokenized(text.text))
        tokenizer.enter(conversation.scope)
        tokenizer.report(boundary, (token for result in results for token in result.tokens))
        self._remember(texts, scan, found)
        if self._context.trace:
            self._context.trace.tokenized(tokenizer, [text.text for text in texts], results)
        for text, result in zip(texts, results, strict=True):
            if result.tokens:
                text.edits = result.edits
                edit_text(text, result.edits)
        return results

    def _replace(self, index: int, text: Text, hits: Hits) -> Tokenized:
        tokenizer = self._tokenizer
        tokenizer.enter(self._conversation.scope_of(index, text))
        if text.longest:
            return self._replace_bounded(text, hits, text.longest)
        if self._agent:
            whole = [hit for hit in hits if hit.type in tokenizer.style.redacted]
            hits = sorted(
                [*whole, *in_pieces(text, [hit for hit in hits if hit.type not in tokenizer.style.redacted])]
            )
        result = tokenizer.replace(text.text, hits, key=text.context, signed=text.signed)
        if self._index and text.message.role:
            return with_search_words(tokenizer, text.text, result)
        return result

    def _replace_bounded(self, text: Text, hits: Hits, longest: int) -> Tokenized:
        scope = self._conversation.scope_of(0, text)
        if text.is_id and self._context.profile.privacy.token_scope == "conversation":
            scope = "ids"
        # The model does not read these, so their tokens must not depend on the prompt's.
        apart = self._tokenizer.apart(scope)
        result = within_limit(apart, text, hits, longest)
        self._tokenizer.adopt(apart.originals().values(), earlier=False)
        return result

    def _find(self, texts: Sequence[Text], scan: Scan) -> list[Hits]:
        """The analyzers' hits, then the caller's remembered values, then those of this conversation alone."""
        tokenizer, conversation = self._tokenizer, self._conversation
        found = tokenizer.detect(scan)
        if self._agent:
            found = without_false_alarms(self._agent, texts, found)
        tokenizer.learn(scan, found)
        values = self._memory.values
        new = [
            r.text for index, is_open in enumerate(scan.is_open) if is_open for r in scan.searchable(index)[0]
        ]
        candidates = values.candidates(new)
        if recalled := values.recall(candidates):
            found = self._with_recalled(texts, scan, found, recalled)
            tokenizer.learn(scan, found)
        if self._index:
            found = self._index.added_to(tokenizer, scan, found)
        found = usable_hits(texts, tokenizer.spread(scan, found))
        conversation.settle(texts, found)
        if recalled := values.recall_in(candidates, (conversation.name, conversation.opening)):
            self._local = recalled.keys() - tokenizer.found()
            found = usable_hits(texts, self._with_recalled(texts, scan, found, recalled))
            conversation.settle(texts, found)
        if self._agent:
            types = self._context.profile.engine.types
            found = with_requoted(tokenizer, scan, found, values, conversation.lasting_name, types)
            found = usable_hits(texts, without_false_alarms(self._agent, texts, found))
        return found

    def _with_recalled(
        self, texts: Sequence[Text], scan: Scan, found: list[Hits], values: dict[str, str]
    ) -> list[Hits]:
        types = self._context.profile.engine.types
        known = KnownValues({value: type_ for value, type_ in values.items() if type_ in types})
        return [
            _without_chance(text, old, new)
            for text, old, new in zip(texts, found, self._tokenizer.spread(scan, found, known), strict=True)
        ]

    def _remember(self, texts: Sequence[Text], scan: Scan, found: Sequence[Hits]) -> None:
        values: set[tuple[str, str]] = set()
        for index, (text, hits) in enumerate(zip(texts, found, strict=True)):
            if self._records:
                if index in self._records.current:
                    continue
                self._records.note_sent(index, hits, complete=scan.complete)
            # What an agent's model wrote is in pieces, which must not spread.
            values.update(
                (hit.value(text.text), hit.type) for hit in hits if not (self._agent and hit.written)
            )
        plain = [
            (value, type_) for value, type_ in values if is_spread(value, type_) and value not in self._local
        ]
        note, name = self._memory.values.note, self._conversation.lasting_name
        # A guess counts beyond its conversation only once it was restored, so that false alarms stay put.
        note([value for value in plain if value[1] in GUESSED_TYPES], name, everywhere=False)
        note([value for value in plain if value[1] not in GUESSED_TYPES], name, everywhere=True)


def _without_chance(text: Text, old: Hits, new: Hits) -> Hits:
    """A schema or a numeric setting has no label to lose, and a word or a short number in it is just that."""
    if new is old or not (text.is_schema or (not text.message.role and text.tree)):
        return new
    before = set(old)
    values = ((hit, hit.value(text.text)) for hit in new)
    return [
        hit
        for hit, value in values
        if hit in before or not (len(value) < TELLING or (text.is_schema and is_ordinary(value, hit.type)))
    ]
