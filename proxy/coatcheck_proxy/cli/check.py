"""`coatcheck check`: builds all that `serve` would, connects to nothing, and prints the policy in force."""

import argparse
import asyncio
import os
from collections.abc import Iterator
from pathlib import Path

from coatcheck import ConfigurationError
from coatcheck_proxy.assembly.routing import (
    addressed,
    allowed_upstreams,
    gets_clients_key,
    models_of,
    own_dialect,
)
from coatcheck_proxy.cli.check_profile import inspection_rows, notes, privacy_rows, tool_rows
from coatcheck_proxy.cli.tables import Row, listed, origin, table
from coatcheck_proxy.memory.state import folder_of
from coatcheck_proxy.pipeline.profile import Profile
from coatcheck_proxy.runtime import Runtime
from coatcheck_proxy.secrecy import CREDENTIAL_HEADERS
from coatcheck_proxy.serving.server import check_tls
from coatcheck_proxy.settings import Settings
from coatcheck_proxy.settings.server import UpstreamSettings, is_trusted
from coatcheck_proxy.wire.formats import DIALECTS


def run(args: argparse.Namespace, settings: Settings) -> int:
    check_tls(settings.server)
    runtime = _build_offline(settings)
    try:
        sections = [table(_connections(settings)), table(_callers(settings))]
        for name, profile in runtime.policy.profiles.items():
            if args.profile in (None, name):
                sections += _profile(profile, settings.as_profile(name))
    finally:
        asyncio.run(runtime.close())
    print("\n\n".join(filter(None, [f"{args.config or 'The configuration'} is valid.", *sections])))
    return 0


def _profile(profile: Profile, settings: Settings) -> list[str]:
    rows = [*privacy_rows(profile, settings), *inspection_rows(settings)]
    if settings.upstreams:
        rows.append(("Upstreams", ", ".join(allowed_upstreams(settings, profile.name))))
    if settings.profiles:
        own = settings.profiles.get(profile.name)
        roles = f"role {' or '.join(own.roles)}" if own else "every other caller"
        rows.insert(0, ("Profile", f"{profile.name}, for {roles}"))
    return [
        table([*rows, ("Policy", profile.fingerprint)]),
        table(tool_rows(profile, settings)),
        "\n".join(f"Note: {note}" for note in notes(profile, settings)),
    ]


def _build_offline(settings: Settings) -> Runtime:
    inspections = [settings.inspection, *(profile.inspection for profile in settings.profiles.values())]
    inspectors = [entry for inspection in inspections for entry in inspection.inspectors.values()]
    entries = [*settings.analysis.providers.values(), *inspectors]
    on_hub = [e.model for e in entries if e.kind == "onnx" and not Path(e.model).expanduser().is_dir()]
    if on_hub:
        os.environ["HF_HUB_OFFLINE"] = "1"
    try:
        # Checking a configuration leaves no state behind.
        vault = settings.vault.model_copy(update={"state_dir": False})
        return Runtime.build(settings.model_copy(update={"vault": vault}))
    except ConfigurationError as error:
        if not any(f"{model} is not a folder" in error.message for model in on_hub):
            raise
        raise ConfigurationError(
            f"{error.message}\n`check` downloads nothing: a hub model must be in the cache, where `serve` puts it."
        ) from None


def _connections(settings: Settings) -> Iterator[Row]:
    server, vault = settings.server, settings.vault
    host = f"[{server.host}]" if ":" in server.host else server.host
    workers = f", {server.workers} workers" if server.workers > 1 else ""
    yield "Listens on", f"{host}:{server.port}{', with TLS' if server.tls else ''}{workers}"
    if server.allowed_origins:
        yield "Web pages", listed(server.allowed_origins)
    for name, upstream in settings.all_upstreams.items():
        yield from _upstream(name, upstream, settings)
    if settings.tracing:
        yield "Traces", origin(settings.tracing.endpoint)
    if settings.privacy.previous_keys:
        yield "Earlier keys", str(len(settings.privacy.previous_keys))
    if settings.uses_privacy:
        yield "Memory", "in the vault" if vault.url else str(folder_of(settings) or "in the process")
    yield "Vault", origin(vault.url.get_secret_value()) if vault.url else "in memory"


def _upstream(name: str, upstream: UpstreamSettings, settings: Settings) -> Iterator[Row]:
    if upstream.api_key or any(header.lower() in CREDENTIAL_HEADERS for header in upstream.headers):
        key = "the proxy's key"
    elif any(gets_clients_key(settings, name, dialect) for dialect in DIALECTS):
        key = "each client's own key"
    else:
        key = "no key"
    models = f", for {', '.join(models_of(upstream))}" if models_of(upstream) else ""
    trusted = "; trusted: it gets text as it is, and can hand it to any tool" if is_trusted(upstream) else ""
    address = addressed(settings, own_dialect(upstream))[name].base_url
    yield f"Upstream {name}" if settings.upstreams else "Upstream", f"{address}, with {key}{models}{trusted}"
    if upstream.proxy:
        yield "Through", origin(upstream.proxy.get_secret_value())
    if upstream.forward_headers:
        yield "Not scanned", f"headers {listed(upstream.forward_headers)}"


def _callers(settings: Settings) -> Iterator[Row]:
    yield "Caller", "Roles"
    if settings.callers is None:
        yield "anyone who can connect", "none"
        return
    yield from dict.fromkeys((key.name, listed(key.roles) or "none") for key in settings.callers.api_keys)
    if jwt := settings.callers.jwt:
        yield f"JWTs from {jwt.issuer} for {jwt.audience}", f"from the claim {jwt.roles_claim}"
