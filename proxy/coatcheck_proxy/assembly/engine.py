"""The engine that the settings describe."""

import logging
from collections.abc import Sequence

from coatcheck import Analysis, Analyzer, Engine, Evidence, Limits, Passage, Provider
from coatcheck._support.cpus import usable_cpus
from coatcheck.analyzers.rules import Rule
from coatcheck.engine import require_findable, rule_providers
from coatcheck.entities import DEFAULT_TYPES
from coatcheck.errors import ConfigurationError
from coatcheck_proxy.settings import Settings
from coatcheck_proxy.settings.analysis import AnyProvider

log = logging.getLogger("coatcheck")


class _Nothing(Analyzer):
    instant = True

    def analyze(self, passages: Sequence[Passage]) -> list[list[Evidence]]:
        return [[] for _ in passages]


def threads_of(settings: Settings) -> int:
    return settings.analysis.threads or max(1, usable_cpus() // settings.server.workers)


def build_engine(settings: Settings, key: bytes | None = None) -> Engine:
    """`key` stands in for a `privacy.key` that is not set."""
    privacy, analysis = settings.privacy, settings.analysis
    limits = Limits(settings.limits.characters, settings.limits.nesting, settings.limits.spans)
    if not privacy.enabled:
        return Engine(Analysis([Provider("none", _Nothing())], cache_entries=0), limits=limits)
    providers = [_provider(name, provider, settings) for name, provider in analysis.providers.items()]
    providers += rule_providers([Rule(**rule.model_dump()) for rule in privacy.rules])
    combined = Analysis(
        providers,
        mode=analysis.mode,
        primary=analysis.primary_provider,
        supplemental=analysis.supplemental_providers,
        failure_policy=analysis.failure_policy,
        minimum_score=analysis.minimum_score,
        aliases=analysis.entity_aliases,
        cache_entries=analysis.cache_entries,
    )
    check_types(settings, combined.types)
    engine = Engine(
        combined,
        key=privacy.key.get_secret_value() if privacy.key else key,
        entity_types=privacy.entity_types,
        allow=privacy.allow,
        public_figures=privacy.public_figures,
        names=privacy.names,
        limits=limits,
    )
    if uncovered := sorted(engine.types - engine.analysis.types):
        log.warning(
            "No analyzer finds these default types, so they reach the model: %s.", ", ".join(uncovered)
        )
    return engine


def findable_types(engine: Engine) -> frozenset[str]:
    return engine.analysis.types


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


def _provider(name: str, provider: AnyProvider, settings: Settings) -> Provider:
    try:
        return Provider(name, _analyzer(provider, settings), provider.minimum_score, provider.entity_aliases)
    except ConfigurationError as error:
        raise ConfigurationError(f"analysis.providers.{name}: {error.message}") from None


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
