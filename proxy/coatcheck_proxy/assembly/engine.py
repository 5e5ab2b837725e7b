"""The engine that the settings describe."""

import difflib
import logging
from collections.abc import Collection, Sequence

from coatcheck import Analysis, Analyzer, Engine, Evidence, Limits, Passage, Provider
from coatcheck._support.cpus import usable_cpus
from coatcheck.analyzers.rules import Rule
from coatcheck.engine import rule_providers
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


def build_engine(settings: Settings) -> Engine:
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
    _require("privacy.entity_types", privacy.entity_types or (), combined.types, settings)
    check_types(settings, combined.types)
    engine = Engine(
        combined,
        key=privacy.key.get_secret_value() if privacy.key else None,
        entity_types=privacy.entity_types,
        allow=privacy.allow,
        public_figures=privacy.public_figures,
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
    listed = {
        f"tools.policies.{name}.disclose": tool.disclose for name, tool in settings.tools.policies.items()
    }
    if isinstance(settings.output.restore, list):
        listed["output.restore"] = settings.output.restore
    for setting, types in listed.items() if settings.privacy.enabled else ():
        _require(setting, types or (), findable, settings)


def _require(setting: str, types: Collection[str], findable: frozenset[str], settings: Settings) -> None:
    if not (lacking := sorted(set(types) - findable)):
        return
    analysis = settings.analysis
    languages = {
        (provider.language if provider.kind == "presidio" else None) or analysis.language
        for provider in analysis.providers.values()
    }
    nearest = difflib.get_close_matches(lacking[0], findable, n=1)
    raise ConfigurationError(
        f"{setting}: no analyzer finds {', '.join(lacking)} in language {', '.join(sorted(languages))}. "
        + (f"Did you mean {nearest[0]}? " if nearest else "")
        + f"Add one of `privacy.rules` or a provider for it, or choose from: {', '.join(sorted(findable))}."
    )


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
            language = provider.language or analysis.language
            aliased = {*analysis.entity_aliases, *provider.entity_aliases}
            if provider.url is None:
                try:
                    from coatcheck.analyzers.presidio.local import LocalPresidio
                except ModuleNotFoundError:
                    raise ConfigurationError(
                        "Presidio in this process needs spaCy, which the container image leaves out. "
                        "Install it, or set `url` to a Presidio service."
                    ) from None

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
