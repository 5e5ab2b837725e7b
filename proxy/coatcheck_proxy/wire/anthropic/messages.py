"""The routes of the Messages API."""

from collections.abc import Iterable, Sequence

from coatcheck_proxy.codec import Json
from coatcheck_proxy.errors import invalid_reply
from coatcheck_proxy.wire.anthropic.attachments import in_messages
from coatcheck_proxy.wire.anthropic.citations import Citations
from coatcheck_proxy.wire.anthropic.dialect import ANTHROPIC
from coatcheck_proxy.wire.anthropic.reply import error_of, read_message
from coatcheck_proxy.wire.anthropic.request import read_request
from coatcheck_proxy.wire.anthropic.signed import SignedBlocks
from coatcheck_proxy.wire.anthropic.stream import MessagesStream
from coatcheck_proxy.wire.anthropic.threads import previous_message, stored_history
from coatcheck_proxy.wire.anthropic.tool_lists import blocks_of, list_tools
from coatcheck_proxy.wire.attachments import Attachment
from coatcheck_proxy.wire.base import Reader, StoredHistory, StoredReply, Wire
from coatcheck_proxy.wire.parts import Slot, Text
from coatcheck_proxy.wire.rules import objects
from coatcheck_proxy.wire.toolset import Toolset
from coatcheck_proxy.wire.walker import ReplyWalker, RequestWalker


class _Prompt(Wire):
    dialect = ANTHROPIC
    signed = SignedBlocks()

    def list_tools(self, body: Json, toolset: Toolset) -> None:
        list_tools(body, toolset)

    def read_request(self, body: Json, walker: RequestWalker) -> None:
        read_request(body, walker)

    def attachments(self, body: Json, media: Sequence[Slot]) -> Iterable[Attachment]:
        return in_messages(body, media)

    def add_note(self, body: Json, note: str, *, apart: bool) -> None:
        if previous_message(body):
            return  # a thread keeps the system prompt that it began with
        system = body.get("system")
        if not system:
            body["system"] = note
        elif isinstance(system, list):
            system.append(_text(note))
        elif isinstance(system, str):
            body["system"] = [_text(system), _text(note)] if apart else f"{system}\n\n{note}"

    def tool_schemas(self, body: Json) -> Iterable[Slot]:
        blocks = list(blocks_of(body))
        blocks += [change for block in blocks for change in objects(block, "tool_changes")]
        added = [block["tool"].get("definition") for block in blocks if _has_object(block, "tool")]
        tools = [*objects(body, "tools"), *added]
        return [(tool, "input_schema") for tool in tools if _has_object(tool, "input_schema")]

    def reply_schemas(self, body: Json) -> Iterable[Slot]:
        config = body["output_config"] if _has_object(body, "output_config") else {}
        formats = (config.get("format"), body.get("output_format"))
        return [(format_, "schema") for format_ in formats if _has_object(format_, "schema")]

    def error_of(self, body: Json) -> Json | None:
        return error_of(body)


class CountTokens(_Prompt):
    route = "messages/count_tokens"


class Messages(_Prompt):
    route = "messages"
    has_text = True

    def read_reply(self, body: Json, walker: ReplyWalker) -> None:
        if "content" not in body and not error_of(body):
            raise invalid_reply("has no content")
        read_message(body, walker)

    def point_back(self, body: Json, documents: Sequence[Text | None]) -> None:
        Citations(documents).point_back(body)

    def stream(self) -> Reader:
        return MessagesStream()

    def stored_history(self, body: Json) -> StoredHistory | None:
        return stored_history(body)

    def stored_reply(self, reply: Json) -> StoredReply | None:
        return StoredReply(reply["id"], (), ()) if isinstance(reply.get("id"), str) else None


def _text(words: str) -> Json:
    return {"type": "text", "text": words}


def _has_object(holder: object, key: str) -> bool:
    return isinstance(holder, dict) and isinstance(holder.get(key), dict)
