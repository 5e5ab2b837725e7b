"""A tool of an MCP server, over Streamable HTTP.

Each call has a session of its own, so nothing that a server keeps per session passes from one caller to
another, and a restarted server needs no reconnecting. Connections are shared.
"""

import asyncio
import json
import logging
import ssl
from collections.abc import AsyncIterator, Callable

import anyio
import httpx2
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client

from coatcheck_proxy.clients.fetch import KEEP_ALIVE_SECONDS
from coatcheck_proxy.executors import base
from coatcheck_proxy.executors.base import Outcome
from coatcheck_proxy.settings.tools import ExecutorSettings

# These log arguments, results and addresses, some of them as errors. `client` is the SDK's session.
_TALKATIVE_LOGGERS = ("mcp", "client", "httpx2", "httpcore2")
_GOODBYE_SECONDS = 2


class McpExecutor:
    def __init__(self, tool: str, settings: ExecutorSettings) -> None:
        for name in _TALKATIVE_LOGGERS:
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        self._tool = tool
        self._settings = settings
        self._connections = httpx2.AsyncHTTPTransport(
            verify=ssl.create_default_context(),
            trust_env=False,
            limits=httpx2.Limits(max_connections=None, keepalive_expiry=KEEP_ALIVE_SECONDS),
        )
        self._sessions: set[asyncio.Task[None]] = set()

    async def run(self, arguments: str) -> Outcome:
        # Ending a session takes a round trip, which must neither delay the outcome nor change it.
        outcome: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
        call = anyio.CancelScope()

        def settle(result: Outcome) -> None:
            if not outcome.done():
                outcome.set_result(result)

        session = asyncio.create_task(self._session(arguments, call, settle))
        self._sessions.add(session)
        session.add_done_callback(self._sessions.discard)
        try:
            return await asyncio.wait_for(outcome, self._settings.timeout)
        except TimeoutError:
            call.cancel()
            return base.TIMED_OUT
        except asyncio.CancelledError:
            call.cancel()
            raise

    async def close(self) -> None:
        if self._sessions:
            await asyncio.wait(self._sessions, timeout=_GOODBYE_SECONDS)
        for session in self._sessions:
            session.cancel()
        await self._connections.aclose()

    async def _session(
        self, arguments: str, call: anyio.CancelScope, settle: Callable[[Outcome], None]
    ) -> None:
        settings = self._settings

        def abort(result: Outcome) -> None:
            settle(result)
            call.cancel()

        # A result may come twice, as text and as structure, and escaped. Tool listings need room too.
        guard = _Guard(self._connections, 3 * settings.max_bytes + 1024 * 1024, abort)
        http = httpx2.AsyncClient(
            transport=guard, headers=settings.plain_headers(), timeout=None, trust_env=False
        )
        transport = streamable_http_client(settings.url, http_client=http, max_sse_event_size=None)
        lost = base.UNREACHABLE
        try:
            with call:
                async with Client(transport, validate_tool_results=False, cache=None) as client:
                    lost = base.BROKEN
                    settle(await self._call(client, arguments))
                    call.deadline = anyio.current_time() + _GOODBYE_SECONDS
        except Exception:
            pass  # The SDK's errors can quote the address and the answer.
        finally:
            settle(lost)

    async def _call(self, client: Client, arguments: str) -> Outcome:
        try:
            result = await client.call_tool(self._tool, json.loads(arguments))
        except MCPError as error:
            if error.code in (types.CONNECTION_CLOSED, types.PARSE_ERROR):
                return base.BROKEN
            text, failed = error.message, True
        else:
            text, failed = _text(result), result.is_error
        if len(text.encode(errors="replace")) > self._settings.max_bytes:
            return base.TOO_LARGE
        return base.tool_error(text, self._settings) if failed else Outcome(text, False)


def _text(result: types.CallToolResult) -> str:
    if not result.content and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(map(_block_text, result.content))


def _block_text(block: types.ContentBlock) -> str:
    if isinstance(block, types.TextContent):
        return block.text
    if isinstance(block, types.EmbeddedResource) and isinstance(block.resource, types.TextResourceContents):
        return block.resource.text
    if isinstance(block, types.ResourceLink):
        return f"{block.name}: {block.uri}"
    return f"[{block.type} left out: only text can be scanned]"


class _Guard(httpx2.AsyncBaseTransport):
    """The SDK follows redirects within an origin and reads JSON of any size. This lets it do neither."""

    def __init__(
        self, inner: httpx2.AsyncBaseTransport, limit: int, abort: Callable[[Outcome], None]
    ) -> None:
        self._inner = inner
        self._limit = limit
        self._abort = abort

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        response = await self._inner.handle_async_request(request)
        # The optional GET stream may be refused in any way without harm to the call.
        if 300 <= response.status_code < 400 and request.method == "POST":
            self._abort(base.REDIRECTED)
        for_sdk = response.headers.copy()
        for name in ("location", "content-encoding", "content-length", "set-cookie"):
            for_sdk.pop(name, None)
        body = _BoundedBody(response, self._limit, self._abort)
        return httpx2.Response(response.status_code, headers=for_sdk, stream=body)


class _BoundedBody(httpx2.AsyncByteStream):
    def __init__(self, response: httpx2.Response, limit: int, abort: Callable[[Outcome], None]) -> None:
        self._response = response
        self._limit = limit
        self._abort = abort

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._response.aiter_bytes():
            size += len(chunk)
            if size > self._limit:
                self._abort(base.TOO_LARGE)
                return
            yield chunk

    async def aclose(self) -> None:
        await self._response.aclose()
