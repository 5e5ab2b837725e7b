"""The engine that the settings describe."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from coatcheck import Analysis, Analyzer, Engine, Evidence, Limits, Passage, Provider
from coatcheck._support.cpus import usable_cpus
from coatcheck.analyzers.rules import Rule
from coatcheck.engine import require_findable, rule_providers
from coatcheck.entities import DEFAULT_TYPES
from coatcheck.errors import ConfigurationError
from coatcheck_proxy.assembly.parts import Part, Parts
from coatcheck_proxy.settings import Settings
from coatcheck_proxy.settings.analysis import AnyProvider
from coatcheck_proxy.settings.terms import TermList

log = logging.getLogger("coatcheck")


class _Nothing(Analyzer):
    instant = True

    def __init__(self, types: frozenset[str] = frozenset()) -> None:
        self.types = types

    def analyze(self, passages: Sequence[Passage]) -> list[list[Evidence]]:
        return [[] for _ in passages]


def threads_of(settings: Settings) -> int:
    return settings.analysis.threads or max(1, usable_cpus() // settings.server.workers)


def build_engine(settings: Settings, key: bytes | None = None, parts: Parts | None = None) -> Engine:
    """`key` stands in for a `privacy.key` that is not set. Engines with the same `parts` share their models."""
    privacy, parts = settings.privacy, parts or Parts()
    limits = Limits(settings.limits.characters, settings.limits.nesting, settings.limits.spans)
    if not privacy.enabled:
        return Engine(Analysis([Provider("none", _Nothing())], cache_entries=0), limits=limits)
    providers = list(_providers(settings, parts))
    analysis = parts.get(("analysis", *providers), partial(_analysis, providers, settings))
    check_types(settings, analysis.types)
    options: dict[str, Any] = {
        "key": privacy.key.get_secret_value() if privacy.key else key,
        "entity_types": privacy.entity_types,
        "allow": privacy.allow,
        "public_figures": privacy.public_figures,
        "names": privacy.names,
        "actions": privacy.actions,
        "limits": limits,
    }
    return parts.get(("engine", analysis, options), partial(_engine, analysis, options))


def _engine(analysis: Analysis, options: dict[str, Any]) -> Engine:
    engine = Engine(analysis, **options)
    if uncovered := sorted(engine.types - analysis.types):
        log.warning(
            "No analyzer finds these default types, so they reach the model: %s.", ", ".join(uncovered)
        )
    return engine


def _analysis(providers: Sequence[Provider], settings: Settings) -> Analysis:
    analysis = settings.analysis
    return Analysis(
        providers,
        mode=analysis.mode,
        primary=analysis.primary_provider,
        supplemental=analysis.supplemental_providers,
        failure_policy=analysis.failure_policy,
        minimum_score=analysis.minimum_score,
        aliases=analysis.entity_aliases,
        cache_entries=analysis.cache_entries,
    )


def _providers(settings: Settings, parts: Parts) -> Iterator[Provider]:
    privacy = settings.privacy
    for name, entry in settings.analysis.providers.items():
        # Of all analyzers, only the patterns depend on a profile.
        key = ("patterns", name, privacy.entity_types) if entry.kind == "patterns" else ("analyzer", name)
        try:
            analyzer = parts.get(key, partial(_analyzer, entry, settings), needs_closing=True)
            build = partial(Provider, name, analyzer, entry.minimum_score, entry.entity_aliases)
            yield parts.get(("provider", analyzer), build)
        except ConfigurationError as error:
            raise ConfigurationError(f"analysis.providers.{name}: {error.message}") from None
    rules = [Rule(**rule.model_dump()) for rule in privacy.rules]
    yield from parts.get(("rules", rules), partial(rule_providers, rules))
    for type_, terms in privacy.terms.items():
        yield parts.get(("terms", type_, terms), partial(_terms, type_, terms))


def _terms(type_: str, terms: TermList) -> Provider:
    from coatcheck.analyzers.terms import Terms

    try:
        return Provider(f"terms.{type_}", Terms(type_, terms.text.split("\n")), always=True)
    except ConfigurationError as error:
        raise ConfigurationError(f"privacy.terms.{type_}: {error.message}") from None


def stand_ins(parts: Parts) -> list[Part]:
    """Analyzers that declare the same types, but hold no model and no list: enough to check another policy with."""
    empty: list[Part] = []
    for key, value, _ in parts.used:
        if key[0] == "analyzer":
            empty.append(Part(key, _Nothing(value.types), False))
        elif key[0] == "terms":
            empty.append(Part(key, replace(value, analyzer=_Nothing(value.analyzer.types)), False))
    return empty


def check_types(settings: Settings, findable: frozenset[str]) -> None:
    """Raises if a setting names a type that is not among `findable`."""
    if not settings.privacy.enabled:
        return
    listed = {
        "privacy.entity_types": settings.privacy.entity_types,
        "privacy.actions": list(settings.privacy.actions),
    }
    for name, tool in settings.tools.policies.items():
        listed[f"tools.policies.{name}.disclose"] = tool.disclosed_types()
    if isinstance(settings.output.restore, list):
        listed["output.restore"] = settings.output.restore
    languages = {_language(provider, settings) for provider in settings.analysis.providers.values()}
    for setting, types in listed.items():
        require_findable(setting, types or (), findable, languages)


def _language(provider: AnyProvider, settings: Settings) -> str:
    if provider.kind == "presidio" and provider.language:
        return provider.language
    return settings.analysis.language


def _analyzer(provider: AnyProvider, settings: Settings) -> Analyzer:
    analysis = settings.analysis
    match provider.kind:
        case "patterns":
            from coatcheck.analyzers.patterns import Patterns

            wanted = set(settings.privacy.entity_types or DEFAULT_TYPES)
            aliases = analysis.entity_aliases | provider.entity_aliases
            return Patterns(wanted | aliases.keys())
        case "tagger":
            from coatcheck.analyzers.tagger import Tagger

            return Tagger(execution_provider=analysis.execution_provider, threads=threads_of(settings))
        case "onnx":
            from coatcheck.analyzers.onnx import OnnxAnalyzer

            return OnnxAnalyzer(
                provider.model,
                **provider.model_dump(include={"labels", "file", "revision", "threshold"}),
                execution_provider=analysis.execution_provider,
                threads=threads_of(settings),
            )
        case "presidio":
            language = _language(provider, settings)
            aliased = {*analysis.entity_aliases, *provider.entity_aliases}
            if provider.url is None:
                from coatcheck.analyzers.presidio.local import LocalPresidio

                return LocalPresidio(
                    provider.spacy_model,
                    language=language,
                    entity_types=provider.entity_types,
                    aliased=aliased,
                )
            from coatcheck.analyzers.presidio.remote import RemotePresidio

            return RemotePresidio(
                provider.url,
                language=language,
                headers={name: value.get_secret_value() for name, value in provider.headers.items()},
                timeout=provider.timeout,
                entity_types=provider.entity_types,
                aliased=aliased,
            )
        case "plugin":
            from coatcheck.plugins import load_analyzer

            return load_analyzer(provider.entry_point, provider.options, timeout=provider.timeout)
