"""A tool behind an HTTP endpoint."""

import aiohttp

from coatcheck_proxy.clients.fetch import Fetcher, TooLargeError
from coatcheck_proxy.executors import base
from coatcheck_proxy.executors.base import Outcome
from coatcheck_proxy.settings.tools import ExecutorSettings


class HttpExecutor:
    def __init__(self, settings: ExecutorSettings) -> None:
        self._settings = settings
        headers = {"content-type": "application/json", **settings.plain_headers()}
        self._fetcher = Fetcher(settings.url, headers, settings.timeout, settings.max_bytes)

    async def run(self, arguments: str) -> Outcome:
        try:
            # A lone surrogate has no UTF-8 form. It can only stand in a string, where its escape is JSON.
            answer = await self._fetcher.fetch("POST", arguments.encode(errors="backslashreplace"))
        except TimeoutError:
            return base.TIMED_OUT
        except TooLargeError:
            return base.TOO_LARGE
        except aiohttp.ClientConnectorError:
            return base.UNREACHABLE
        except Exception:
            return base.BROKEN
        if answer.status < 300:
            return Outcome(answer.text, False)
        if answer.status < 400:
            return base.REDIRECTED
        text = answer.text if answer.text.strip() else f"The tool failed with HTTP {answer.status}."
        return base.tool_error(text, self._settings)

    async def close(self) -> None:
        await self._fetcher.close()
