"""Where attachments sit in chat and Responses requests, and the text parts that take their place."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from coatcheck_proxy.codec import Json
from coatcheck_proxy.wire.attachments import Attachment, newest_user_message, string_at
from coatcheck_proxy.wire.openai.fields import ROLES
from coatcheck_proxy.wire.parts import Slot

_CACHE_MARKERS = ("cache_control", "prompt_cache_breakpoint")
_PICTURES_AND_SOUND = ("data:image/", "data:audio/", "data:video/")


def in_chat(body: Json, media: Sequence[Slot]) -> Iterator[Attachment]:
    found = {id(holder[key]) for holder, key in media}
    messages = body["messages"]
    newest = newest_user_message([ROLES.get(message["role"], "user") for message in messages])
    for index, message in enumerate(messages):
        yield from _in_parts(message.get("content"), found, "text", is_new=index == newest)
        for key in ("audio", "images"):
            if message.get(key):
                yield Attachment(partial(_move_into_content, message, key), is_new=index == newest)


def in_responses(body: Json, media: Sequence[Slot]) -> Iterator[Attachment]:
    """A computer's screenshot is not listed, and so is refused: the provider takes no text in its place."""
    found = {id(holder[key]) for holder, key in media}
    items = body["input"] if isinstance(body.get("input"), list) else []
    roles = [_role(item) for item in items]
    newest = newest_user_message(roles)
    for index, item in enumerate(items):
        text_type = "output_text" if roles[index] == "assistant" else "input_text"
        for key in ("content", "output"):
            yield from _in_parts(item.get(key), found, text_type, is_new=index == newest)
        yield from _in_parts(item.get("outputs"), found, "logs", is_new=False)
        if item.get("type") == "image_generation_call" and item.get("result"):
            yield Attachment(partial(_put_message, items, index))
        elif item.get("type") == "video_read_call_output" and id(item.get("output")) in found:
            yield Attachment(partial(item.__setitem__, "output"))
    variables = body["prompt"].get("variables") if isinstance(body.get("prompt"), dict) else None
    for name, value in (variables or {}).items():
        if isinstance(value, dict) and id(value) in found:
            yield _attachment(variables, name, "input_text", is_new=True)


def _role(item: Json) -> str:
    if "role" in item:
        return ROLES.get(str(item["role"]), "user")
    return "tool" if str(item.get("type")).endswith("_output") else "assistant"


def _in_parts(parts: object, found: set[int], text_type: str, *, is_new: bool) -> Iterator[Attachment]:
    if not isinstance(parts, list):
        return
    for index, part in enumerate(parts):
        if isinstance(part, dict) and id(part) in found:
            attachment = _attachment(parts, index, text_type, is_new=is_new)
            attachment.parts_after = len(parts) - index - 1
            yield attachment


def _attachment(holder: Any, key: Any, text_type: str, *, is_new: bool) -> Attachment:
    part = holder[key]
    attachment = Attachment(partial(_put_text, holder, key, text_type), is_new=is_new)
    file = part.get("file", part)
    url = string_at(part, "image_url") or string_at(part.get("image_url"), "url")
    if part.get("type") in ("file", "input_file"):
        attachment.is_file, attachment.name = True, string_at(file, "filename")
        url = string_at(file, "file_url")
        attachment.data = string_at(file, "file_data") or (url if url.startswith("data:") else None)
    elif url.startswith("data:") and not url.startswith(_PICTURES_AND_SOUND):
        # Gemini and LiteLLM take a PDF in a picture's place.
        attachment.is_file, attachment.data = True, url
    else:
        attachment.data = url or None
    return attachment


def _put_text(holder: Any, key: Any, text_type: str, text: str) -> None:
    markers = {name: value for name, value in holder[key].items() if name in _CACHE_MARKERS}
    holder[key] = {"type": text_type, "logs" if text_type == "logs" else "text": text, **markers}


def _put_message(items: list[Json], index: int, text: str) -> None:
    items[index] = {"type": "message", "role": "assistant", "content": text}


def _move_into_content(message: Json, key: str, text: str) -> None:
    del message[key]
    content = message.get("content")
    if isinstance(content, list):
        content.append({"type": "text", "text": text})
    else:
        message["content"] = f"{content}\n{text}" if content else text
