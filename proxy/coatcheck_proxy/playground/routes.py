"""The inspector's routes. All that they use is imported on first use, so an unopened inspector costs nothing."""

import asyncio
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from starlette.routing import Route

from coatcheck import Caller
from coatcheck_proxy.asgi.connection import Connection
from coatcheck_proxy.asgi.endpoint import Endpoint, Handler
from coatcheck_proxy.codec import encode
from coatcheck_proxy.runtime import Runtime

if TYPE_CHECKING:
    from coatcheck_proxy.playground.scenarios import Scenario

_FILES = {
    "/inspector": ("index.html", "text/html; charset=utf-8"),
    "/inspector/page.js": ("page.js", "text/javascript; charset=utf-8"),
    "/inspector/recording.js": ("recording.js", "text/javascript; charset=utf-8"),
    "/inspector/page.css": ("page.css", "text/css; charset=utf-8"),
    "/inspector/icon.svg": ("icon.svg", "image/svg+xml"),
}
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        b"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        b"require-trusted-types-for 'script'; trusted-types 'none'",
    ),
    (b"cache-control", b"no-store"),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
]


def inspector_routes(runtime: Runtime, *, demo: bool) -> list[Route]:
    def route(method: str, path: str, handler: Handler, *, public: bool = False) -> Route:
        return Route(path, Endpoint(runtime, path, handler, public=public), methods=[method])

    return [
        *(route("GET", path, partial(_file, *file), public=True) for path, file in _FILES.items()),
        route("GET", "/inspector/", _to_page, public=True),
        route("GET", "/inspector/mode", partial(_mode, demo), public=True),
        route("GET", "/inspector/scenarios", partial(_list, demo)),
        route("POST", "/inspector/run", partial(_run, demo)),
    ]


async def _answer(connection: Connection, body: bytes, content_type: str = "application/json") -> None:
    connection.reply_headers += _HEADERS
    await connection.answer(200, body, content_type)


async def _file(
    name: str, content_type: str, runtime: Runtime, connection: Connection, caller: Caller
) -> None:
    await _answer(connection, (Path(__file__).parent / "static" / name).read_bytes(), content_type)


async def _to_page(runtime: Runtime, connection: Connection, caller: Caller) -> None:
    # Relative, like every address in the page, so that it works under a gateway's path prefix.
    connection.reply_headers.append((b"location", b"../inspector"))
    await connection.answer(307, b"", "text/plain")


async def _mode(demo: bool, runtime: Runtime, connection: Connection, caller: Caller) -> None:
    """The demo's keys are no secret. The page uses them as any client would, so no route takes a role."""
    mode: dict[str, object] = {"needs_key": runtime.settings.callers is not None}
    if demo:
        from coatcheck_proxy.playground.demo import CALLERS

        mode["demo_callers"] = CALLERS
    await _answer(connection, encode(mode))


def _scenarios(demo: bool, runtime: Runtime, caller: Caller) -> "list[Scenario]":
    if demo:
        from coatcheck_proxy.playground.demo import SCENARIOS

        return SCENARIOS
    from coatcheck_proxy.playground.scenarios import scenarios_for

    return scenarios_for(runtime.policy.gate, caller)


async def _list(demo: bool, runtime: Runtime, connection: Connection, caller: Caller) -> None:
    scenarios = [scenario.describe() for scenario in _scenarios(demo, runtime, caller)]
    await _answer(
        connection, encode({"caller": caller.id, "roles": sorted(caller.roles), "scenarios": scenarios})
    )


async def _run(demo: bool, runtime: Runtime, connection: Connection, caller: Caller) -> None:
    from coatcheck_proxy.playground.dryrun import DryRun
    from coatcheck_proxy.playground.report import report
    from coatcheck_proxy.playground.scenarios import chosen

    scenario = chosen(await connection.body(), _scenarios(demo, runtime, caller))
    with connection.watched():
        recording = await DryRun(runtime, caller, connection.credential, scenario).play()
    await _answer(connection, await asyncio.to_thread(lambda: encode(report(recording))))
