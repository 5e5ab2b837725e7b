"""The profile that the settings describe."""

import hashlib
import json

from coatcheck import ConfigurationError, Engine, OutputPolicy
from coatcheck.tools import Authorizer
from coatcheck_proxy.assembly.engine import check_types
from coatcheck_proxy.assembly.inspection import build_inspection
from coatcheck_proxy.clients.upstream import HttpUpstream
from coatcheck_proxy.memory.texts import Marks
from coatcheck_proxy.pipeline.profile import Profile
from coatcheck_proxy.pipeline.tool_access import ToolAccess
from coatcheck_proxy.settings import Settings
from coatcheck_proxy.settings.load import validated
from coatcheck_proxy.wire.formats import WIRES


def build_profile(settings: Settings, engine: Engine, authorizer: Authorizer | None) -> Profile:
    silence, passes = settings.limits.upstream_silence, settings.callers is None
    upstreams = {
        dialect: HttpUpstream(settings.upstream, dialect, silence, passes_credentials=passes)
        for dialect in {wire.dialect for wire in WIRES.values()}
    }
    return Profile(
        privacy=settings.privacy,
        engine=engine,
        marks=_marks(settings),
        tools=ToolAccess.build(settings.tools, authorizer),
        inspection=build_inspection(settings),
        output=OutputPolicy(settings.output.action, settings.output.restore),
        upstreams=upstreams,
        limits=settings.limits,
    )


def _marks(settings: Settings) -> Marks:
    """These are part of the memory's stored format, so they name what they take of the settings."""
    privacy = settings.privacy
    analyzers = {name: provider.kind for name, provider in settings.analysis.providers.items()}
    profile = [
        settings.upstream.base_url,
        sorted(privacy.entity_types or ()),
        sorted(privacy.allow),
        analyzers,
    ]
    if privacy.public_figures == "mask":
        profile.append(["public figures"])
    if privacy.names != "tokens":
        profile.append(["names", privacy.names])
    if actions := {type_: action for type_, action in privacy.actions.items() if action != "tokenize"}:
        profile.append(actions)
    rules = [[rule.entity_type, rule.pattern, rule.capture_group, rule.validator] for rule in privacy.rules]
    return Marks(_fingerprint(profile), _fingerprint(rules))


def _fingerprint(settings: object) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:8]


def with_policy_of(new: Settings, current: Settings, findable: frozenset[str]) -> Settings:
    """The current settings with the new callers and tools. Raises if the two do not go together."""
    if (new.callers is None) != (current.callers is None):
        raise ConfigurationError("Adding or removing the whole `callers` section needs a restart.")
    merged = validated(dict(current) | {"callers": new.callers, "tools": new.tools})
    check_types(merged, findable)
    return merged
