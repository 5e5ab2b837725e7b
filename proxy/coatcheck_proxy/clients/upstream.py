"""The connection to the provider. Its library's exceptions are translated here and go no further."""

import asyncio
import re
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from functools import lru_cache
from typing import NamedTuple, Protocol
from urllib.parse import quote

import aiohttp
from yarl import URL

from coatcheck.errors import CoatcheckError, ConfigurationError, InvalidInputError
from coatcheck_proxy.errors import broken_off, invalid_reply, reply_too_large
from coatcheck_proxy.settings import Settings

Headers = list[tuple[bytes, bytes]]

# Headers are not scanned, so only these pass.
_TO_PROVIDER = (
    "openai-organization",
    "openai-project",
    "openai-beta",
    "user-agent",
    "idempotency-key",
    "x-client-request-id",
    "x-codex-turn-state",
)
_CREDENTIALS = ("authorization", "api-key")
_TO_CLIENT = re.compile(
    rb"x-ratelimit-|retry-after|x-should-retry$|x-request-id$|openai-|x-codex-|apim-request-id$"
)
# These describe one hop's bytes, which the proxy rewrites.
_FRAMING = frozenset(
    {"content-length", "content-encoding", "transfer-encoding", "connection", "accept-encoding"}
)
_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+\n[ -~]*", re.ASCII)
_BY_DEPLOYMENT = ("chat/completions", "completions", "embeddings")


class Target(NamedTuple):
    route: str
    deployment: str | None = None
    """From an Azure client's path, or else the request's model."""
    api_version: str | None = None


class Reply(NamedTuple):
    status: int
    content_type: str
    headers: Headers
    chunks: AsyncIterator[bytes]

    async def read(self, max_bytes: int) -> bytes:
        chunks, size = [], 0
        async for chunk in self.chunks:
            chunks.append(chunk)
            size += len(chunk)
            if size > max_bytes:
                raise reply_too_large("limits.body_bytes")
        return b"".join(chunks)


class Provider(Protocol):
    def call(
        self, target: Target, client_headers: Mapping[str, str], payload: bytes | None
    ) -> AbstractAsyncContextManager[Reply]: ...

    async def close(self) -> None: ...


class Upstream:
    """On aiohttp directly: it sits in every call, and httpx's layers take several times its CPU."""

    def __init__(self, settings: Settings) -> None:
        self._settings = upstream = settings.upstream
        self._silence = settings.limits.upstream_silence
        self._azure = upstream.kind == "azure"
        self._proxy = _proxy_url(upstream.proxy.get_secret_value()) if upstream.proxy else None
        self._session: aiohttp.ClientSession | None = None
        self._headers = {"content-type": "application/json"}
        if upstream.api_key:
            key = upstream.api_key.get_secret_value().strip()
            self._headers |= {"api-key": key} if self._azure else {"authorization": f"Bearer {key}"}
        self._headers |= {
            name.lower(): value.get_secret_value().strip() for name, value in upstream.headers.items()
        }
        holds_key = not self._headers.keys().isdisjoint(_CREDENTIALS)
        self._passes_credential = settings.callers is None and not holds_key
        self._passed = (
            *_TO_PROVIDER,
            *(_CREDENTIALS if self._passes_credential else ()),
            *(name.lower() for name in upstream.forward_headers),
        )
        if not all(_HEADER.fullmatch(f"{name}\n{value}") for name, value in self._headers.items()):
            raise ConfigurationError(
                "Write `upstream.api_key` and `upstream.headers` as printable ASCII on one line."
            )
        if framing := _FRAMING.intersection((*self._headers, *self._passed)):
            raise ConfigurationError(
                f"The proxy sets `{min(framing)}` itself. "
                "Take it out of `upstream.headers` and `upstream.forward_headers`."
            )
        try:
            self._tls: ssl.SSLContext | bool = (
                ssl.create_default_context(cafile=upstream.ca_file) if upstream.ca_file else True
            )
        except OSError:
            raise ConfigurationError("`upstream.ca_file` must hold certificates in PEM format.") from None
        self._url = lru_cache(256)(self._build_url)

    def _build_url(self, route: str, deployment: str | None, api_version: str | None) -> URL:
        base = self._settings.base_url
        version = api_version or self._settings.api_version
        if self._azure:
            base = base.removesuffix("/v1").removesuffix("/openai") + "/openai"
            if not version or version in ("v1", "preview"):
                base += "/v1"
            elif route in _BY_DEPLOYMENT:
                if not (deployment and deployment.strip(".")):
                    raise InvalidInputError("`model` must name an Azure deployment.")
                base += f"/deployments/{quote(deployment, safe='', errors='replace')}"
        return URL(f"{base}/{route}" + (f"?api-version={quote(version)}" if version else ""), encoded=True)

    @asynccontextmanager
    async def call(
        self, target: Target, client_headers: Mapping[str, str], payload: bytes | None
    ) -> AsyncIterator[Reply]:
        """Leaving the context before the reply's end closes the connection, which cancels the call."""
        headers = {
            name: client_headers[name] for name in self._passed if name in client_headers
        } | self._headers
        if self._azure and self._passes_credential and "api-key" not in headers:
            # An OpenAI client sends the key as a bearer token. Entra's tokens are JWTs, and stay so.
            token = headers.get("authorization", "").partition(" ")[2]
            if token and token.count(".") != 2:
                headers["api-key"] = token
                del headers["authorization"]
        elif not self._azure and self._passes_credential and "api-key" in headers:
            headers.setdefault("authorization", f"Bearer {headers['api-key']}")
        try:
            response = await self._client().request(
                "GET" if payload is None else "POST",
                self._url(target.route, target.deployment if self._azure else None, target.api_version),
                data=payload,
                headers=headers,
                allow_redirects=False,
            )
        except aiohttp.SocketTimeoutError:
            raise self._silent("upstream_timeout") from None
        except aiohttp.ClientSSLError:
            raise _unreachable("its certificate is not trusted; see `upstream.ca_file`") from None
        except (aiohttp.ClientHttpProxyError, aiohttp.ClientProxyConnectionError):
            raise _unreachable("the outbound proxy refused; see `upstream.proxy`") from None
        except aiohttp.ClientResponseError:
            raise invalid_reply("is not HTTP") from None
        except (aiohttp.ClientError, OSError):
            raise _unreachable("the connection failed; see `upstream.base_url`") from None
        try:
            if 300 <= response.status < 400:
                # The SDK would follow it, with the unprotected request.
                raise invalid_reply("is a redirect, which is not followed; see `upstream.base_url`")
            passed = [
                (name.lower(), value)
                for name, value in response.raw_headers
                if _TO_CLIENT.match(name.lower())
            ]
            content_type = response.headers.get("content-type", "").lower()
            yield Reply(
                response.status, content_type, passed, self._chunks(response, "event-stream" in content_type)
            )
        finally:
            response.release()

    async def _chunks(self, response: aiohttp.ClientResponse, streamed: bool) -> AsyncIterator[bytes]:
        _watch_framing(response)
        try:
            while chunk := await response.content.readany():
                yield chunk
        except TimeoutError:
            raise self._silent("stream_timeout" if streamed else "upstream_timeout") from None
        except (aiohttp.ClientError, OSError):
            raise broken_off() from None

    def _client(self) -> aiohttp.ClientSession:
        if self._session is None:
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=60, ssl=self._tls),
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(sock_connect=10, sock_read=self._silence),
                proxy=self._proxy,
            )
        return self._session

    def _silent(self, code: str) -> CoatcheckError:
        message = f"The upstream sent nothing for {self._silence:g} s; see `limits.upstream_silence`."
        return CoatcheckError(message, code=code, phase="upstream")

    async def close(self) -> None:
        if self._session is not None:
            await self._session.close()


def _proxy_url(text: str) -> URL:
    with suppress(ValueError):
        url = URL(text.strip())
        if url.scheme in ("http", "https") and url.host:
            return url
    raise ConfigurationError("`upstream.proxy` must be an HTTP URL, such as http://proxy:3128.")


def _watch_framing(response: aiohttp.ClientResponse) -> None:
    """On broken chunk framing, aiohttp drops its deadline and never tells the body's reader."""
    if (connection := response.connection) and connection.protocol is not None:
        if connection.protocol.exception():
            response.content.set_exception(aiohttp.ClientPayloadError())
        else:
            asyncio.get_running_loop().call_later(0.5, _watch_framing, response)


def _unreachable(cause: str) -> CoatcheckError:
    return CoatcheckError(
        f"The upstream cannot be reached: {cause}.", code="upstream_unreachable", phase="upstream"
    )
