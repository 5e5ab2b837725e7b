"""Chat Completions requests, and the older Completions, whose replies have the same frame."""

from coatcheck_proxy.codec import Json
from coatcheck_proxy.wire.base import StreamReader, Wire
from coatcheck_proxy.wire.openai.chat_reply import read_completion
from coatcheck_proxy.wire.openai.chat_stream import ChatStream
from coatcheck_proxy.wire.openai.plain import read_strings
from coatcheck_proxy.wire.openai.tools import drop_if_empty, read_choice, read_tools
from coatcheck_proxy.wire.parts import Parts
from coatcheck_proxy.wire.rules import (
    REQUEST_SETTINGS,
    ROLES,
    Rule,
    as_role,
    call_id,
    content,
    each,
    fields,
    keep,
    kept,
    label,
    media,
    objects,
    opaque,
    sealed,
    signed,
    text,
    walk,
    wrong_shape,
)

_FUNCTION = fields({"name": label, **kept("arguments parsed_arguments input", text)})
_MESSAGE: dict[str, Rule] = {
    "role": keep,
    "content": content({"type": keep, **kept("text refusal", text), "thinking": signed}),
    **kept("refusal reasoning reasoning_content parsed", text),
    "reasoning_details": signed,
    "tool_calls": each(fields({"id": call_id, "type": keep, "function": _FUNCTION, "custom": _FUNCTION})),
    "function_call": _FUNCTION,
    "tool_call_id": call_id,
    "audio": media,
    # Ollama's own way to attach pictures.
    "images": media,
}
_RESULT = _MESSAGE | {"name": label}
_SOURCE = fields(
    {"type": keep, "parameters": fields({"authentication": sealed, **kept("endpoint index_name")})}
)
_REQUEST: dict[str, Rule] = {
    **REQUEST_SETTINGS,
    **kept("messages tools functions tool_choice function_call", opaque),
    **kept("response_format prediction stop", text),
    "audio": fields(kept("voice format")),
    "data_sources": each(_SOURCE),
    # vLLM puts these into the prompt.
    "documents": as_role("tool", text),
}


class Completions(Wire):
    route = "completions"
    has_text = True

    def read_request(self, body: Json, parts: Parts) -> None:
        read_strings(body, "prompt", parts)

    def read_reply(self, body: Json, parts: Parts) -> None:
        read_completion(body, parts)

    def stream(self) -> StreamReader:
        return ChatStream()


class Chat(Completions):
    route = "chat/completions"

    def read_request(self, body: Json, parts: Parts) -> None:
        assert parts.allows is not None
        if not objects(body, "messages"):
            raise wrong_shape("messages", "a list of at least one message")
        # Tools come first, as in the prompt: a value's type is settled by the part that never changes.
        read_tools(parts, body, "tools", nested=True)
        read_tools(parts, body, "functions", nested=False)
        read_choice(parts, body, "tool_choice", nested=True)
        read_choice(parts, body, "function_call", nested=False)
        drop_if_empty(parts, body, "tools", "tool_choice", "parallel_tool_calls")
        drop_if_empty(parts, body, "functions", "function_call")
        if body.get("web_search_options") is not None and not parts.allows("web_search"):
            parts.removed.append("web_search")
            del body["web_search_options"]
        for message in body["messages"]:
            if not isinstance(message.get("role"), str):
                raise wrong_shape("role", "a string in every message")
            if not isinstance(message.get("content"), str | list | None):
                raise wrong_shape("content", "a string or a list of parts")
            parts.begin(ROLES.get(message["role"], "user"))
            if isinstance(message.get("tool_call_id"), str):
                parts.results[parts.message] = message["tool_call_id"]
            walk(parts, message, _RESULT if parts.role == "tool" else _MESSAGE)
        parts.begin("")
        walk(parts, body, _REQUEST)
