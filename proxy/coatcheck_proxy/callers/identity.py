"""Who is calling. An id is stable and safe to log, and its prefix keeps the kinds of caller apart."""

import hmac
from typing import TYPE_CHECKING

from coatcheck.tools import Caller
from coatcheck_proxy.callers.errors import AuthenticationError
from coatcheck_proxy.settings.callers import CallersSettings

if TYPE_CHECKING:
    from coatcheck_proxy.callers.bearer import BearerTokens

_ANONYMOUS = Caller("anonymous")


class Identity:
    """Without settings, any credential is accepted and stands for itself: the upstream will judge it."""

    def __init__(self, settings: CallersSettings | None, key: bytes) -> None:
        self._key = hmac.digest(key, b"coatcheck callers", "sha256")
        self._pass_through = settings is None
        self._static: dict[bytes, Caller] = {}
        self._tokens: BearerTokens | None = None
        if settings is None:
            return
        for entry in settings.api_keys:
            # A secret read from a file often ends in a line break, which no header can carry.
            digest = self._digest(entry.key.get_secret_value().strip())
            self._static[digest] = Caller(f"key:{entry.name}", frozenset(entry.roles))
        if settings.jwt is not None:
            from coatcheck_proxy.callers import bearer

            self._tokens = bearer.BearerTokens(settings.jwt)

    async def authenticate(self, credential: str | None) -> Caller:
        if self._pass_through:
            return Caller(f"pass:{self._digest(credential)[:16].hex()}") if credential else _ANONYMOUS
        if not credential:
            raise AuthenticationError("No API key was sent. Send one as `Authorization: Bearer <key>`.")
        # Only keyed hashes are compared, so the time taken says nothing about any key or its length.
        if (caller := self._static.get(self._digest(credential))) is not None:
            return caller
        if self._tokens is None:
            raise AuthenticationError("The API key is not one of callers.api_keys.")
        return await self._tokens.verify(credential)

    async def close(self) -> None:
        if self._tokens is not None:
            await self._tokens.close()

    def _digest(self, credential: str) -> bytes:
        return hmac.digest(self._key, credential.encode(errors="surrogatepass"), "sha256")
