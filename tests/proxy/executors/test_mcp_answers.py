"""What the model is told of an MCP server's results and refusals."""

import json

import pytest
from mcp import types
from starlette.responses import JSONResponse, Response

from coatcheck_proxy.executors import Outcome, base, open_executor
from coatcheck_proxy.settings.tools import ExecutorSettings
from tests.support.mcp_server import McpServer
from tests.support.stub_server import Reply, StubServer

ORDER = {"owner": "Zoë", "total": 12.5}
SERIALIZED = '{"owner": "Zoë", "total": 12.5}'


def given(texts: list[str], structured: dict) -> types.CallToolResult:
    return types.CallToolResult(
        content=[types.TextContent(text=t) for t in texts], structured_content=structured
    )


def word() -> str:
    return "shipped"


def number() -> int:
    return 7


def orders() -> list[dict]:
    return [ORDER, ORDER]


@pytest.fixture(scope="module", params=[False, True], ids=["modern", "legacy"])
def mcp(request):
    with McpServer(given, word, number, orders, legacy=request.param) as server:
        yield server


async def run(url, tool="word", **arguments):
    settings = ExecutorSettings(kind="mcp", url=url, headers={"authorization": "Bearer made-up-key"})
    executor = open_executor(tool, settings)
    try:
        return await executor.run(json.dumps(arguments))
    finally:
        await executor.close()


@pytest.mark.parametrize("texts", [[], ["Found one order."], ['{"owner": "Zoë"}'], ["Zoë", "12.5"]])
async def test_structured_content_follows_a_text_that_says_something_else(mcp, texts):
    outcome = await run(mcp.url, "given", texts=texts, structured=ORDER)
    assert outcome == Outcome("\n".join([*texts, SERIALIZED]), False)


@pytest.mark.parametrize(
    "texts", [[SERIALIZED], ["Found:", json.dumps(dict(reversed(ORDER.items())), indent=2)]]
)
async def test_a_serialization_is_not_doubled(mcp, texts):
    assert (await run(mcp.url, "given", texts=texts, structured=ORDER)).text == "\n".join(texts)


async def test_what_the_sdk_wraps_is_not_doubled(mcp):
    assert [(await run(mcp.url, tool)).text for tool in ("word", "number")] == ["shipped", "7"]
    assert (await run(mcp.url, "orders")).text.count("Zoë") == 2


CAUSES = [
    (401, "credentials"),
    (403, "not allow"),
    (404, "executor.url"),
    (429, "too many"),
    (418, ""),
    (502, ""),
]


@pytest.mark.parametrize(("status", "cause"), CAUSES)
async def test_a_status_at_the_handshake_is_named(status, cause):
    with StubServer(lambda request: Reply(b"made-up-key is wrong", status)) as server:
        outcome = await run(server.url)
    assert outcome.failed and f"HTTP {status}" in outcome.text and cause in outcome.text
    assert "made-up-key" not in outcome.text and "may still" not in outcome.text


@pytest.mark.parametrize(("status", "cause"), CAUSES)
@pytest.mark.parametrize("reason", [None, "No quota for made-up-key"])
async def test_a_status_at_the_call_is_named_with_the_servers_reason(mcp, monkeypatch, status, cause, reason):
    real = mcp._app
    error = {"jsonrpc": "2.0", "id": None, "error": {"code": -32000, "message": reason}}
    refusal = JSONResponse(error, status) if reason else Response(status_code=status)

    async def gateway(scope, receive, send):
        messages = [await receive()]

        async def replay():
            return messages.pop() if messages else await receive()

        app = refusal if b'"tools/call"' in messages[0].get("body", b"") else real
        await app(scope, replay, send)

    monkeypatch.setattr(mcp, "_app", gateway)
    outcome = await run(mcp.url)
    assert outcome.failed and f"HTTP {status}" in outcome.text and cause in outcome.text
    assert ("No quota for [removed]" in outcome.text) == bool(reason)
    assert ("may still have run" in outcome.text) == (status >= 500)


async def test_a_web_page_is_not_taken_for_a_server_that_is_down():
    with StubServer(lambda request: Reply(b"<html>", headers={"content-type": "text/html"})) as server:
        assert await run(server.url) == base.NOT_MCP
