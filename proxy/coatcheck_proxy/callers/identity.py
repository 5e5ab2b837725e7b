"""Who is calling. An id is stable and safe to log, and its prefix keeps the kinds of caller apart."""

import hmac
from collections.abc import Sequence
from typing import TYPE_CHECKING

from coatcheck.tools import Caller
from coatcheck_proxy.callers.errors import AuthenticationError
from coatcheck_proxy.settings.callers import CallersSettings
from coatcheck_proxy.vault.vault import FormerId

if TYPE_CHECKING:
    from coatcheck_proxy.callers.bearer import BearerTokens

_ANONYMOUS = Caller("anonymous")


class Identity:
    """Without settings, any credential is accepted and stands for itself: the upstream will judge it."""

    def __init__(
        self, settings: CallersSettings | None, key: bytes, previous_keys: Sequence[bytes] = ()
    ) -> None:
        self._key = _derived(key)
        self._previous_keys = previous_keys
        self._pass_through = settings is None
        self._static: dict[bytes, Caller] = {}
        self._tokens: BearerTokens | None = None
        if settings is None:
            return
        for entry in settings.api_keys:
            # A secret read from a file often ends in a line break, which no header can carry.
            digest = _digest(self._key, entry.key.get_secret_value().strip())
            self._static[digest] = Caller(f"key:{entry.name}", frozenset(entry.roles))
        if settings.jwt is not None:
            from coatcheck_proxy.callers import bearer

            self._tokens = bearer.BearerTokens(settings.jwt)

    async def authenticate(self, credential: str | None) -> Caller:
        if self._pass_through:
            return Caller(_passing_id(self._key, credential)) if credential else _ANONYMOUS
        if not credential:
            raise AuthenticationError("No API key was sent. Send one as `Authorization: Bearer <key>`.")
        # Only keyed hashes are compared, so the time taken says nothing about any key or its length.
        if (caller := self._static.get(_digest(self._key, credential))) is not None:
            return caller
        if self._tokens is None:
            raise AuthenticationError("The API key is not one of callers.api_keys.")
        return await self._tokens.verify(credential)

    def former(self, credential: str | None, caller: Caller) -> list[FormerId]:
        """A caller that is known by its own credential has another id under each key."""
        if self._pass_through and credential:
            return [FormerId(key, _passing_id(_derived(key), credential)) for key in self._previous_keys]
        return [FormerId(key, caller.id) for key in self._previous_keys]

    async def close(self) -> None:
        if self._tokens is not None:
            await self._tokens.close()


def _derived(key: bytes) -> bytes:
    return hmac.digest(key, b"coatcheck callers", "sha256")


def _digest(key: bytes, credential: str) -> bytes:
    return hmac.digest(key, credential.encode(errors="surrogatepass"), "sha256")


def _passing_id(key: bytes, credential: str) -> str:
    return f"pass:{_digest(key, credential)[:16].hex()}"
