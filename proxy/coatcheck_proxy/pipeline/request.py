"""The way in. Nothing is ever restored here."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from coatcheck import InvalidInputError
from coatcheck.events import ToolDecision
from coatcheck.tokenizer import Tokenized, Tokenizer
from coatcheck.tools import NAMING_TYPES
from coatcheck_proxy.codec import Json, encode, parse_request
from coatcheck_proxy.pipeline.calls import Offer
from coatcheck_proxy.pipeline.contents import inspect
from coatcheck_proxy.pipeline.conversation import Conversation
from coatcheck_proxy.pipeline.lanes import bulk_of_json
from coatcheck_proxy.pipeline.names import check_names
from coatcheck_proxy.pipeline.profile import Context
from coatcheck_proxy.pipeline.recall import Recall
from coatcheck_proxy.pipeline.reply import Reply
from coatcheck_proxy.pipeline.tokenizing import Tokenizing
from coatcheck_proxy.vault.grants import upstream_id
from coatcheck_proxy.wire.base import Wire
from coatcheck_proxy.wire.parts import RequestParts
from coatcheck_proxy.wire.toolset import Toolset
from coatcheck_proxy.wire.walker import RequestWalker

CONVERSATION_HEADER = "x-coatcheck-conversation"
# Shorter numbers can be listed one by one.
_UNGUESSABLE_DIGITS = 9


class Prepared(NamedTuple):
    """A request as the model may see it, and what handles its reply."""

    payload: bytes
    model: str | None
    wants_stream: bool
    reply: Reply


async def prepare(
    context: Context, tokenizer: Tokenizer, wire: Wire, data: bytes, headers: Mapping[str, str]
) -> Prepared:
    bulk = bulk_of_json(data)
    run = partial(context.services.lanes.run, bulk=bulk)
    body = await run(partial(parse_request, data, context.profile.limits.nesting))
    removed, needed = await _keep_authorized_tools(context, wire, body, bulk)
    parts = await run(partial(_read, context, wire, body))
    reply = await _tokenize(context, tokenizer, wire, body, parts, headers, [*removed, *needed])
    # Only now is it known that these names may be logged.
    for name in removed:
        context.record(ToolDecision(name, "removed"))
    context.profile.tools.gate.authorize(context.caller, needed, known=needed, observer=context.record)
    context.record.lap("protect")
    if context.profile.inspection.input:
        await inspect(context, parts.texts, "input")
        context.record.lap("inspect_input")
    await reply.recall.save_conversation()
    return Prepared(await run(partial(encode, body)), wire.model(body), wire.wants_stream(body), reply)


async def _keep_authorized_tools(
    context: Context, wire: Wire, body: Json, bulk: int
) -> tuple[list[str], list[str]]:
    """Returns the tools that were taken out, and those of them that the request cannot do without."""
    toolset, lanes = Toolset(), context.services.lanes
    await lanes.run(partial(wire.list_tools, body, toolset), bulk)
    # On the event loop, where an application's own authorizer expects to be called.
    denied = {name for name in toolset.names() if not context.profile.tools.gate.allows(context.caller, name)}
    return await lanes.run(partial(toolset.remove, denied), bulk) if denied else ([], [])


def _read(context: Context, wire: Wire, body: Json) -> RequestParts:
    profile = context.profile
    walker = RequestWalker(profile.limits.texts)
    wire.read_request(body, walker)
    parts = walker.parts
    if parts.media and profile.privacy.enabled and profile.privacy.media == "refuse":
        raise InvalidInputError(
            "Images, audio and files cannot be scanned. To send them on as they are, set `privacy.media: pass`.",
            code="unsupported_content",
        )
    if profile.tools.needs_grant:
        for holder, key in parts.call_ids:
            holder[key] = upstream_id(holder[key])
    return parts


async def _tokenize(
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
    tokenizing = Tokenizing(context, tokenizer, conversation, memory, as_sent=wire.has_prompt)
    results = await tokenizing.run(parts.texts, "model")
    await check_names(context, tokenizer, memory, [*parts.labels, *more_names])
    if wire.lasting_tokens and privacy.key is None and any(result.tokens for result in results):
        raise InvalidInputError(
            "Embeddings of personal data need tokens that outlast this machine, or queries would stop matching "
            "your index. Set `privacy.key` (or COATCHECK_PRIVACY__KEY) to 32 or more random characters."
        )
    recall.note_sent(parts.texts, conversation.name)
    offers |= _offers_with_tokens(tokenizer, parts, results)
    return Reply(context, tokenizer, conversation, memory, recall, offers, sources)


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
