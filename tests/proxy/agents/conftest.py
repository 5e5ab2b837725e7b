import json

import pytest
from fastapi import Response

from coatcheck.testing import ToolCall, Turn
from coatcheck_proxy.testing.render import render
from tests.support.replies import tool, user

PRESET = {"tools": {"presets": ["coding-agents"]}}
OPENCODE = {"user-agent": "opencode/1.19.5", "x-opencode-session-id": "ses_1"}


class Agent:
    """Stands for a coding agent: sends a file as a tool's result, and returns the call that the model makes."""

    def __init__(self, client, upstream, headers):
        self.client, self.upstream, self.headers = client, upstream, headers

    def show(self, file, name="write", answer=lambda seen: {"content": seen}, *, system=None, tools=()):
        """`answer` makes the call's arguments of the file as the model saw it, which `seen` keeps."""

        async def override(request):
            self.request, self.seen = request, request["messages"][-1]["content"]
            kind, chunks = render(
                "chat/completions", Turn(calls=[ToolCall(name, answer(self.seen))]), request
            )
            return Response(chunks[0], media_type=kind)

        self.upstream.override = override
        call = {"id": "call_0", "type": "function", "function": {"name": "read", "arguments": "{}"}}
        messages = [
            *([{"role": "system", "content": system}] if system else []),
            *user("Go on."),
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "call_0", "content": file},
        ]
        reply = self.client.chat.completions.create(
            model="m", messages=messages, tools=[tool(name), *tools], extra_headers=self.headers
        )
        return json.loads(reply.choices[0].message.tool_calls[0].function.arguments)


@pytest.fixture
def agent(start, upstream):
    def agent(config=PRESET, headers=OPENCODE, **options):
        return Agent(start(config, **options), upstream, headers)

    return agent
