"""Formats that take a string or a list of strings."""

from typing import Any

from coatcheck.errors import InvalidInputError
from coatcheck_proxy.codec import Json
from coatcheck_proxy.wire.base import Wire
from coatcheck_proxy.wire.parts import Parts
from coatcheck_proxy.wire.rules import (
    REQUEST_SETTINGS,
    as_role,
    content,
    keep,
    opaque,
    text,
    walk,
    wrong_shape,
)

_PART = content({"type": keep, "text": text})


def read_strings(body: Json, key: str, parts: Parts) -> None:
    value = body.get(key)
    if not isinstance(value, str | list):
        raise wrong_shape(key, "a string or a list of strings")
    places: list[tuple[Any, Any]] = (
        [(body, key)] if isinstance(value, str) else [(value, i) for i in range(len(value))]
    )
    for holder, place in places:
        if not isinstance(holder[place], str | dict):
            raise InvalidInputError(
                f"`{key}` holds token ids, which cannot be scanned. Send text: in LangChain, "
                "`OpenAIEmbeddings(check_embedding_ctx_length=False)`.",
                code="unsupported_content",
            )
        parts.begin("user")
        _PART(parts, holder, place)
    parts.begin("")
    walk(parts, body, {**REQUEST_SETTINGS, key: opaque, "suffix": as_role("user", text)})


class Moderations(Wire):
    route = "moderations"

    def read_request(self, body: Json, parts: Parts) -> None:
        read_strings(body, "input", parts)


class Embeddings(Moderations):
    route = "embeddings"
    lasting_tokens = True
