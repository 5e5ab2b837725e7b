"""Formats that take a string or a list of strings."""

from coatcheck.errors import InvalidInputError
from coatcheck_proxy.codec import Json
from coatcheck_proxy.wire.openai.common import OpenAIWire
from coatcheck_proxy.wire.openai.fields import REQUEST_SETTINGS, content
from coatcheck_proxy.wire.rules import as_role, read_elsewhere, text, wrong_shape
from coatcheck_proxy.wire.walker import RequestWalker

_PART = content({"text": text})


def read_strings(body: Json, key: str, walker: RequestWalker) -> None:
    value = body.get(key)
    if isinstance(value, str):
        as_role("user", text)(walker, body, key)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            if not isinstance(item, str | dict):
                raise InvalidInputError(
                    f"`{key}` holds token ids, which cannot be scanned. Send text: in LangChain, "
                    "`OpenAIEmbeddings(check_embedding_ctx_length=False)`.",
                    code="unsupported_content",
                )
            walker.begin("user")
            _PART(walker, value, index)
    else:
        raise wrong_shape(key, "a string or a list of strings")
    walker.begin("")
    walker.walk(body, {**REQUEST_SETTINGS, key: read_elsewhere, "suffix": as_role("user", text)})


class Moderations(OpenAIWire):
    route = "moderations"
    has_prompt = False

    def read_request(self, body: Json, walker: RequestWalker) -> None:
        read_strings(body, "input", walker)


class Embeddings(OpenAIWire):
    route = "embeddings"
    has_prompt = False
    lasting_tokens = True

    def read_request(self, body: Json, walker: RequestWalker) -> None:
        read_strings(body, "input", walker)
