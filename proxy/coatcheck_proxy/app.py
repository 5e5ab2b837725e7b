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
from coatcheck_proxy.asgi.bodies import BodyBudget
from coatcheck_proxy.asgi.connection import Connection
from coatcheck_proxy.asgi.endpoint import Endpoint, Handler
from coatcheck_proxy.pipeline.profile import Context
from coatcheck_proxy.playground.routes import inspector_routes
from coatcheck_proxy.routes import operations
from coatcheck_proxy.routes.callback import execute
from coatcheck_proxy.routes.model_call import call_model
from coatcheck_proxy.routes.models import list_models
from coatcheck_proxy.routes.scan import scan
from coatcheck_proxy.runtime import Runtime
from coatcheck_proxy.settings import Settings
from coatcheck_proxy.vault import refuse_cluster
from coatcheck_proxy.wire.anthropic.dialect import ANTHROPIC
from coatcheck_proxy.wire.dialect import Dialect
from coatcheck_proxy.wire.formats import DIALECT, WIRES


def create_app(
    settings: Settings,
    *,
    engine: Engine | None = None,
    authorizer: Authorizer | None = None,
    observer: Observer | None = None,
) -> FastAPI:
    """`engine` replaces those of all profiles, and `authorizer` the decision by roles."""
    refuse_cluster(settings.vault)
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
    app.router.routes.extend(_routes(runtime, demo))
    if origins := runtime.settings.server.allowed_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["*"],
        )
    return app


def _routes(runtime: Runtime, demo: bool) -> list[Route]:
    endpoint = partial(Endpoint, runtime, BodyBudget(runtime.settings.limits))
    api: list[tuple[Dialect | None, str, str, Handler]] = [
        *((wire.dialect, "POST", name, partial(call_model, wire)) for name, wire in WIRES.items()),
        (None, "POST", "tool-calls/execute", partial(execute, runtime)),
        (None, "POST", "scan", scan),
        (None, "GET", "models", list_models),
    ]
    routes = [
        Route(f"{prefix}/{name}", endpoint(dialect, f"/v1/{name}", handler), methods=[method])
        for dialect, method, name, handler in api
        for prefix in (dialect or DIALECT).prefixes
    ]
    routes.append(Route("/v1/models/{model}", endpoint(None, "/v1/models", _one_model), methods=["GET"]))
    # Every request tries the routes in order.
    routes.sort(key=lambda route: not route.path.startswith("/v1/"))
    pages: list[tuple[str, str, Handler, bool]] = [
        ("GET", "/healthz", operations.health, True),
        ("GET", "/readyz", partial(operations.readiness, runtime), True),
        ("GET", "/metrics", partial(operations.metrics, runtime), True),
        *inspector_routes(needs_key=runtime.settings.callers is not None, demo=demo),
    ]
    for method, path, handler, public in pages:
        routes.append(Route(path, endpoint(DIALECT, path, handler, public=public), methods=[method]))
    return [*routes, Route("/{path:path}", endpoint(None, "other", operations.refuse, public=True))]


async def _one_model(connection: Connection, context: Context) -> None:
    await (list_models if connection.dialect is ANTHROPIC else operations.refuse)(connection, context)
