"""Keeps web pages in the user's browser from using a proxy that they can reach, as one on loopback."""

import ipaddress
from collections.abc import Mapping

from coatcheck import CoatcheckError
from coatcheck_proxy.settings.server import ServerSettings, is_loopback


class BrowserCheck:
    def __init__(self, settings: ServerSettings) -> None:
        self._names = {"localhost", *map(_name, settings.allowed_hosts)}
        self._any_host = not settings.allowed_hosts and not is_loopback(settings.host)
        self._origins = {origin.rstrip("/").lower() for origin in settings.allowed_origins}
        self._accepted = ""

    def __call__(self, headers: Mapping[str, str]) -> None:
        host = headers.get("host", "")
        # A page whose own name was made to resolve to loopback has the same origin, but not our `Host`.
        # That takes a name, so health checks that send an address, or no `Host`, pass.
        if not self._any_host and host != self._accepted:
            name = _name(host)
            if name and name not in self._names and not _is_address(name):
                raise _refusal(
                    "This `Host` is not accepted. If it is yours, add it to `server.allowed_hosts`."
                )
            self._accepted = host
        origin = headers.get("origin")
        if origin is None:
            foreign = (
                headers.get("sec-fetch-site") in ("cross-site", "same-site")
                and headers.get("sec-fetch-mode") != "navigate"
            )
        else:
            foreign = origin not in self._origins and origin.partition("://")[2] != host
        if foreign:
            raise _refusal("Web pages of other origins may not call the proxy; see `server.allowed_origins`.")


def _name(host: str) -> str:
    return (host.partition("]")[0][1:] if host.startswith("[") else host.partition(":")[0]).lower()


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def _refusal(message: str) -> CoatcheckError:
    return CoatcheckError(message, code="origin_not_allowed", phase="authentication")
