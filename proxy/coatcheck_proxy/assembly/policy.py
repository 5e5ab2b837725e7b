"""The profiles that the settings describe, and what a reload may change of them."""

import logging
from dataclasses import dataclass
from functools import partial

from coatcheck import Caller, ConfigurationError, Engine, OutputPolicy
from coatcheck.tools import Authorizer
from coatcheck_proxy.assembly.engine import build_engine
from coatcheck_proxy.assembly.inspection import build_inspection
from coatcheck_proxy.assembly.marks import fingerprint_of, marks_of
from coatcheck_proxy.assembly.parts import Parts
from coatcheck_proxy.assembly.routing import allowed_upstreams, build_router
from coatcheck_proxy.callers.identity import Identity
from coatcheck_proxy.clients.upstream import Upstream
from coatcheck_proxy.pipeline.profile import Profile
from coatcheck_proxy.pipeline.tool_access import ToolAccess
from coatcheck_proxy.settings import Settings
from coatcheck_proxy.settings.load import validated
from coatcheck_proxy.settings.profiles import DEFAULT, SECTIONS
from coatcheck_proxy.settings.server import is_trusted
from coatcheck_proxy.wire.formats import DIALECTS

log = logging.getLogger("coatcheck")

_RELOADED = (*SECTIONS, "callers", "profiles", "upstream", "upstreams")
_KEYS = ("key", "previous_keys")


@dataclass(frozen=True, repr=False)
class Policy:
    """All that a reload replaces, in one piece, so that no request meets parts of two."""

    settings: Settings
    identity: Identity
    profiles: dict[str, Profile]
    parts: Parts

    @property
    def engine(self) -> Engine:
        """One that runs the configured analyzers, if any profile does."""
        engines = (profile.engine for profile in self.profiles.values() if profile.privacy.enabled)
        return next(engines, self.profiles[DEFAULT].engine)

    def profile_of(self, caller: Caller) -> Profile:
        return self.profiles[self.settings.profile_for(caller.roles)]

    def warn_of_monitoring(self) -> None:
        for name, profile in self.profiles.items():
            if profile.privacy.mode == "monitor":
                log.warning("Nothing is protected under profile `%s`: `privacy.mode` is `monitor`.", name)


@dataclass(frozen=True, repr=False)
class Assembler:
    """Builds policies. `engine`, `authorizer` and `upstream` replace those that the settings describe."""

    key: bytes
    engine: Engine | None = None
    authorizer: Authorizer | None = None
    upstream: Upstream | None = None

    def policy(self, settings: Settings, parts: Parts) -> Policy:
        profiles = {DEFAULT: self._profile(settings, DEFAULT, parts)}
        for name in settings.profiles:
            try:
                profiles[name] = self._profile(settings.as_profile(name), name, parts)
            except ConfigurationError as error:
                raise ConfigurationError(f"profiles.{name}: {error.message}") from None
        previous_keys = [key.get_secret_value().encode() for key in settings.privacy.previous_keys]
        identify = partial(Identity, settings.callers, self.key, previous_keys)
        # Its key is like no earlier one, so a reload also forgets an identity provider's keys.
        identity = parts.get((object(),), identify, needs_closing=True)
        parts.earlier = ()
        return Policy(settings, identity, profiles, parts)

    def _profile(self, settings: Settings, name: str, parts: Parts) -> Profile:
        upstreams = allowed_upstreams(settings, name)
        tools = partial(ToolAccess.build, settings.tools, self.authorizer)
        return Profile(
            name=name,
            fingerprint=fingerprint_of(settings, upstreams),
            privacy=settings.privacy,
            engine=self.engine or build_engine(settings, self.key, parts),
            marks=marks_of(settings, name, DEFAULT, settings.upstream),
            tools=parts.get(("tools", settings.tools), tools, needs_closing=True),
            inspection=build_inspection(settings, parts, trusts=any(map(is_trusted, upstreams.values()))),
            output=OutputPolicy(settings.output.action, settings.output.restore),
            routers={d: build_router(settings, name, d, parts, self.upstream) for d in DIALECTS},
            limits=settings.limits,
        )


def with_policy_of(new: Settings, current: Settings) -> Settings:
    """The current settings with all that a reload takes from the new. Raises if the two do not go together."""
    if (new.callers is None) != (current.callers is None):
        raise ConfigurationError("Adding or removing the whole `callers` section needs a restart.")
    if new.uses_privacy != current.uses_privacy:
        raise ConfigurationError("Switching privacy on or off for all profiles needs a restart.")
    taken = {section: getattr(new, section) for section in _RELOADED}
    taken["privacy"] = new.privacy.model_copy(update={key: getattr(current.privacy, key) for key in _KEYS})
    return validated(dict(current) | taken)


def warn_of_restart(new: Settings, in_force: Settings) -> None:
    names = [f"privacy.{key}" for key in _KEYS if getattr(new.privacy, key) != getattr(in_force.privacy, key)]
    names += [name for name, section in new if name not in _RELOADED and section != getattr(in_force, name)]
    if names:
        log.warning("Changes to %s take a restart.", ", ".join(f"`{name}`" for name in names))
