"""Servers on free loopback ports, each in a thread of its own."""

import asyncio
import re
import threading
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Self

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse, StreamingResponse

from coatcheck import Engine
from coatcheck.testing import ScriptedModel
from coatcheck.tools import Authorizer
from coatcheck_proxy.app import create_app
from coatcheck_proxy.codec import Json, loads
from coatcheck_proxy.serving.server import address_of, listen, uvicorn_config
from coatcheck_proxy.settings import Settings
from coatcheck_proxy.settings.load import validated
from coatcheck_proxy.testing import messages
from coatcheck_proxy.testing.render import TEXTLESS, render, render_textless

_ROUTE = re.compile(
    r"(chat/completions|completions|responses(?:/compact|/input_tokens)?|embeddings|moderations"
    r"|messages(?:/count_tokens)?)$"
)


class _Server:
    def __init__(self, app: FastAPI, settings: Settings) -> None:
        self._listener = listen("127.0.0.1", 0)
        self.address = address_of(self._listener)
        self.base_url = f"{self.address}/v1"
        self._server = uvicorn.Server(uvicorn_config(app, settings))
        self._thread = threading.Thread(target=self._server.run, args=([self._listener],), daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        while not self._server.started and self._thread.is_alive():
            time.sleep(0.002)
        return self

    def __exit__(self, *_: object) -> None:
        self._server.should_exit = True
        self._thread.join()


class ModelServer(_Server):
    """The scripted model as OpenAI's API at `base_url` and Anthropic's at `address`. A tool is at `tool_url`."""

    def __init__(self, model: ScriptedModel, tools: Mapping[str, Callable[..., Any]] | None = None) -> None:
        self.model = model
        self.tools = dict(tools or {})
        self.requests: list[Request] = []
        """For their paths and headers."""
        self.override: Callable[[Json], Awaitable[Response]] | None = None
        """Answers in the script's place, for faults and other providers' quirks."""
        self.checks_signatures = True
        """Whether thinking is refused, as Anthropic does, if it or anything before it has changed."""
        app = FastAPI(openapi_url=None)
        app.add_route("/tools/{name}", self._tool, methods=["POST"])
        app.add_route("/{path:path}", self._answer, methods=["GET", "POST"])
        super().__init__(app, validated({"server": {"drain_timeout": 1}}))

    def tool_url(self, name: str) -> str:
        return f"{self.address}/tools/{name}"

    async def _tool(self, request: Request) -> Response:
        name = request.path_params["name"]
        result = await asyncio.to_thread(
            self.model.probe.tool(name, self.tools[name]), **await request.json()
        )
        if isinstance(result, Response):
            return result
        return PlainTextResponse(result) if isinstance(result, str) else JSONResponse(result)

    async def _answer(self, request: Request) -> Response:
        self.requests.append(request)
        if request.method == "GET":
            if "anthropic-version" in request.headers:
                return JSONResponse(messages.models(request.url.path))
            listed = {"id": "scripted", "object": "model", "created": 1, "owned_by": "coatcheck"}
            return JSONResponse({"object": "list", "data": [listed]})
        body = loads((await request.body()).decode())
        route = found[1] if (found := _ROUTE.search(request.url.path)) else ""
        if self.override or route in TEXTLESS:
            self.model.probe.model_requests.append(body)
            return await self.override(body) if self.override else JSONResponse(render_textless(route, body))
        if route == "messages" and self.checks_signatures and (refusal := messages.refusal(body)):
            self.model.probe.model_requests.append(body)
            return JSONResponse(refusal, 400)
        try:
            turn = self.model(body)
        except AssertionError as error:
            return JSONResponse({"error": {"message": str(error), "code": "script_failed"}}, 400)
        content_type, chunks = (
            messages.render(turn, body) if route == "messages" else render(route, turn, body)
        )
        if len(chunks) == 1:
            return Response(chunks[0], media_type=content_type)

        async def stream() -> Any:
            for chunk in chunks:
                yield chunk
                await asyncio.sleep(0)

        return StreamingResponse(stream(), media_type=content_type)


class Proxy(_Server):
    """The real proxy before a `ModelServer`. `config` has the shape of the YAML; the environment is not read."""

    def __init__(
        self,
        upstream: ModelServer,
        config: Mapping[str, Any] | None = None,
        *,
        engine: Engine | None = None,
        authorizer: Authorizer | None = None,
    ) -> None:
        config = dict(config or {})
        config["upstream"] = {**config.get("upstream", {}), "base_url": upstream.base_url}
        config["vault"] = {"state_dir": False, **config.get("vault", {})}
        settings = validated(config)
        self.app = create_app(
            settings, engine=engine, authorizer=authorizer, observer=upstream.model.probe.observe
        )
        super().__init__(self.app, settings)
