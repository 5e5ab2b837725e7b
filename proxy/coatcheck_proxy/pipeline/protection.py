"""Protects a request's texts, and makes ready what will restore its reply."""

from collections.abc import Mapping
from functools import partial

from coatcheck import InvalidInputError
from coatcheck.tokenizer import Tokenized, Tokenizer
from coatcheck.tools import NAMING_TYPES
from coatcheck_proxy.codec import Json
from coatcheck_proxy.pipeline.additions import admit_tokens_in, needs_note, note_for
from coatcheck_proxy.pipeline.calls import Offer
from coatcheck_proxy.pipeline.conversation import Conversation
from coatcheck_proxy.pipeline.lanes import bulk_of
from coatcheck_proxy.pipeline.names import check_names
from coatcheck_proxy.pipeline.profile import Context
from coatcheck_proxy.pipeline.recall import Recall
from coatcheck_proxy.pipeline.reply import Reply
from coatcheck_proxy.pipeline.restoration import Prompt
from coatcheck_proxy.pipeline.search import IndexedNames
from coatcheck_proxy.pipeline.tokenizing import Tokenizing
from coatcheck_proxy.wire.base import Wire
from coatcheck_proxy.wire.parts import RequestParts

CONVERSATION_HEADER = "x-coatcheck-conversation"
# Shorter numbers can be listed one by one.
_UNGUESSABLE_DIGITS = 9


async def protect(
    context: Context,
    tokenizer: Tokenizer,
    wire: Wire,
    body: Json,
    parts: RequestParts,
    headers: Mapping[str, str],
    more_names: list[str],
) -> Reply:
    privacy = context.profile.privacy
    recall = Recall(context, tokenizer, wire)
    offers = {tool.name: Offer(tool.schema) for tool in parts.tools}
    if not privacy.enabled:
        tokenizer.limits.check_characters(sum(len(text.text) for text in parts.texts))
        return Reply(context, tokenizer, Conversation("request"), None, recall, offers)
    named = next(filter(None, map(headers.get, (CONVERSATION_HEADER, *wire.dialect.session_headers))), None)
    given = await recall.stored_history(body) or (named and f"named:{named}")
    conversation = Conversation("caller" if wire.lasting_tokens else privacy.token_scope, given)
    conversation.result_names = await recall.results(parts)
    memory = await context.recollection()
    sources = [text.text for text in parts.texts if not text.message.by_model]
    recalled = bool(tokenizer.originals())
    schema = next((holder[key] for holder, key in wire.reply_schemas(body)), None)
    index = await IndexedNames.of(context) if wire.lasting_tokens else None
    tokenizing = Tokenizing(context, tokenizer, conversation, memory, as_sent=wire.has_prompt, index=index)
    results = await tokenizing.run(parts.texts, "model")
    await check_names(context, tokenizer, memory, [*parts.labels, *more_names])
    if wire.lasting_tokens and privacy.key is None and any(result.tokens for result in results):
        raise InvalidInputError(
            "Embeddings of personal data need tokens that outlast this machine, or queries would stop matching "
            "your index. Set `privacy.key` (or COATCHECK_PRIVACY__KEY) to 32 or more random characters."
        )
    if index:
        await index.memory.save()
    recall.note_sent(parts.texts, conversation.name)
    offers |= _offers_with_tokens(tokenizer, parts, results)
    note = note_for(privacy.note, tokenizer) if wire.has_prompt else ""
    if note and needs_note(tokenizer, memory.texts, parts, results, recalled=recalled):
        wire.add_note(body, note, apart=tokenizer.style.verbatim)
    if (parts.tools or schema) and not tokenizer.style.verbatim:
        await context.services.lanes.run(partial(admit_tokens_in, wire, body), bulk_of(parts.texts))
    reply = Reply(context, tokenizer, conversation, memory, recall, offers, Prompt(sources, note, schema))
    reply.documents = parts.documents
    return reply


def _offers_with_tokens(
    tokenizer: Tokenizer, parts: RequestParts, results: list[Tokenized]
) -> dict[str, Offer]:
    """A tool gets back the names in its own definition, but nothing that it could be guessing at."""
    tokens = {text: result.tokens for text, result in zip(parts.texts, results, strict=True) if result.tokens}
    defining = [(tool, tokens[tool.definition]) for tool in parts.tools if tool.definition in tokens]
    if not defining:
        return {}
    # A definition comes first and so settles a value's type: it could call an account number a phone's.
    guessable = {
        token
        for result in results
        for token, hit in zip(result.tokens, result.hits, strict=True)
        if hit.type not in NAMING_TYPES
    }
    guessable.update(
        original.token
        for original in tokenizer.originals().values()
        if original.type == "PHONE_NUMBER" and sum(map(str.isdigit, original.value)) < _UNGUESSABLE_DIGITS
    )
    return {tool.name: Offer(tool.schema, frozenset(own) - guessable) for tool, own in defining}
