"""What `coatcheck check` says of one profile. `settings` are always those that hold for its callers."""

from collections.abc import Iterator

from coatcheck import Caller
from coatcheck.entities import DEFAULT_TYPES
from coatcheck_proxy.cli.tables import Row, listed, origin
from coatcheck_proxy.memory.state import folder_of
from coatcheck_proxy.pipeline.profile import Profile
from coatcheck_proxy.settings import Settings
from coatcheck_proxy.settings.tools import ToolSettings

_MEDIA = {
    "protect": "documents are sent as protected text; the rest is left out or refused",
    "refuse": "refused",
    "pass": "passed on unscanned",
}


def privacy_rows(profile: Profile, settings: Settings) -> Iterator[Row]:
    privacy, analysis, engine = settings.privacy, settings.analysis, profile.engine
    if not privacy.enabled:
        yield "Protected", "nothing: privacy is off"
        return
    protected = engine.types & engine.analysis.types
    if privacy.mode == "monitor":
        yield (
            "Protected",
            "NOTHING: in monitor mode all passes unchanged, and the rest of this is only audited",
        )
    yield "Counted" if privacy.mode == "monitor" else "Protected", listed(protected)
    if actions := [f"{type_}: {action}" for type_, action in privacy.actions.items() if action != "tokenize"]:
        yield "Not tokenized", listed(actions)
    if exposed := DEFAULT_TYPES - protected:
        yield "Not protected", listed(exposed)
    if privacy.allow:
        # They are often names, so they are only counted.
        yield "Never tokenized", f"{len(privacy.allow)} in privacy.allow"
    providers = [
        f"{name} at {origin(entry.url)}" if entry.kind == "presidio" and entry.url else name
        for name, entry in analysis.providers.items()
    ]
    if privacy.rules:
        providers.append("rules")
    for type_, terms in privacy.terms.items():
        providers.append(f"{sum(map(bool, terms.text.splitlines())):,} terms of {type_}")
    yield "Analyzers", f"{', '.join(providers)} ({analysis.mode}, {analysis.failure_policy})"
    generated = "a generated key" if folder_of(settings) else "a new key at each start"
    yield "Tokens", f"per {privacy.token_scope}, with {'a lasting key' if privacy.key else generated}"
    yield "Media", _MEDIA[privacy.media]
    restore, action = profile.output.restore, profile.output.action
    if restore is None:
        restore = action == "allow"
    restored = "all" if restore is True else listed(restore or ()) or "none"
    yield "Replies", f"restored: {restored}; other personal data: {action}"


def inspection_rows(settings: Settings) -> Iterator[Row]:
    def described(name: str) -> str:
        entry = settings.inspection.inspectors[name]
        traits: list[str] = [entry.kind, entry.mode]
        if entry.fail_open:
            traits.append("fails open")
        return f"{name} ({', '.join(traits)})" + (
            f" at {origin(entry.base_url)}" if entry.kind == "guard_model" else ""
        )

    yield "Input inspection", ", ".join(map(described, settings.inspection.input)) or "none"
    yield "Output inspection", ", ".join(map(described, settings.inspection.output)) or "none"


def tool_rows(profile: Profile, settings: Settings) -> Iterator[Row]:
    undisclosed = "none" if settings.privacy.enabled else "all"
    yield "Tool", "Who may use it", "Originals it gets", "Where"
    for name, tool in settings.tools.policies.items():
        types = _disclosed(tool) if settings.privacy.enabled else undisclosed
        places = []
        if tool.disclose or tool.executor:
            places.append("callback" if name in profile.tools.by_callback else "inline")
        if tool.executor:
            places.append(f"run at {origin(tool.executor.url)}")
        if tool.return_direct:
            places.append("result goes to the user")
        if tool.withheld == "refuse":
            places.append("fails rather than get a token")
        yield name, _users(name, tool, profile, settings), types, ", ".join(places)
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
        "; ".join(f"{path}: {listed(types)}" if path else listed(types) for path, types in arguments)
        or "none"
    )


def _users(name: str, tool: ToolSettings, profile: Profile, settings: Settings) -> str:
    callers = settings.callers
    if tool.roles is None or callers is None:
        return "every caller"
    own = [key for key in callers.api_keys if settings.profile_for(key.roles) == profile.name]
    allows = profile.tools.gate.allows
    users = sorted({key.name for key in own if allows(Caller(key.name, frozenset(key.roles)), name)})
    if callers.jwt:
        users.append("JWTs")
    return f"{', '.join(users) or 'nobody'} (role {' or '.join(tool.roles)})"


def notes(profile: Profile, settings: Settings) -> Iterator[str]:
    inspection = settings.inspection
    for name in inspection.inspectors:
        if name not in (*inspection.input, *inspection.output):
            yield f"inspector {name} never runs; list it in `inspection.input` or `inspection.output`."
    if not settings.privacy.enabled:
        return
    for name, tool in settings.tools.policies.items():
        if plain := set(tool.disclosed_types()) - profile.engine.types:
            yield f"{name} lists {listed(plain)}, which is not protected, so the model and every tool see it."
