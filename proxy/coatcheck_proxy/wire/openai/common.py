"""What all of OpenAI's formats and streams have in common."""

from abc import abstractmethod
from collections.abc import Iterable

from coatcheck_proxy.codec import Json, encode
from coatcheck_proxy.wire.base import Reader, Wire, read_event
from coatcheck_proxy.wire.openai.additions import reply_schemas_in
from coatcheck_proxy.wire.openai.dialect import OPENAI
from coatcheck_proxy.wire.parts import Slot, Step


def _error_of(body: Json) -> Json | None:
    if body.get("error") or body.get("type") == "error":
        return {"error": body.get("error") or body}
    return None


class OpenAIWire(Wire):
    dialect = OPENAI

    def reply_schemas(self, body: Json) -> Iterable[Slot]:
        return reply_schemas_in(body)

    def error_of(self, body: Json) -> Json | None:
        return _error_of(body)

    def drop_model_text(self, error: Json) -> bool:
        """Groq's errors quote it."""
        inner = error.get("error")
        return isinstance(inner, dict) and inner.pop("failed_generation", None) is not None


class OpenAIStream(Reader):
    def __init__(self) -> None:
        super().__init__()
        self.said_done = False

    def read(self, data: bytes, nesting: int) -> list[Step]:
        if data.startswith(b"[DONE]"):
            self.ended = self.said_done = True
            return []
        event = read_event(data, nesting)
        if failure := _error_of(event):
            self.ended, self.failure = True, failure
            return []
        return self.read_event(event)

    @abstractmethod
    def read_event(self, event: Json) -> list[Step]: ...

    def encode(self, event: Json) -> bytes:
        return b"data: %b\n\n" % encode(event)
