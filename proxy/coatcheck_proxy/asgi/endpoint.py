"""What every route does around its handler: check the browser, authenticate, answer errors, and audit."""

import asyncio
import traceback
from collections.abc import Awaitable, Callable

from starlette.types import Receive, Scope, Send

from coatcheck import Caller
from coatcheck_proxy.asgi.bodies import BodyBudget, ClientGoneError
from coatcheck_proxy.asgi.browsers import BrowserCheck
from coatcheck_proxy.asgi.connection import Connection
from coatcheck_proxy.errors import reported, shutting_down
from coatcheck_proxy.pipeline.profile import Context
from coatcheck_proxy.runtime import Runtime
from coatcheck_proxy.telemetry.audit import Record
from coatcheck_proxy.wire.dialect import Dialect

Handler = Callable[[Connection, Context], Awaitable[None]]

_NOBODY = Caller("")


class Endpoint:
    """An ASGI application for one route. Without a `dialect`, it speaks each client's own.

    A `public` one needs no credential, and is audited only if it fails.
    """

    def __init__(
        self,
        runtime: Runtime,
        budget: BodyBudget,
        dialect: Dialect | None,
        route: str,
        handler: Handler,
        *,
        public: bool = False,
    ) -> None:
        self._runtime = runtime
        self._budget = budget
        self._dialect = dialect
        self._route = route
        self._handler = handler
        self._public = public
        self._check_browser = BrowserCheck(runtime.settings.server)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        runtime = self._runtime
        record = Record(self._route, runtime.metrics, runtime.observer)
        connection = Connection(scope, receive, send, self._dialect, self._budget, record)
        if task := asyncio.current_task():
            runtime.requests.add(task)
        try:
            self._check_browser(connection.headers)
            if self._public:
                context = Context(_NOBODY, runtime.profile, runtime.services, record)
            else:
                context = await runtime.admit(connection.credential, record)
            await self._handler(connection, context)
        except ClientGoneError as gone:
            record.status, record.code = record.status or 499, gone.code
        except (Exception, asyncio.CancelledError) as failure:
            # Only a server whose time to drain is up cancels a request.
            error = reported(failure) if isinstance(failure, Exception) else shutting_down()
            record.code = error.code
            # Its frames hold the request, in cycles that only the collector would break.
            traceback.clear_frames(failure.__traceback__)
            await connection.refuse(error)
        finally:
            runtime.requests.discard(task)
            connection.body.shrink(0)
            if record.code or not self._public:
                runtime.account(record, connection.headers)
