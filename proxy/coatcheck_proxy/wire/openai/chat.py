"""Chat Completions requests, and the older Completions, whose replies have the same frame."""

from collections.abc import Iterable, Sequence
from typing import Any

from coatcheck_proxy.codec import Json
from coatcheck_proxy.wire.attachments import Attachment
from coatcheck_proxy.wire.base import Reader
from coatcheck_proxy.wire.openai.additions import note_in_chat, tool_schemas_in
from coatcheck_proxy.wire.openai.attachments import in_chat
from coatcheck_proxy.wire.openai.chat_reply import read_completion
from coatcheck_proxy.wire.openai.chat_stream import ChatStream
from coatcheck_proxy.wire.openai.common import OpenAIWire
from coatcheck_proxy.wire.openai.fields import (
    CACHE_MARKER,
    REQUEST_SETTINGS,
    ROLES,
    content,
    media,
    reasoning,
)
from coatcheck_proxy.wire.openai.plain import read_strings
from coatcheck_proxy.wire.openai.tool_lists import drop_if_empty, inner_of, list_choice, list_tools
from coatcheck_proxy.wire.openai.tools import read_choice, read_tools
from coatcheck_proxy.wire.parts import Slot
from coatcheck_proxy.wire.rules import (
    as_role,
    call_id,
    each,
    fields,
    identifier,
    identifiers,
    label,
    no_text,
    objects,
    read_elsewhere,
    same_rule,
    schema,
    sealed,
    search_filter,
    text,
    wrong_shape,
)
from coatcheck_proxy.wire.sealed import SEALED_KEYS
from coatcheck_proxy.wire.toolset import Toolset
from coatcheck_proxy.wire.walker import ReplyWalker, RequestWalker, Rule

_SIGNED: dict[str, Rule] = {
    **dict.fromkeys(SEALED_KEYS, sealed),
    **same_rule("reasoning_details thinking_blocks", reasoning),
}
# Where Gemini and LiteLLM put signatures, in messages and in calls.
_VENDORS: dict[str, Rule] = {
    **_SIGNED,
    "extra_content": fields({"google": fields(_SIGNED)}),
    "provider_specific_fields": fields(_SIGNED),
}
_FUNCTION = fields({"name": label, **same_rule("arguments parsed_arguments input", text)})
_CALL = fields(
    {**_VENDORS, **identifiers("type index"), "id": call_id, **same_rule("function custom", _FUNCTION)}
)


def _call(walker: RequestWalker, holder: Any, key: Any) -> None:
    _CALL(walker, holder, key)
    call = holder[key]
    if isinstance(call, dict) and isinstance(call.get("id"), str):
        walker.parts.called[call["id"]] = str(inner_of(call, nested=True).get("name"))


_MESSAGE: dict[str, Rule] = {
    **_VENDORS,
    "role": identifier,
    "content": content({**_SIGNED, **same_rule("text refusal", text), "thinking": reasoning}),
    **same_rule("refusal reasoning reasoning_content parsed", text),
    "tool_calls": each(_call),
    "function_call": _FUNCTION,
    "tool_call_id": call_id,
    "cache_control": CACHE_MARKER,
    "audio": media,
    # Ollama's own way to attach pictures.
    "images": media,
}
_RESULT = _MESSAGE | {"name": label}


def _sign_in(walker: RequestWalker, holder: Any, key: Any) -> None:
    (no_text if isinstance(holder[key], str) else text)(walker, holder, key)


# Azure signs in to the search index with these.
_AUTHENTICATION = fields(
    {
        **identifiers("type managed_identity_resource_id"),
        **same_rule("key key_id encoded_api_key access_token connection_string username password", _sign_in),
    }
)
_SERVICE = {"authentication": _AUTHENTICATION, **identifiers("type endpoint index_name deployment_name")}
_SOURCE = fields(
    {
        "type": identifier,
        "parameters": fields({**_SERVICE, "embedding_dependency": fields(_SERVICE), "filter": search_filter}),
    }
)
_REQUEST: dict[str, Rule] = {
    **REQUEST_SETTINGS,
    **same_rule("messages tools functions tool_choice function_call", read_elsewhere),
    **same_rule("prediction stop", text),
    "response_format": schema,
    "audio": fields(identifiers("voice format")),
    "data_sources": each(_SOURCE),
    # vLLM puts these into the prompt.
    "documents": as_role("tool", text),
}


class Completions(OpenAIWire):
    route = "completions"
    has_text = True

    def read_request(self, body: Json, walker: RequestWalker) -> None:
        read_strings(body, "prompt", walker)

    def read_reply(self, body: Json, walker: ReplyWalker) -> None:
        read_completion(body, walker)

    def stream(self) -> Reader:
        return ChatStream()


class Chat(OpenAIWire):
    route = "chat/completions"
    has_text = True

    def list_tools(self, body: Json, toolset: Toolset) -> None:
        list_tools(toolset, body, "tools", nested=True)
        list_tools(toolset, body, "functions", nested=False)
        if body.get("web_search_options") is not None:
            toolset.offer("web_search", body, "web_search_options")
        list_choice(toolset, body, "tool_choice", nested=True)
        list_choice(toolset, body, "function_call", nested=False)
        toolset.mend(lambda: drop_if_empty(body, "tools", "tool_choice", "parallel_tool_calls"))
        toolset.mend(lambda: drop_if_empty(body, "functions", "function_call"))

    def add_note(self, body: Json, note: str, *, apart: bool) -> None:
        note_in_chat(body, note, apart=apart)

    def tool_schemas(self, body: Json) -> Iterable[Slot]:
        return [*tool_schemas_in(body.get("tools")), *tool_schemas_in(body.get("functions"))]

    def attachments(self, body: Json, media: Sequence[Slot]) -> Iterable[Attachment]:
        return in_chat(body, media)

    def read_request(self, body: Json, walker: RequestWalker) -> None:
        if not objects(body, "messages"):
            raise wrong_shape("messages", "a list of at least one message")
        # Tools come first, as in the prompt: a value's type is settled by the part that never changes.
        read_tools(walker, body, "tools", nested=True)
        read_tools(walker, body, "functions", nested=False)
        read_choice(walker, body, "tool_choice", nested=True)
        read_choice(walker, body, "function_call", nested=False)
        for message in body["messages"]:
            if not isinstance(message.get("role"), str):
                raise wrong_shape("role", "a string in every message")
            if not isinstance(message.get("content"), str | list | None):
                raise wrong_shape("content", "a string or a list of parts")
            role, answers = ROLES.get(message["role"], "user"), message.get("tool_call_id")
            walker.begin(role, answers=answers if isinstance(answers, str) else None)
            walker.walk(message, _RESULT if role == "tool" else _MESSAGE)
        walker.begin("")
        walker.walk(body, _REQUEST)

    def read_reply(self, body: Json, walker: ReplyWalker) -> None:
        read_completion(body, walker)

    def stream(self) -> Reader:
        return ChatStream()
