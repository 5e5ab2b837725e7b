"""Callers who bring a JWT from an identity provider."""

import time
from typing import Any
from urllib.parse import quote

import jwt

from coatcheck.tools import Caller
from coatcheck_proxy.callers.errors import AuthenticationError
from coatcheck_proxy.callers.jwks import KeySet
from coatcheck_proxy.settings.callers import JwtSettings

_MAX_TOKEN_CHARACTERS = 64 * 1024
# OpenID Connect's limit.
_MAX_SUBJECT_CHARACTERS = 255
# A fresh token is good although the issuer's clock runs this far ahead. Expiry gets no such grace.
_CLOCK_SKEW_SECONDS = 60

# PyJWT's own messages can quote the token.
_CAUSES: dict[type[Exception], str] = {
    jwt.ExpiredSignatureError: "it has expired",
    jwt.ImmatureSignatureError: "it is not valid yet",
    jwt.InvalidIssuerError: "its issuer is not callers.jwt.issuer",
    jwt.InvalidAudienceError: "its audience is not callers.jwt.audience",
    jwt.MissingRequiredClaimError: "it needs the claims iss, aud, exp and sub",
}
_MALFORMED = (jwt.PyJWTError, ValueError, TypeError, OverflowError, RecursionError)


class BearerTokens:
    def __init__(self, settings: JwtSettings) -> None:
        self._settings = settings
        self._keys = KeySet(settings)

    async def verify(self, token: str) -> Caller:
        header = _header(token)
        if header is None:
            raise AuthenticationError("The API key is neither one of callers.api_keys nor a JWT.")
        if header.get("alg") not in self._settings.algorithms:
            raise _refusal("its algorithm is not in callers.jwt.algorithms")
        cause = "it is not signed by a key at callers.jwt.jwks_url"
        for key in await self._keys.find(header.get("kid"), header["alg"]):
            try:
                return self._caller(token, key)
            except jwt.InvalidSignatureError:
                continue
            except _MALFORMED as error:
                cause = _CAUSES.get(type(error), "it is malformed")
                break
        raise _refusal(cause)

    async def close(self) -> None:
        await self._keys.close()

    def _caller(self, token: str, key: jwt.PyJWK) -> Caller:
        claims = jwt.decode(
            token,
            key,
            algorithms=self._settings.algorithms,
            issuer=self._settings.issuer,
            audience=self._settings.audience,
            leeway=_CLOCK_SKEW_SECONDS,
            options={"require": ["iss", "aud", "exp", "sub"]},
        )
        if float(claims["exp"]) <= time.time():
            raise jwt.ExpiredSignatureError
        if not 0 < len(claims["sub"]) <= _MAX_SUBJECT_CHARACTERS:
            raise jwt.InvalidTokenError
        # Percent-encoding keeps subjects distinct, and keeps them from forging a log line.
        subject = quote(claims["sub"], safe="@|:/+")
        return Caller(f"jwt:{subject}", _roles(claims, self._settings.roles_claim))


def _refusal(cause: str) -> AuthenticationError:
    return AuthenticationError(f"The token was refused: {cause}.")


def _header(token: str) -> dict[str, Any] | None:
    try:
        return jwt.get_unverified_header(token) if len(token) <= _MAX_TOKEN_CHARACTERS else None
    except _MALFORMED:
        return None


def _roles(value: Any, path: str) -> frozenset[str]:
    steps = path.split(".")
    while steps:
        # A claim's own name may hold dots, as in `https://example.com/roles`.
        names = (".".join(steps[:length]) for length in range(len(steps), 0, -1))
        name = next((name for name in names if name in value), None) if isinstance(value, dict) else None
        if name is None:
            return frozenset()
        value, steps = value[name], steps[name.count(".") + 1 :]
    if isinstance(value, str):
        return frozenset(value.split())
    if isinstance(value, list):
        return frozenset(role for role in value if isinstance(role, str))
    return frozenset()
