"""All that differs between vendors outside the bodies of their requests and replies."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

from coatcheck.errors import CoatcheckError
from coatcheck_proxy.codec import Json
from coatcheck_proxy.errors import status_of
from coatcheck_proxy.settings.server import UpstreamSettings


class Target(NamedTuple):
    """Which of the provider's routes a request is for."""

    route: str
    model: str | None = None
    query: tuple[tuple[str, str], ...] = ()


def bearer_token(headers: Mapping[str, str]) -> str | None:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return (token.strip() if scheme.lower() == "bearer" else headers.get("authorization")) or None


class Dialect(ABC):
    name = "openai"
    home = "https://api.openai.com/v1"
    """The vendor's own API."""
    prefixes: tuple[str, ...]
    """Its routes answer under each of these paths."""
    credential_headers: tuple[str, ...]
    to_provider: tuple[str, ...]
    """The client's headers that are passed on. They are not scanned."""
    list_headers: tuple[str, ...] = ()
    """Those of them that a client may send on several lines."""
    to_client: re.Pattern[bytes]
    """Matches the provider's headers that are passed back."""
    session_headers: tuple[str, ...]
    """Known clients name their conversation in one of these."""
    keep_alive = b": keep-alive\n\n"
    failure_lines: tuple[bytes, ...] = ()
    """A line of a stream that starts with one of these says that the reply broke off."""

    @abstractmethod
    def credential(self, headers: Mapping[str, str]) -> str | None:
        """The key or token that a client sent."""

    @abstractmethod
    def error_body(self, error: CoatcheckError) -> Json: ...

    def refusal(self, error: CoatcheckError, *, model_called: bool) -> tuple[int, Json]:
        """The status and body of an answer that has not begun."""
        return status_of(error), self.error_body(error)

    def model_list(self, entries: list[Json]) -> Json:
        """A list of models that may come from any vendor."""
        models = [{"object": "model", "created": 0, "owned_by": "unknown", **entry} for entry in entries]
        return {"object": "list", "data": models}

    @abstractmethod
    def target(self, route: str, model: str | None, path: Mapping[str, str], query: bytes) -> Target:
        """The query is not scanned, so only what the provider needs of it may be taken."""

    @abstractmethod
    def url(self, upstream: UpstreamSettings, target: Target) -> str: ...

    @abstractmethod
    def key_headers(self, upstream: UpstreamSettings, key: str) -> dict[str, str]:
        """How the operator's key is sent."""

    @abstractmethod
    def respell_credential(self, upstream: UpstreamSettings, headers: dict[str, str]) -> None:
        """Moves a client's own credential into the header that this upstream reads."""
