"""From the section `inspection` to running inspectors."""

import difflib
from functools import partial

from coatcheck.errors import ConfigurationError
from coatcheck.inspection.base import Inspector
from coatcheck.inspection.runner import Check, Inspection
from coatcheck_proxy.assembly.engine import threads_of
from coatcheck_proxy.assembly.parts import Parts
from coatcheck_proxy.settings import Settings
from coatcheck_proxy.settings.inspection import AnyInspector


def build_inspection(settings: Settings, parts: Parts | None = None, *, trusts: bool = False) -> Inspection:
    """`trusts` says that requests can go to a trusted upstream."""
    section, parts = settings.inspection, parts or Parts()
    used = dict.fromkeys([*section.input, *section.output])
    for name in used:
        if name not in section.inspectors:
            nearest = difflib.get_close_matches(name, section.inspectors, n=1, cutoff=0)
            hint = f" Did you mean `{nearest[0]}`?" if nearest else ""
            raise ConfigurationError(f"`{name}` is not among `inspection.inspectors`.{hint}")
    checks = {name: _check(name, settings, parts, trusts) for name in used}
    inputs = [checks[name] for name in dict.fromkeys(section.input)]
    outputs = [checks[name] for name in dict.fromkeys(section.output)]
    return parts.get(("inspection", section), partial(Inspection, inputs, outputs))


def _refuse_raw_text(name: str, settings: Settings, trusts: bool) -> None:
    if not settings.privacy.enabled:
        cause, mend = "With `privacy.enabled: false`", "Switch privacy on"
    elif trusts:
        cause, mend = "Beside a `trusted` upstream", "Keep it to profiles that cannot use one"
    elif settings.privacy.mode == "monitor" and name in settings.inspection.output:
        cause, mend = "With `privacy.mode: monitor`", "Take it out of `inspection.output`"
    else:
        return
    raise ConfigurationError(
        f"{cause} this guard model would receive personal data. {mend}, or set `allow_raw_text: true`."
    )


def _check(name: str, settings: Settings, parts: Parts, trusts: bool) -> Check:
    entry = settings.inspection.inspectors[name]
    try:
        if entry.kind == "guard_model" and not entry.allow_raw_text:
            _refuse_raw_text(name, settings, trusts)
        # One model serves all profiles, whatever each does with its verdicts.
        judge = entry.model_dump(exclude={"roles", "mode", "fail_open", "max_characters"})
        inspector = parts.get(("inspector", judge), partial(_inspector, entry, settings), needs_closing=True)
    except ConfigurationError as error:
        raise ConfigurationError(f"inspection.inspectors.{name}: {error.message}") from None
    return Check(
        name,
        inspector,
        roles=None if entry.roles is None else frozenset(entry.roles),
        mode=entry.mode,
        fail_open=entry.fail_open,
        timeout=entry.timeout,
        max_characters=entry.max_characters,
    )


def _inspector(entry: AnyInspector, settings: Settings) -> Inspector:
    if entry.kind == "rules":
        from coatcheck.inspection.rules import Rule, RulesInspector
        from coatcheck.inspection.starter_pack import STARTER_PACK

        rules = [Rule(rule.name, rule.pattern, rule.phrases) for rule in entry.rules]
        return RulesInspector([*rules, *(STARTER_PACK if entry.starter_pack else ())])

    if entry.kind == "onnx":
        from coatcheck.inspection.onnx import OnnxInspector

        return OnnxInspector(
            entry.model,
            labels=entry.labels,
            file=entry.file,
            revision=entry.revision,
            execution_provider=settings.analysis.execution_provider,
            threads=threads_of(settings),
        )

    if entry.kind == "guard_model":
        from coatcheck.inspection.guard_model import GuardModelInspector

        return GuardModelInspector(
            entry.base_url,
            entry.model,
            format=entry.format,
            policy=entry.policy,
            categories=entry.categories,
            api_key=entry.api_key.get_secret_value() if entry.api_key else None,
            timeout=entry.timeout,
            window_characters=entry.window_characters,
        )

    from coatcheck.plugins import load_inspector

    return load_inspector(entry.entry_point, entry.options)
