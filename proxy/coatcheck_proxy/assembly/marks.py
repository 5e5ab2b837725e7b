"""Fingerprints of settings."""

import hashlib
import json

from coatcheck_proxy.memory.texts import Marks
from coatcheck_proxy.settings import Settings
from coatcheck_proxy.settings.profiles import DEFAULT, SECTIONS
from coatcheck_proxy.settings.server import UpstreamSettings, is_trusted


def marks_of(settings: Settings, profile: str, name: str, upstream: UpstreamSettings) -> Marks:
    """These are part of the memory's stored format, so they name what they take of the settings.

    A setting that the first release lacked adds to them only where it is not at its default.
    """
    privacy = settings.privacy
    analyzers = {name: provider.kind for name, provider in settings.analysis.providers.items()}
    sent = [upstream.base_url, sorted(privacy.entity_types or ()), sorted(privacy.allow), analyzers]
    if privacy.public_figures == "mask":
        sent.append(["public figures"])
    if privacy.names != "tokens":
        sent.append(["names", privacy.names])
    if actions := {type_: action for type_, action in privacy.actions.items() if action != "tokenize"}:
        sent.append(actions)
    if (profile, name) != (DEFAULT, DEFAULT):
        sent.append(["profile and upstream", profile, name])
    if privacy.mode == "monitor" or is_trusted(upstream):
        sent.append(["unprotected"])
    rules = [[rule.entity_type, rule.pattern, rule.capture_group, rule.validator] for rule in privacy.rules]
    rules += [[type_, terms.digest] for type_, terms in sorted(privacy.terms.items())]
    return Marks(_digest(sent)[:8], _digest(rules)[:8])


def fingerprint_of(settings: Settings, upstreams: dict[str, UpstreamSettings]) -> str:
    """Tells one policy from another in the audit line. Secrets count only as being there."""
    policy = settings.model_dump(include={*SECTIONS, "analysis"})
    return _digest([policy, [(name, upstream.model_dump()) for name, upstream in upstreams.items()]])[:12]


def _digest(settings: object) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True, default=str).encode()).hexdigest()
