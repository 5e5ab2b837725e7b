"""A tool behind an HTTP endpoint."""

from coatcheck._support.http import BoundedClient, Cause, ExchangeError
from coatcheck_proxy.executors import base
from coatcheck_proxy.executors.base import Outcome
from coatcheck_proxy.settings.tools import ExecutorSettings

_FAILURES: dict[Cause, Outcome] = {
    "unreachable": base.UNREACHABLE,
    "broken": base.BROKEN,
    "timeout": base.TIMED_OUT,
    "too_large": base.TOO_LARGE,
}


class HttpExecutor:
    def __init__(self, settings: ExecutorSettings) -> None:
        self._settings = settings
        headers = {"content-type": "application/json", **settings.plain_headers()}
        self._client = BoundedClient(settings.url, headers, settings.timeout, settings.max_bytes)

    async def run(self, arguments: str) -> Outcome:
        try:
            # A lone surrogate has no UTF-8 form. It can only stand in a string, where its escape is JSON.
            answer = await self._client.request("POST", arguments.encode(errors="backslashreplace"))
        except ExchangeError as error:
            return _FAILURES[error.cause]
        if answer.status < 300:
            return Outcome(answer.text, False)
        if answer.status < 400:
            return base.REDIRECTED
        text = answer.text if answer.text.strip() else base.describe_status(answer.status)
        return base.tool_error(text, self._settings)

    async def close(self) -> None:
        await self._client.close()
