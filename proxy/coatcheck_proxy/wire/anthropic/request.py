"""Where text, media and tools sit in a Messages request."""

from typing import Any

from coatcheck_proxy.codec import Json
from coatcheck_proxy.wire.anthropic.blocks import BY_TYPE, block_fields, either, one_or_many
from coatcheck_proxy.wire.anthropic.citations import read_citation
from coatcheck_proxy.wire.anthropic.threads import previous_message
from coatcheck_proxy.wire.anthropic.tools import REFERENCE, read_server, read_tool
from coatcheck_proxy.wire.openai.fields import CACHE_MARKER, MODEL, content
from coatcheck_proxy.wire.rules import (
    address,
    bounded,
    call_id,
    each,
    fields,
    identifier,
    identifiers,
    label,
    no_text,
    number,
    objects,
    read_elsewhere,
    same_rule,
    schema,
    sealed,
    text,
    wrong_shape,
)
from coatcheck_proxy.wire.walker import RequestWalker, Rule

_LONGEST_USER_ID = 512
_ROLES = ("system", "assistant")
"""Any other role is inspected as a user."""


def read_request(body: Json, walker: RequestWalker) -> None:
    messages = objects(body, "messages")
    if not (messages or previous_message(body)):
        raise wrong_shape("messages", "a list of at least one message")
    # Tools come first, as in the prompt: a value's type is settled by the part that never changes.
    for key, read in (("tools", read_tool), ("mcp_servers", read_server)):
        for index in range(len(objects(body, key))):
            read(walker, body[key], index)
    if body.get("system"):
        walker.begin("system")
        _CONTENT(walker, body, "system")
    for message in messages:
        if not isinstance(message.get("role"), str):
            raise wrong_shape("role", "a string in every message")
        if not isinstance(message.get("content"), str | list | None):
            raise wrong_shape("content", "a string or a list of blocks")
        walker.begin(message["role"] if message["role"] in _ROLES else "user")
        walker.walk(message, _MESSAGE)
    walker.begin("")
    walker.walk(body, _REQUEST)


def _block(walker: RequestWalker, holder: Any, key: Any) -> None:
    block = holder[key]
    if not isinstance(block, dict):
        text(walker, holder, key)
        return
    kind = str(block.get("type"))
    if read := _BLOCKS.get(kind):
        read(walker, holder, key)
    elif kind.endswith("tool_result"):
        _result(walker, holder, key)
    else:
        _OTHER(walker, holder, key)


def _call(walker: RequestWalker, holder: Any, key: Any) -> None:
    call = holder[key]
    walker.walk(call, _CALL)
    if isinstance(call.get("id"), str):
        walker.parts.called[call["id"]] = str(call.get("toolset_name") or call.get("name"))


def _result(walker: RequestWalker, holder: Any, key: Any) -> None:
    """One message can hold several results beside the user's own words, and each is a message of its own."""
    result, outer = holder[key], walker.message
    if result["type"] != "tool_result" and outer.by_model:
        walker.begin("tool", by_model=True)
    else:
        answers = result.get("tool_use_id")
        walker.begin("tool", answers=answers if isinstance(answers, str) else None)
    walker.walk(result, _RESULT)
    walker.message = outer


def _tool_change(walker: RequestWalker, holder: Any, key: Any) -> None:
    outer = walker.message
    walker.walk(holder[key], _TOOL_CHANGE)
    walker.message = outer


def _attachment(walker: RequestWalker, holder: Any, key: Any) -> None:
    """An image, a document or an upload. What the provider's own tools fetched has been there already."""
    block = holder[key]
    source = block.get("source")
    kind = source.get("type") if block["type"] == "document" and isinstance(source, dict) else None
    is_providers = walker.message.role == "tool" and walker.message.by_model
    if kind not in ("text", "content") and not is_providers:
        walker.parts.media.append((holder, key))
    if block["type"] == "document":
        walker.parts.documents.append(None)
    walker.walk(block, _PLAIN_DOCUMENT if kind == "text" else _ATTACHMENT)


def _document_text(walker: RequestWalker, holder: Any, key: Any) -> None:
    if added := text(walker, holder, key):
        added.anchors = []
        walker.parts.documents[-1] = added


_CONTENT = one_or_many(_block)
_FIELDS = block_fields(_block, read_citation)
# The types of other vendors' blocks tell whether they are media.
_OTHER = content(_FIELDS)
_CALL = _FIELDS | {"id": call_id}
_RESULT = _FIELDS | {"tool_use_id": call_id}
_TOOL_CHANGE = _FIELDS | {"tool": fields(REFERENCE | {"definition": read_tool})}
_SOURCE: dict[str, Rule] = {
    **identifiers("type media_type file_id"),
    "data": sealed,
    "url": address,
    "content": _CONTENT,
}
_ATTACHMENT = _FIELDS | {"source": fields(_SOURCE)}
_PLAIN_DOCUMENT = _FIELDS | {"source": fields(_SOURCE | {"data": _document_text, "content": text})}
_BLOCKS: dict[str, Rule] = {
    **same_rule("text thinking connector_text", fields(_FIELDS)),
    **{kind: fields(_FIELDS | rules) for kind, rules in BY_TYPE.items()},
    **same_rule("image document container_upload", _attachment),
    **same_rule("tool_addition tool_removal", _tool_change),
    "tool_use": _call,
}

_AMOUNT = fields({"type": identifier, **same_rule("value total remaining", number)})
_OUTPUT = fields({"effort": identifier, "format": schema, "task_budget": _AMOUNT})
_MESSAGE: dict[str, Rule] = {**identifiers("role clear_at"), "content": _CONTENT, "output_config": _OUTPUT}
_GENERATION: dict[str, Rule] = {
    **MODEL,
    "max_tokens": number,
    "speed": identifier,
    "output_config": _OUTPUT,
    "thinking": fields(
        {
            **identifiers("type display"),
            "budget_tokens": number,
            "block_binding": fields(identifiers("prefix_mismatch_behavior")),
        }
    ),
}
_EDIT = fields(
    {
        "type": identifier,
        "instructions": text,
        **same_rule("exclude_tools clear_tool_inputs", either(bool, no_text, each(label))),
        **same_rule("trigger keep clear_at_least", either(str, identifier, _AMOUNT)),
    }
)
_CONTAINER = fields({"id": identifier, "skills": each(fields(identifiers("type skill_id version")))})
_TICKET = fields({**identifiers("type mode"), "token": sealed})
_REQUEST: dict[str, Rule] = {
    **_GENERATION,
    **same_rule("messages system tools mcp_servers", read_elsewhere),
    **identifiers("stream service_tier inference_geo"),
    **same_rule("temperature top_p top_k server_timeout_minutes", number),
    "stop_sequences": text,
    "metadata": fields({"user_id": bounded(_LONGEST_USER_ID, is_id=True)}),
    **same_rule("thread diagnostics billing_policy", fields(identifiers("type previous_message_id bill_to"))),
    **same_rule("fallback_credit_token resumption", either(str, sealed, _TICKET)),
    "tool_choice": fields(REFERENCE),
    "cache_control": CACHE_MARKER,
    "output_format": schema,
    "container": either(str, identifier, _CONTAINER),
    "compaction": _EDIT,
    "context_management": fields({"edits": each(_EDIT)}),
    "fallbacks": either(str, identifier, each(fields(_GENERATION))),
}
