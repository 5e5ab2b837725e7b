"""Requests in Anthropic's format, and the check that their replies were restored."""

from collections.abc import Sequence

import orjson

from benchmarks.harness.client import Reply, encode
from benchmarks.harness.prompts import Prompt
from benchmarks.harness.texts import Json


def messages(
    content: str | Sequence[Json], model: str = "mock", tools: Sequence[Json] = (), **fields: object
) -> bytes:
    """It takes what `chat` takes."""
    turns = [{"role": "user", "content": content}] if isinstance(content, str) else content
    if tools:
        fields["tools"] = [
            {"input_schema" if key == "parameters" else key: value for key, value in tool["function"].items()}
            for tool in tools
        ]
    body = {"model": model, "max_tokens": 1024, "messages": turns, **fields}
    return encode("/v1/messages", body, {"anthropic-version": "2023-06-01"})


class MessagesPrompt(Prompt):
    def is_in(self, reply: Reply) -> bool:
        if reply.body.startswith(b"{"):
            text = reply.json()["content"][0]["text"]
        else:
            events = (orjson.loads(line[5:]) for line in reply.body.split(b"\n") if line.startswith(b"data:"))
            text = "".join(event.get("delta", {}).get("text", "") for event in events)
        return f"{self.name} at {self.email}" in text
