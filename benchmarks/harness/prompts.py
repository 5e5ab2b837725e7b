"""Requests with a planted person, and the check that a contender masked and restored them."""

from collections.abc import Sequence
from typing import NamedTuple

from benchmarks.harness.client import API_KEY, BenchmarkError, Client, Reply, encode
from benchmarks.harness.mock import CLOSING, OPENING
from benchmarks.harness.texts import Json, Texts

CHAT, RESPONSES, EMBEDDINGS = "/v1/chat/completions", "/v1/responses", "/v1/embeddings"
CALLBACK = "/v1/tool-calls/execute"


class Prompt(NamedTuple):
    """`text` ends in a sentence with `name` and `email`, which the mock repeats as it received them."""

    text: str
    name: str
    email: str

    def is_in(self, reply: Reply) -> bool:
        return f"{self.name} at {self.email}" in reply.text()


def prompt(texts: Texts, size: int = 0, kind: str = "prose") -> Prompt:
    """`size` counts the planted sentence, and 0 gives that alone."""
    name, email = texts["name"], texts["email"]
    planted = f"Please{OPENING}{name} at {email}{CLOSING}"
    text = f"{texts.of_kind(kind, size - len(planted) - 1)} {planted}" if size else planted
    return Prompt(text, name, email)


def chat(content: str | Sequence[Json], model: str = "mock", **fields: object) -> bytes:
    messages = [{"role": "user", "content": content}] if isinstance(content, str) else content
    return encode(CHAT, {"model": model, "messages": messages, **fields})


class Conversation:
    """Turn 20 has 39 messages and 29,000 characters. Each call of `new_turn` is another way to go on."""

    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self.earlier = [
            {"role": ("user", "assistant")[n % 2], "content": texts.prose(763)} for n in range(37)
        ]

    def new_turn(self) -> tuple[list[Json], Prompt]:
        """The model's last answer and the user's next message: 750 characters."""
        answer, sent = self._texts.prose(400), prompt(self._texts, 350)
        return [{"role": "assistant", "content": answer}, {"role": "user", "content": sent.text}], sent


def agent_history(texts: Texts, kind: str = "prose") -> list[Json]:
    """A long session of an agent: 500,000 characters in 124 messages."""
    turns = [{"role": ("user", "assistant")[n % 2], "content": texts.of_kind(kind, 4000)} for n in range(123)]
    return [{"role": "system", "content": texts.prose(8000)}, *turns]


def responses(content: str | Sequence[Json], model: str = "mock", **fields: object) -> bytes:
    return encode(RESPONSES, {"model": model, "input": content, **fields})


def embeddings(inputs: str | Sequence[str]) -> bytes:
    return encode(EMBEDDINGS, {"model": "mock", "input": inputs, "encoding_format": "base64"})


class Outcome(NamedTuple):
    name_masked: bool
    email_masked: bool
    restored: bool


async def outcome(mock: Client, sent: Prompt, reply: Reply) -> Outcome:
    """What became of the planted person. Nothing else may have reached the mock since `reply`."""
    seen = (await mock.send(encode("/last"))).body.decode()
    _, found, seen = seen.rpartition(OPENING)
    if not found:
        raise BenchmarkError("The mock did not receive the planted sentence.")
    seen = seen.partition(CLOSING)[0]
    return Outcome(
        not any(word in seen for word in sent.name.split()), sent.email not in seen, sent.is_in(reply)
    )


def as_caller(request: bytes, name: str) -> bytes:
    """Coatcheck's caches are per caller, so one text can be fresh twice."""
    return request.replace(API_KEY.encode(), f"{API_KEY}-{name}".encode(), 1)
