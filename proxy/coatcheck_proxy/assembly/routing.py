"""From the upstreams in the settings to a profile's routers."""

from collections.abc import Mapping
from functools import partial

from coatcheck_proxy.assembly.marks import marks_of
from coatcheck_proxy.assembly.parts import Parts
from coatcheck_proxy.clients.upstream import HttpUpstream, Upstream
from coatcheck_proxy.pipeline.routing import Route, Router
from coatcheck_proxy.settings import Settings
from coatcheck_proxy.settings.profiles import DEFAULT
from coatcheck_proxy.settings.root import section_of
from coatcheck_proxy.settings.server import NamedUpstreamSettings, UpstreamSettings, is_trusted
from coatcheck_proxy.wire.dialect import Dialect
from coatcheck_proxy.wire.formats import DIALECT, DIALECTS


def allowed_upstreams(settings: Settings, profile: str) -> dict[str, UpstreamSettings]:
    listed = settings.profiles[profile].upstreams if profile != DEFAULT else None
    return {name: entry for name, entry in settings.all_upstreams.items() if listed is None or name in listed}


def own_dialect(upstream: UpstreamSettings) -> Dialect:
    return next((dialect for dialect in DIALECTS if dialect.name == upstream.kind), DIALECT)


def build_router(
    settings: Settings, profile: str, dialect: Dialect, parts: Parts, stand_in: Upstream | None
) -> Router:
    """`settings` are the profile's. A `stand_in` answers for every upstream."""
    everyone = addressed(settings, dialect)
    allowed = {name: everyone[name] for name in allowed_upstreams(settings, profile)}
    routes = {}
    for name, upstream in allowed.items():
        passes = gets_clients_key(settings, name, dialect)
        connect = partial(
            HttpUpstream,
            *(upstream, dialect, settings.limits.upstream_silence),
            passes_credentials=passes,
            section=section_of(name),
        )
        client = stand_in or parts.get(
            ("client", name, upstream, dialect, passes), connect, needs_closing=True
        )
        marks = marks_of(settings, profile, name, upstream)
        routes[name] = Route(
            name, upstream, dialect, client, marks, models_of(upstream), is_trusted(upstream)
        )
    fallback = _fallback(allowed, dialect)
    barred = [model for name in everyone if name not in allowed for model in models_of(everyone[name])]
    return Router(
        list(routes.values()),
        routes[fallback] if fallback else None,
        barred,
        is_fallback_barred=_fallback(everyone, dialect) is not None,
    )


def gets_clients_key(settings: Settings, name: str, dialect: Dialect) -> bool:
    """A client's own key is for one provider, so in each dialect only one may ever see it."""
    return settings.callers is None and name == _fallback(addressed(settings, dialect), dialect)


def addressed(settings: Settings, dialect: Dialect) -> dict[str, UpstreamSettings]:
    """All upstreams. A default without `base_url` is the vendor of its `kind` or, if none is set up, of the format."""
    upstreams, default = settings.all_upstreams, settings.upstream
    if DEFAULT in upstreams and "base_url" not in default.model_fields_set:
        vendor = own_dialect(default) if default.model_fields_set else dialect
        if vendor is not DIALECT:
            upstreams[DEFAULT] = default.model_copy(update={"base_url": vendor.home})
    return upstreams


def _fallback(upstreams: Mapping[str, UpstreamSettings], dialect: Dialect) -> str | None:
    """The name of the one that takes the models which none lists."""
    native = [name for name, upstream in upstreams.items() if own_dialect(upstream) is dialect]
    unlimited = [name for name, upstream in upstreams.items() if name != DEFAULT and not models_of(upstream)]
    default = [DEFAULT] if DEFAULT in upstreams else []
    if dialect is DIALECT:
        choices = [*default, *(name for name in unlimited if name in native)]
    else:
        # Without an address of its own, the default is OpenAI, which must not get another vendor's key.
        located = [name for name in default if "base_url" in upstreams[name].model_fields_set]
        choices = [*sorted(native, key=lambda name: bool(models_of(upstreams[name]))), *located, *unlimited]
    return next(iter(choices), None)


def models_of(upstream: UpstreamSettings) -> list[str]:
    models = upstream.models if isinstance(upstream, NamedUpstreamSettings) else None
    return [model.lower() for model in models or ()]
