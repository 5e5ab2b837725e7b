"""The FastAPI application: which route has which handler."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Route

from coatcheck import Engine
from coatcheck.events import Observer
from coatcheck.tools import Authorizer
from coatcheck_proxy.asgi.endpoint import Endpoint, Handler
from coatcheck_proxy.playground.routes import inspector_routes
from coatcheck_proxy.routes import operations
from coatcheck_proxy.routes.callback import execute
from coatcheck_proxy.routes.model_call import forward, list_models
from coatcheck_proxy.routes.scan import scan
from coatcheck_proxy.runtime import Runtime
from coatcheck_proxy.settings import Settings
from coatcheck_proxy.wire import WIRES

# The plain prefix, and those of Azure's clients.
_PREFIXES = ("/v1", "/openai/v1", "/openai", "/openai/deployments/{deployment}")


def create_app(
    settings: Settings,
    *,
    engine: Engine | None = None,
    authorizer: Authorizer | None = None,
    observer: Observer | None = None,
) -> FastAPI:
    """`engine` replaces the one that the settings describe, and `authorizer` the decision by roles."""
    return app_for(Runtime.build(settings, engine=engine, authorizer=authorizer, observer=observer))


def app_for(runtime: Runtime, *, demo: bool = False) -> FastAPI:
    """With `demo`, the inspector offers the demo's own callers and tools."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await runtime.close()

    app = FastAPI(
        lifespan=lifespan,
        openapi_url=None,
        redirect_slashes=False,
        # Traces would carry paths and exceptions to wherever the environment points them.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.runtime = runtime
    api: list[tuple[str, str, Handler]] = [
        ("POST", name, partial(forward, wire)) for name, wire in WIRES.items()
    ]
    api += [
        ("POST", "tool-calls/execute", execute),
        ("POST", "scan", scan),
        ("GET", "models", list_models),
    ]
    endpoints = [(method, name, Endpoint(runtime, f"/v1/{name}", handler)) for method, name, handler in api]
    table = app.router.routes
    table += (
        Route(f"{prefix}/{name}", endpoint, methods=[method])
        for prefix in _PREFIXES
        for method, name, endpoint in endpoints
    )
    for path, handler in (
        ("/healthz", operations.health),
        ("/readyz", operations.readiness),
        ("/metrics", operations.metrics),
    ):
        table.append(Route(path, Endpoint(runtime, path, handler, public=True), methods=["GET"]))
    table += inspector_routes(runtime, demo=demo)
    table.append(Route("/{path:path}", Endpoint(runtime, "other", operations.refuse, public=True)))
    if origins := runtime.settings.server.allowed_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["*"],
        )
    return app
