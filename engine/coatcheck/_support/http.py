"""JSON over HTTP for analyzers and inspectors: bounded in size and time, and silent about what it carries."""

import json
import ssl
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from typing import Any, Literal, TypeVar

import httpx

from coatcheck.errors import ConfigurationError

T = TypeVar("T")
R = TypeVar("R")

Failure = Literal["unavailable", "timeout", "invalid_response", "failed"]

MAX_RESPONSE_BYTES = 8 * 1024 * 1024

_PHRASES: dict[Failure, str] = {
    "unavailable": "is unavailable",
    "timeout": "did not answer in time",
    "invalid_response": "gave an answer that is malformed or too large",
    "failed": "refused the request",
}


class RemoteError(Exception):
    """Reads as the end of a sentence about the service. It holds no address, header or body."""

    def __init__(self, kind: Failure, status: int | None = None) -> None:
        super().__init__(_PHRASES[kind] + (f" (HTTP {status:d})" if status else ""))
        self.kind = kind
        self.status = status
        self.attempts = 1


class Endpoint:
    """A service under one base URL. `timeout` covers one attempt, from name lookup to the last byte."""

    def __init__(
        self,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        timeout: float = 5,
        retry_delay: float = 0.3,
        max_response_bytes: int = MAX_RESPONSE_BYTES,
    ) -> None:
        self._url = _base_url(url)
        self._headers = _headers(headers or {})
        self._timeout = timeout
        self._retry_delay = retry_delay
        self._max_response_bytes = max_response_bytes
        # A bare transport has no cookies, redirects, proxy variables or request log.
        self._transport = httpx.HTTPTransport(verify=ssl.create_default_context(), trust_env=False)

    def post(self, path: str, body: Any, read: Callable[[Any], T], *, retry: bool = True) -> T:
        """`read` turns the answer's JSON into a result. Whatever it trips over makes the answer invalid."""
        encoded, attempts = json.dumps(body).encode(), 1
        while True:
            try:
                return _parse(self._attempt(path, encoded), read)
            except RemoteError as error:
                error.attempts = attempts
                if attempts > 1 or not retry or error.kind not in ("unavailable", "timeout"):
                    raise
            attempts += 1
            time.sleep(self._retry_delay)

    def close(self) -> None:
        self._transport.close()

    def _attempt(self, path: str, body: bytes) -> bytes:
        # httpx times each read, not the whole answer, so the wait happens outside the reading thread.
        answer: Future[bytes | RemoteError] = Future()
        threading.Thread(
            target=lambda: answer.set_result(self._exchange(path, body)),
            name="coatcheck-http",
            daemon=True,
        ).start()
        result = answer.result() if wait([answer], self._timeout).done else RemoteError("timeout")
        if isinstance(result, RemoteError):
            raise result
        return result

    def _exchange(self, path: str, body: bytes) -> bytes | RemoteError:
        deadline = time.monotonic() + self._timeout
        timeouts = {"timeout": httpx.Timeout(self._timeout).as_dict()}
        try:
            response = self._transport.handle_request(
                httpx.Request(
                    "POST", self._url + path, headers=self._headers, content=body, extensions=timeouts
                )
            )
            try:
                return self._receive(response, deadline)
            finally:
                response.close()
        except httpx.TimeoutException:
            return RemoteError("timeout")
        except Exception:
            return RemoteError("unavailable")

    def _receive(self, response: httpx.Response, deadline: float) -> bytes | RemoteError:
        status = response.status_code
        if not response.is_success:
            return RemoteError("unavailable" if status in (408, 429) or status >= 500 else "failed", status)
        received = bytearray()
        for chunk in response.iter_raw():
            received += chunk
            if len(received) > self._max_response_bytes:
                return RemoteError("invalid_response")
            if time.monotonic() > deadline:
                return RemoteError("timeout")
        return bytes(received)


def concurrently(call: Callable[[T], R], items: Sequence[T], width: int) -> list[R]:
    """`call` on each item, `width` at a time. The first failure is raised, and starts no further call."""
    if len(items) <= 1:
        return [call(item) for item in items]
    pool = ThreadPoolExecutor(width, "coatcheck-http")
    try:
        futures = [pool.submit(call, item) for item in items]
        for future in wait(futures, return_when=FIRST_EXCEPTION).done:
            future.result()
        return [future.result() for future in futures]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _parse(body: bytes, read: Callable[[Any], T]) -> T:
    try:
        return read(json.loads(body))
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        pass  # These errors quote the body, so none may be chained.
    raise RemoteError("invalid_response")


def _base_url(url: str) -> str:
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL:
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise ConfigurationError("url must be an http:// or https:// address.")
    if parsed.userinfo or "?" in url or "#" in url:
        raise ConfigurationError("url must have no user-info, query or fragment. Put credentials in headers.")
    return url.rstrip("/")


def _headers(given: Mapping[str, str]) -> httpx.Headers:
    # A secret read from a file often ends in a line break.
    headers = {name: value.strip() for name, value in given.items()}
    if not all(text.isascii() and text.isprintable() for pair in headers.items() for text in pair):
        raise ConfigurationError("headers must be printable ASCII on one line.")
    result = httpx.Headers({"accept": "application/json", "content-type": "application/json"})
    result.update(headers)
    # Nothing is decompressed, so the size limit holds for what is parsed.
    result["accept-encoding"] = "identity"
    return result
