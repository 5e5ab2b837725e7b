"""The routes that call no model."""

import asyncio
import re

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from coatcheck import CoatcheckError
from coatcheck_proxy.asgi.connection import Connection
from coatcheck_proxy.codec import encode
from coatcheck_proxy.pipeline.profile import Context
from coatcheck_proxy.runtime import Runtime
from coatcheck_proxy.vault import VaultUnavailableError
from coatcheck_proxy.wire.formats import WIRES

# A path can hold anything, so a refusal names it only by these words.
_KNOWN_API = re.compile(
    r"responses|chat/completions|conversations|files|uploads|batches|audio"
    r"|images|videos|realtime|vector_stores|assistants|threads|fine_tuning|containers|evals|messages|embeddings|models"
)


async def health(connection: Connection, context: Context) -> None:
    await connection.answer(200, b'{"status":"ok"}')


async def readiness(runtime: Runtime, connection: Connection, context: Context) -> None:
    """Plain chat goes on without the vault, so its being down is shown but does not make the proxy unready."""
    # This route needs no credential, so any number of requests share one check.
    if runtime.checking is None or runtime.checking.done():
        runtime.checking = asyncio.ensure_future(asyncio.to_thread(runtime.engine.analysis.check))
    ready, failures = await asyncio.shield(runtime.checking)
    vault = "ok"
    try:
        await context.services.vault.ping()
    except VaultUnavailableError as error:
        vault = error.code
    status = "unavailable" if not ready else "degraded" if vault != "ok" or any(failures.values()) else "ok"
    body = {
        "status": status,
        "analyzers": {name: code or "ok" for name, code in failures.items()},
        "vault": vault,
    }
    await connection.answer(200 if ready else 503, encode(body))


async def metrics(runtime: Runtime, connection: Connection, context: Context) -> None:
    await connection.answer(200, runtime.metrics.render(), CONTENT_TYPE_PLAIN_0_0_4)


async def refuse(connection: Connection, context: Context) -> None:
    if connection.headers.get("upgrade", "").lower() == "websocket":
        raise CoatcheckError("WebSockets cannot be protected; use HTTP.", code="upgrade_not_supported")
    known = _KNOWN_API.search(connection.scope["path"])
    name = f"This `{known[0]}` route" if known else "This route"
    raise CoatcheckError(
        f"{name} cannot be protected, so it is not forwarded. Coatcheck serves POST "
        f"{', '.join(f'/v1/{route}' for route in WIRES)} and GET /v1/models; a base URL ends in /v1.",
        code="unsupported_route",
    )
