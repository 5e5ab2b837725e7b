"""Whether a caller's requests are protected, which depends on its profile and on the upstream."""

from typing import Literal

from coatcheck import InvalidInputError
from coatcheck_proxy.pipeline.profile import Profile
from coatcheck_proxy.pipeline.routing import Route
from coatcheck_proxy.wire.formats import DIALECT

Protection = Literal["enforced", "monitor", "off", "trusted"]


def upstreams_of(profile: Profile) -> list[Route]:
    """First comes the one that takes the models which none lists."""
    router = profile.routers[DIALECT]
    return sorted(router.routes, key=lambda route: route is not router.fallback)


def route_named(profile: Profile, name: str | None) -> Route:
    for route in upstreams_of(profile):
        if name in (None, route.name):
            return route
    raise InvalidInputError("This caller's profile has no such upstream. Choose another.")


def protection_of(profile: Profile, route: Route, *, as_enforced: bool) -> Protection:
    if profile.privacy.mode == "monitor" and not as_enforced:
        return "monitor"
    if not profile.privacy.enabled:
        return "off"
    return "trusted" if route.trusted else "enforced"
