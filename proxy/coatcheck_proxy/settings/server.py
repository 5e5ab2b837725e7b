"""Where the proxy listens, where it forwards to, and its limits."""

import ipaddress
from typing import Any, Literal

from pydantic import Field, FilePath, PositiveFloat, PositiveInt, field_validator

from coatcheck_proxy.settings.base import Section
from coatcheck_proxy.settings.values import (
    BaseUrl,
    HeaderName,
    Headers,
    HeaderValue,
    Host,
    Name,
    Origin,
    ProxyUrl,
)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class TlsSettings(Section):
    cert_file: FilePath
    """The certificate and its chain, in PEM format."""
    key_file: FilePath
    """Its private key, in PEM format and without a password."""


class ServerSettings(Section):
    host: Host = "127.0.0.1"
    """The address to listen on."""
    port: int = Field(default=8787, ge=0, le=65535)
    """The port to listen on."""
    workers: PositiveInt = 1
    """Processes. More than one needs `privacy.key` and `vault.url`."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """Audit lines are written at `info`."""
    allowed_hosts: list[Host] = []
    """`Host` names accepted besides `localhost` and IP addresses. Beyond loopback, an empty list accepts any."""
    allowed_origins: list[Origin] = []
    """Origins, such as `https://app.example`, whose web pages may call the proxy."""
    drain_timeout: PositiveFloat = 30
    """Seconds that open requests get to finish after SIGTERM."""
    tls: TlsSettings | None = None
    """Serves HTTPS. Absent: plain HTTP."""

    @field_validator("log_level", mode="before")
    @classmethod
    def _in_any_case(cls, level: Any) -> Any:
        return level.lower() if isinstance(level, str) else level


class UpstreamSettings(Section):
    base_url: BaseUrl = "https://api.openai.com/v1"
    """The provider's API. For `kind: azure`, the resource's endpoint."""
    kind: Literal["openai", "azure", "anthropic"] = "openai"
    """`azure` uses Azure OpenAI's paths and its `api-key` header. `anthropic` gets `/v1/messages`."""
    api_key: HeaderValue | None = None
    """The provider's key. Absent, and without `callers`, each client's own is passed on."""
    api_version: str | None = None
    """Azure's `api-version`, for clients that send none."""
    headers: Headers = {}
    """Headers added to every upstream request."""
    forward_headers: list[HeaderName] = []
    """More client headers to pass on. They are not scanned."""
    ca_file: FilePath | None = None
    """PEM certificates of a private CA, trusted instead of the system's."""
    proxy: ProxyUrl | None = None
    """An outbound HTTP proxy, such as `http://user:password@proxy:3128`."""


class NamedUpstreamSettings(UpstreamSettings):
    base_url: BaseUrl
    """The provider's API. For `kind: azure`, the resource's endpoint."""
    models: list[Name] | None = Field(default=None, min_length=1)
    """The models that it serves, in any letter case, with `*` for anything. Absent: it stands in for the default."""
    trusted: bool = False
    """It gets text as it is. Tool authorization, inspection and the output action still apply."""


def is_trusted(upstream: UpstreamSettings) -> bool:
    return isinstance(upstream, NamedUpstreamSettings) and upstream.trusted


class TracingSettings(Section):
    endpoint: BaseUrl
    """A collector's address for OTLP over HTTP, such as `http://collector:4318`."""
    headers: Headers = {}
    """Headers for the collector, such as credentials."""
    service_name: Name = "coatcheck"
    """The traces' `service.name`."""


class LimitSettings(Section):
    body_bytes: PositiveInt = 32 * 1024 * 1024
    """Size of a request or response body, also after decompression."""
    bytes_in_flight: PositiveInt = 256 * 1024 * 1024
    """Memory for the bodies of open requests, each counted four times until it is sent on, before the next gets 503."""
    texts: PositiveInt = 200_000
    """Separate texts in a request: parts of messages, inputs and other fields."""
    characters: PositiveInt = 4_000_000
    """Characters of text in a request or a buffered response."""
    nesting: int = Field(default=128, ge=1, le=256)
    """Depth of JSON, also inside strings."""
    spans: PositiveInt = 100_000
    """Places replaced in one request."""
    upstream_silence: PositiveFloat = 600
    """Seconds that the upstream may send nothing, or a client may read nothing. The SDKs wait as long."""
    keep_alive: PositiveFloat = 10
    """Seconds between keep-alive comments while a stream is held back."""
    waiting_requests: PositiveInt = 512
    """Requests that may wait for analysis before the next gets 503."""
    waiting_characters: PositiveInt = 8_000_000
    """Characters of large texts that may wait for analysis before the next gets 503."""
