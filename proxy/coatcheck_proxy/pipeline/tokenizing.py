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
from coatcheck_proxy.memory.forms import is_ordinary
from coatcheck_proxy.memory.recollection import Recollection
from coatcheck_proxy.pipeline.contents import passages_of, usable_hits
from coatcheck_proxy.pipeline.conversation import Conversation
from coatcheck_proxy.pipeline.lanes import bulk_of
from coatcheck_proxy.pipeline.profile import Context
from coatcheck_proxy.wire.parts import Text

TELLING = 7
"""From this length, a remembered value does not stand in a schema, setting or name by chance."""


class Tokenizing:
    """With `as_sent`, the texts are a prompt: one that went to the upstream before goes as it did then."""

    def __init__(
        self,
        context: Context,
        tokenizer: Tokenizer,
        conversation: Conversation,
        memory: Recollection,
        *,
        as_sent: bool = False,
    ) -> None:
        self._context = context
        self._tokenizer = tokenizer
        self._conversation = conversation
        self._memory = memory
        self._records = memory.texts if as_sent else None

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
            if hits:
                tokenizer.enter(conversation.scope_of(index, text))
            results.append(tokenizer.replace(text.text, hits, signed=text.signed))
        tokenizer.enter(conversation.scope)
        tokenizer.report(boundary, (token for result in results for token in result.tokens))
        self._remember(texts, scan, found)
        if self._context.trace:
            self._context.trace(tokenizer, [text.text for text in texts], results)
        for text, result in zip(texts, results, strict=True):
            if result.tokens:
                text.write(result.text)
        return results

    def _find(self, texts: Sequence[Text], scan: Scan) -> list[Hits]:
        """The analyzers' hits, then the caller's remembered values, then those of this conversation alone."""
        tokenizer, conversation = self._tokenizer, self._conversation
        found = tokenizer.detect(scan)
        tokenizer.learn(scan, found)
        values = self._memory.values
        new = [
            r.text for index, is_open in enumerate(scan.is_open) if is_open for r in scan.searchable(index)[0]
        ]
        candidates = values.candidates(new)
        if recalled := values.recall(candidates):
            found = self._with_recalled(texts, scan, found, recalled)
            tokenizer.learn(scan, found)
        found = usable_hits(texts, tokenizer.spread(scan, found))
        conversation.settle(texts, found)
        if recalled := values.recall_in(candidates, (conversation.name, conversation.opening)):
            found = usable_hits(texts, self._with_recalled(texts, scan, found, recalled))
            conversation.settle(texts, found)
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
            values.update((hit.value(text.text), hit.type) for hit in hits)
        plain = [(value, type_) for value, type_ in values if is_spread(value, type_)]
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
