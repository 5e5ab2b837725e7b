"""`coatcheck check`: builds all that `serve` would, connects to nothing, and prints the policy in force."""

import argparse
import asyncio
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import urlsplit

from coatcheck import Caller, ConfigurationError
from coatcheck.entities import DEFAULT_TYPES
from coatcheck_proxy.memory.state import folder_of
from coatcheck_proxy.runtime import Runtime
from coatcheck_proxy.secrecy import CREDENTIAL_HEADERS
from coatcheck_proxy.settings import Settings
from coatcheck_proxy.settings.tools import ToolSettings

Row = tuple[str, ...]

_MEDIA = {
    "protect": "documents are sent as protected text; the rest is left out or refused",
    "refuse": "refused",
    "pass": "passed on unscanned",
}


def run(args: argparse.Namespace, settings: Settings) -> int:
    runtime = _build_offline(settings)
    try:
        sections = [
            _table(_connections(settings)),
            _table([*_privacy(runtime, settings), *_inspection(settings)]),
            _table(_callers(settings)),
            _table(_tools(runtime)),
            "\n".join(f"Note: {note}" for note in _notes(runtime)),
        ]
    finally:
        asyncio.run(runtime.close())
    print("\n\n".join(filter(None, [f"{args.config or 'The configuration'} is valid.", *sections])))
    return 0


def _build_offline(settings: Settings) -> Runtime:
    entries = [*settings.analysis.providers.values(), *settings.inspection.inspectors.values()]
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
    server, upstream, vault = settings.server, settings.upstream, settings.vault
    host = f"[{server.host}]" if ":" in server.host else server.host
    yield (
        "Listens on",
        f"{host}:{server.port}" + (f", {server.workers} workers" if server.workers > 1 else ""),
    )
    if server.allowed_origins:
        yield "Web pages", _list(server.allowed_origins)
    if upstream.api_key or any(name.lower() in CREDENTIAL_HEADERS for name in upstream.headers):
        key = "the proxy's key"
    else:
        key = "no key" if settings.callers else "each client's own key"
    yield "Upstream", f"{upstream.base_url}, with {key}"
    if upstream.proxy:
        yield "Through", _origin(upstream.proxy.get_secret_value())
    if upstream.forward_headers:
        yield "Not scanned", f"headers {_list(upstream.forward_headers)}"
    if settings.privacy.enabled:
        yield "Memory", "in the vault" if vault.url else str(folder_of(settings) or "in the process")
    yield "Vault", _origin(vault.url.get_secret_value()) if vault.url else "in memory"


def _privacy(runtime: Runtime, settings: Settings) -> Iterator[Row]:
    privacy, analysis, engine = settings.privacy, settings.analysis, runtime.engine
    if not privacy.enabled:
        yield "Protected", "nothing: privacy is off"
        return
    protected = engine.types & engine.analysis.types
    yield "Protected", _list(protected)
    if exposed := DEFAULT_TYPES - protected:
        yield "Not protected", _list(exposed)
    if privacy.allow:
        # They are often names, so they are only counted.
        yield "Never tokenized", f"{len(privacy.allow)} in privacy.allow"
    providers = [
        f"{name} at {_origin(entry.url)}" if entry.kind == "presidio" and entry.url else name
        for name, entry in analysis.providers.items()
    ]
    if privacy.rules:
        providers.append("rules")
    yield "Analyzers", f"{', '.join(providers)} ({analysis.mode}, {analysis.failure_policy})"
    generated = "a generated key" if folder_of(settings) else "a new key at each start"
    yield "Tokens", f"per {privacy.token_scope}, with {'a lasting key' if privacy.key else generated}"
    yield "Media", _MEDIA[privacy.media]
    restore, action = runtime.profile.output.restore, runtime.profile.output.action
    if restore is None:
        restore = action == "allow"
    restored = "all" if restore is True else _list(restore or ()) or "none"
    yield "Replies", f"restored: {restored}; other personal data: {action}"


def _inspection(settings: Settings) -> Iterator[Row]:
    def described(name: str) -> str:
        entry = settings.inspection.inspectors[name]
        traits: list[str] = [entry.kind, entry.mode]
        if entry.fail_open:
            traits.append("fails open")
        return f"{name} ({', '.join(traits)})" + (
            f" at {_origin(entry.base_url)}" if entry.kind == "guard_model" else ""
        )

    yield "Input inspection", ", ".join(map(described, settings.inspection.input)) or "none"
    yield "Output inspection", ", ".join(map(described, settings.inspection.output)) or "none"


def _callers(settings: Settings) -> Iterator[Row]:
    yield "Caller", "Roles"
    if settings.callers is None:
        yield "anyone who can connect", "none"
        return
    yield from dict.fromkeys((key.name, _list(key.roles) or "none") for key in settings.callers.api_keys)
    if jwt := settings.callers.jwt:
        yield f"JWTs from {jwt.issuer} for {jwt.audience}", f"from the claim {jwt.roles_claim}"


def _tools(runtime: Runtime) -> Iterator[Row]:
    settings = runtime.settings
    undisclosed = "none" if settings.privacy.enabled else "all"
    yield "Tool", "Who may use it", "Originals it gets", "Where"
    for name, tool in settings.tools.policies.items():
        types = _disclosed(tool) if settings.privacy.enabled else undisclosed
        places = []
        if tool.disclose or tool.executor:
            places.append("callback" if name in runtime.profile.tools.by_callback else "inline")
        if tool.executor:
            places.append(f"run at {_origin(tool.executor.url)}")
        if tool.return_direct:
            places.append("result goes to the user")
        if tool.withheld == "refuse":
            places.append("fails rather than get a token")
        yield name, _users(name, tool, runtime), types, ", ".join(places)
    if settings.tools.presets or settings.tools.unlisted == "allow":
        local = "all" if settings.tools.presets or not settings.privacy.enabled else "none; they fail"
        yield "coding agents' file and shell tools", "every caller", local, "inline"
    if settings.tools.unlisted == "allow":
        yield "any other", "every caller", undisclosed, ""
    else:
        yield "any other", "nobody", "", ""


def _disclosed(tool: ToolSettings) -> str:
    arguments = tool.policy().arguments().items()
    return (
        "; ".join(f"{path}: {_list(types)}" if path else _list(types) for path, types in arguments) or "none"
    )


def _users(name: str, tool: ToolSettings, runtime: Runtime) -> str:
    callers = runtime.settings.callers
    if tool.roles is None or callers is None:
        return "every caller"
    allows = runtime.profile.tools.gate.allows
    users = sorted(
        {key.name for key in callers.api_keys if allows(Caller(key.name, frozenset(key.roles)), name)}
    )
    if callers.jwt:
        users.append("JWTs")
    return f"{', '.join(users) or 'nobody'} (role {' or '.join(tool.roles)})"


def _notes(runtime: Runtime) -> Iterator[str]:
    settings = runtime.settings
    inspection = settings.inspection
    for name in inspection.inspectors:
        if name not in (*inspection.input, *inspection.output):
            yield f"inspector {name} never runs; list it in `inspection.input` or `inspection.output`."
    if not settings.privacy.enabled:
        return
    for name, tool in settings.tools.policies.items():
        if plain := set(tool.disclosed_types()) - runtime.engine.types:
            yield f"{name} lists {_list(plain)}, which is not protected, so the model and every tool see it."


def _origin(url: str) -> str:
    """User-info, paths and queries can all hold credentials."""
    parts = urlsplit(url)
    # An unescaped / or ? in a password ends the host early, and what looks like the host is then the password.
    if not parts.netloc or "@" in parts.path + parts.query + parts.fragment:
        return f"a {parts.scheme} address"
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def _list(items: Iterable[str]) -> str:
    return ", ".join(sorted(items))


def _table(rows: Iterable[Row]) -> str:
    cells = [[cell if cell.isprintable() else ascii(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
