"""What the pipeline asks of a wire format."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from coatcheck_proxy.codec import Json, decode_object, encode
from coatcheck_proxy.errors import invalid_reply
from coatcheck_proxy.wire.attachments import Attachment
from coatcheck_proxy.wire.dialect import Dialect
from coatcheck_proxy.wire.parts import Channel, Slot, Step, Text
from coatcheck_proxy.wire.toolset import Toolset
from coatcheck_proxy.wire.walker import ReplyWalker, RequestWalker


class StoredHistory(NamedTuple):
    """How a request refers to history that the provider keeps, and whether it adds to it."""

    previous: str | None
    """The reply that it goes on from."""
    conversation: str | None
    store: bool
    items: Sequence[str] = ()
    summaries: Sequence[Sequence[str]] = ()
    """The names of each encrypted summary. One stands for messages that the request no longer holds."""


class StoredReply(NamedTuple):
    """The names by which later requests can refer to a reply."""

    id: str | None
    items: Sequence[str]
    summaries: Sequence[str]


def read_event(data: bytes, nesting: int) -> Json:
    try:
        return decode_object(data, nesting)
    except ValueError:
        raise invalid_reply("has an event that is not a JSON object") from None


class Reader(ABC):
    """Reads one reply as steps, and spells the events that go to the client."""

    end_marker = b""
    """Sent after the last event."""
    is_one_message = False
    """Its running texts are parts of one message, and are inspected together."""
    frame_bytes = 300
    """About what an event's own fields take. They are not kept when its content is set aside."""

    def __init__(self) -> None:
        self.ended = False
        """Nothing that follows is part of the reply."""
        self.failure: Json | None = None
        """The provider's own error, if the reply is one or ended in one."""
        self.reply: Json | None = None
        """The whole reply, where the format has it in one piece."""

    def cite(self, documents: Sequence[Text | None]) -> None:  # noqa: B027
        """Before the first event: the request's texts that the reply can point into."""

    @abstractmethod
    def read(self, data: bytes, nesting: int) -> list[Step]:
        """Takes the data of one event. It returns no step for what it sets aside until `finish`."""

    @abstractmethod
    def finish(self) -> list[Step]:
        """The steps that were set aside. Raises if the reply broke off."""

    @abstractmethod
    def encode(self, event: Json) -> bytes: ...

    def piece(self, channel: Channel, text: str) -> Json:
        """An event that adds this text to a channel."""
        raise NotImplementedError

    def error(self, body: Json) -> bytes:
        """An event that makes the SDK raise."""
        return self.encode(body)


class Signed(ABC):
    """The blocks of a request that the provider has signed together with all that came before them."""

    @abstractmethod
    def signatures(self, body: Json) -> list[str]: ...

    @abstractmethod
    def is_refusal(self, error: bytes) -> bool:
        """Whether the body of an error says that one of them no longer fits."""

    @abstractmethod
    def refused(self, body: Json, error: bytes) -> list[str]:
        """The signatures of the blocks that the request must then do without."""

    @abstractmethod
    def leave_out(self, body: Json, signatures: Collection[str]) -> None: ...


class Wire(ABC):
    """One route's format. It says where things sit, and decides nothing."""

    dialect: Dialect
    route: str
    has_prompt = True
    """False if its texts are no conversation that could come again."""
    has_text = False
    """False if its replies hold none, and pass byte for byte."""
    lasting_tokens = False
    """Its tokens end up in the user's own store, so they go by caller and need a lasting key."""
    signed: Signed | None = None

    def list_tools(self, body: Json, toolset: Toolset) -> None:  # noqa: B027
        """Only for formats that have tools."""

    @abstractmethod
    def read_request(self, body: Json, walker: RequestWalker) -> None: ...

    def attachments(self, body: Json, media: Sequence[Slot]) -> Iterable[Attachment]:
        """Those of the walker's media that text can stand in for."""
        return ()

    def add_note(self, body: Json, note: str, *, apart: bool) -> None:  # noqa: B027
        """Only for formats that have a system prompt. With `apart`, the client's own text stays as it is."""

    def tool_schemas(self, body: Json) -> Iterable[Slot]:
        """Where the JSON Schemas of the tools' arguments sit."""
        return ()

    def reply_schemas(self, body: Json) -> Iterable[Slot]:
        """Where a JSON Schema sits that the reply's text must fit."""
        return ()

    def read_reply(self, body: Json, walker: ReplyWalker) -> None:  # noqa: B027
        """Only for formats that have text."""

    def point_back(self, body: Json, documents: Sequence[Text | None]) -> None:  # noqa: B027
        """Makes a plain reply's offsets into the request's documents those of the originals."""

    def stream(self) -> Reader | None:
        return None

    def model(self, body: Json) -> str | None:
        return body["model"] if isinstance(body.get("model"), str) else None

    def wants_stream(self, body: Json) -> bool:
        return body.get("stream") is True

    @abstractmethod
    def error_of(self, body: Json) -> Json | None:
        """The error in a reply or event, as the body that the client gets for it."""

    def drop_model_text(self, error: Json) -> bool:
        """Takes what the model wrote out of an error's body, and says whether there was any."""
        return False

    def stored_history(self, body: Json) -> StoredHistory | None:
        return None

    def stored_reply(self, reply: Json) -> StoredReply | None:
        return None


class WholeReply(Reader):
    """A plain reply is a stream of one event."""

    def __init__(self, wire: Wire) -> None:
        super().__init__()
        self._wire = wire
        self._documents: Sequence[Text | None] = ()

    def cite(self, documents: Sequence[Text | None]) -> None:
        self._documents = documents

    def read(self, data: bytes, nesting: int) -> list[Step]:
        try:
            self.reply = body = decode_object(data, nesting)
        except ValueError:
            raise invalid_reply("is not a JSON object") from None
        self.failure = self._wire.error_of(body)
        if self._documents:
            self._wire.point_back(body, self._documents)
        walker = ReplyWalker()
        self._wire.read_reply(body, walker)
        return [Step(body, closing=True, parts=walker.parts)]

    def finish(self) -> list[Step]:
        return []

    def encode(self, event: Json) -> bytes:
        return encode(event)


class ToolRequest(NamedTuple):
    """A call that an application sends to the callback."""

    id: str
    name: str
    arguments: str
    is_json: bool
    result: Json
    """The message or item that answers it, so far without its text."""
    result_key: str
    failure_key: str | None = None
    """Where the format has one: the field of the result that says that the tool failed."""

    def __repr__(self) -> str:
        return "ToolRequest()"
