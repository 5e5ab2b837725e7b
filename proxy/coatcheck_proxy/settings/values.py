"""The kinds of value that settings take. No message here quotes one, since any may be a secret."""

import ipaddress
import re
from typing import Annotated
from urllib.parse import SplitResult, urlsplit

from pydantic import AfterValidator, Field, SecretStr

from coatcheck.entities import is_label

_UNEXPANDED = re.compile(r"\$(?:[A-Z][A-Z0-9_]*|\(\w+\)|\{\w+\})")


def _matching(pattern: str, mend: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(mend)
        return text

    return AfterValidator(check)


def _entity_type(label: str) -> str:
    if not is_label(label):
        raise ValueError("write an entity type as upper-case words joined by underscores, like EMAIL_ADDRESS")
    return label


def _split(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:  # It quotes what it took for the port, which may be a password.
        usable = False
    if not usable or " " in url or not url.isprintable():
        raise ValueError("write a full address without spaces, like https://host:8443/path")
    return parts


def _http_url(url: str) -> str:
    parts = _split(url := url.strip())
    if "@" in parts.netloc or "#" in url:
        raise ValueError("leave out user-info and fragment; credentials go in `headers`")
    return url


def _base_url(url: str) -> str:
    if "?" in url:
        raise ValueError("leave out the query")
    return url.rstrip("/")


def _host(host: str) -> str:
    try:
        return str(ipaddress.ip_address(host.strip("[]")))
    except ValueError:
        if not re.fullmatch(r"[\w.-]+", host):
            raise ValueError("write one host name or IP address, without scheme, port or wildcard") from None
    return host.lower()


def _secret(secret: SecretStr) -> SecretStr:
    # A secret read from a file often ends in a line break.
    text = secret.get_secret_value().strip()
    if not text:
        raise ValueError("is empty; give it a value, or remove the key")
    if _UNEXPANDED.fullmatch(text):
        raise ValueError("holds a variable's name instead of its value; in the file, write `${NAME}`")
    return SecretStr(text)


def _header_value(secret: SecretStr) -> SecretStr:
    text = secret.get_secret_value()
    if not (text.isascii() and text.isprintable()):
        raise ValueError("goes into an HTTP header, so write it as printable ASCII on one line")
    return secret


def _proxy_url(secret: SecretStr) -> SecretStr:
    try:
        parts = _split(secret.get_secret_value())
    except ValueError:
        parts = None
    if parts is None or parts.path.strip("/") or parts.query or parts.fragment:
        raise ValueError("write it like http://user:password@proxy:3128, with the password percent-encoded")
    return secret


Name = Annotated[str, Field(min_length=1)]
Label = Annotated[str, _matching(r"[\w-]{1,64}", "write a name of up to 64 letters, digits, `_` and `-`")]
EntityType = Annotated[str, AfterValidator(_entity_type)]
HttpUrl = Annotated[str, AfterValidator(_http_url)]
BaseUrl = Annotated[HttpUrl, AfterValidator(_base_url)]
Host = Annotated[str, AfterValidator(_host)]
Origin = Annotated[
    str,
    AfterValidator(lambda origin: origin.lower().rstrip("/")),
    _matching(
        r"[a-z][a-z0-9+.-]*://[^/\s*]+",
        "write one origin, like https://app.example, with no path or wildcard",
    ),
]
Secret = Annotated[SecretStr, AfterValidator(_secret)]
HeaderName = Annotated[
    str,
    _matching(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+", "write a header's name alone, with no space or colon in it"),
]
HeaderValue = Annotated[Secret, AfterValidator(_header_value)]
Headers = dict[HeaderName, HeaderValue]
ProxyUrl = Annotated[Secret, AfterValidator(_proxy_url)]
