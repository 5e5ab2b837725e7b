"""One HTTP request to an address from the configuration, with a bounded answer."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import aiohttp

# Shorter than common servers keep an idle connection (gunicorn: 2 s). A request sent while the server
# closes it is lost, and a tool's call may not be repeated.
KEEP_ALIVE_SECONDS = 1.5


class TooLargeError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    text: str = field(repr=False)


class Fetcher:
    """No cookies, redirects or proxy variables. `timeout` covers the whole exchange."""

    def __init__(self, url: str, headers: Mapping[str, str], timeout: float, max_bytes: int) -> None:
        self._url = url
        self._headers = headers
        self._timeout = timeout
        self._max_bytes = max_bytes
        self._session: aiohttp.ClientSession | None = None

    async def fetch(self, method: str, body: bytes | None = None) -> Answer:
        """Its errors can name the address, so callers must neither show nor chain them."""
        if self._session is None:  # A session needs a running loop, which start-up may not have.
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=KEEP_ALIVE_SECONDS),
                cookie_jar=aiohttp.DummyCookieJar(),
                headers=self._headers,
                timeout=aiohttp.ClientTimeout(total=self._timeout, ceil_threshold=float("inf")),
                trust_env=False,
            )
        async with self._session.request(method, self._url, data=body, allow_redirects=False) as response:
            received = bytearray()
            async for chunk in response.content.iter_any():
                received += chunk
                if len(received) > self._max_bytes:
                    raise TooLargeError
            text = received.decode(response.charset or "utf-8", "replace")
            return Answer(response.status, text.removeprefix("\ufeff"))

    async def close(self) -> None:
        if self._session is not None:
            await self._session.close()
            self._session = None
