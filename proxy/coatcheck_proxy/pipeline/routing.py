"""Which upstream gets a request."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from coatcheck import CoatcheckError
from coatcheck_proxy.clients.upstream import Upstream
from coatcheck_proxy.memory.texts import Marks
from coatcheck_proxy.settings.server import UpstreamSettings
from coatcheck_proxy.wire.dialect import Dialect


@dataclass(frozen=True, repr=False, eq=False)
class Route:
    """One upstream, as one profile uses it in one dialect."""

    name: str
    settings: UpstreamSettings
    dialect: Dialect
    client: Upstream
    marks: Marks
    models: Sequence[str]
    """Patterns, in lower case."""
    trusted: bool


@dataclass(frozen=True, repr=False)
class Router:
    """One profile's routes in one dialect."""

    routes: Sequence[Route]
    fallback: Route | None
    """Takes the models that no upstream lists."""
    barred: Sequence[str]
    """The patterns of the upstreams that the profile may not use."""
    is_fallback_barred: bool

    def choose(self, model: str | None) -> Route:
        if route := self.find(model):
            return route
        if _fits((model or "").lower(), self.barred) or self.is_fallback_barred:
            raise CoatcheckError(
                "This caller's profile may not use the upstream that serves this model; see `profiles`.",
                code="upstream_not_allowed",
                phase="routing",
            )
        raise CoatcheckError(
            "No upstream serves this model in this format. Set `upstream.base_url`, or add one to `upstreams`.",
            code="model_not_found",
            phase="routing",
        )

    def find(self, model: str | None) -> Route | None:
        name = (model or "").lower()
        for route in self.routes:
            if route.models and _fits(name, route.models):
                return route
        # What was meant for one upstream must not end up at another.
        return None if self.barred and _fits(name, self.barred) else self.fallback


def _fits(model: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(model, pattern) for pattern in patterns)
