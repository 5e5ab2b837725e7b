"""Presidio in this process, on the operator's spaCy model. It downloads and fetches nothing."""

import gc
import logging
import threading
from collections.abc import Collection, Sequence

import spacy
from presidio_analyzer import AnalyzerEngine
from presidio_analyzer.nlp_engine import NerModelConfiguration, SpacyNlpEngine
from presidio_analyzer.predefined_recognizers import EmailRecognizer, SpacyRecognizer
from spacy.language import Language

from coatcheck.analyzers.presidio.base import PresidioAnalyzer
from coatcheck.errors import ConfigurationError
from coatcheck.spans import Evidence

_BATCH_TEXTS = 32

# spaCy's models name their entities differently from one language to the next.
_NER_TYPES = {
    **dict.fromkeys(["PERSON", "PER", "PRS", "PS", "persName"], "PERSON"),
    **dict.fromkeys(["LOCATION", "LOC", "GPE", "FAC", "LC", "GPE_LOC", "placeName", "geogName"], "LOCATION"),
    **dict.fromkeys(["ORGANIZATION", "ORG", "OG", "orgName"], "ORGANIZATION"),
    **dict.fromkeys(["DATE", "TIME", "DATETIME", "DT", "TI", "TME", "date", "time"], "DATE_TIME"),
    **dict.fromkeys(["NORP", "NAT_REL_POL"], "NRP"),
}


class _OfflineEmailRecognizer(EmailRecognizer):
    """Presidio's own fetches a list of domain endings, and lets addresses at unlisted ones through."""

    def validate_result(self, pattern_text: str) -> bool:
        ending = pattern_text.rpartition(".")[2]
        return len(ending) > 1 and ending[0].isalpha()


class LocalPresidio(PresidioAnalyzer):
    """spaCy keeps every word it has seen, so the model is loaded afresh after `max_new_strings` of them."""

    def __init__(
        self,
        spacy_model: str = "en_core_web_lg",
        *,
        language: str = "en",
        entity_types: Collection[str] = (),
        aliased: Collection[str] = (),
        max_new_strings: int = 200_000,
    ) -> None:
        # Below this level it logs the words around each match.
        logging.getLogger("presidio-analyzer").setLevel(logging.ERROR)
        self._model, self._language, self._max_new_strings = spacy_model, language, max_new_strings
        self._lock = threading.Lock()
        nlp = self._load()
        if nlp.lang not in (language, "xx"):
            raise ConfigurationError(
                f"The spaCy model `{spacy_model}` is for `{nlp.lang}`, but `language` is `{language}`."
            )
        labels = {label for pipe in _entity_pipes(nlp) for label in nlp.pipe_labels[pipe]}
        # A label of the operator's own model counts if they have declared it.
        mapping = {**_NER_TYPES, **{label: label for label in labels if label in (*entity_types, *aliased)}}
        self._nlp = SpacyNlpEngine(
            ner_model_configuration=NerModelConfiguration(
                model_to_presidio_entity_mapping=mapping, labels_to_ignore=sorted(labels - mapping.keys())
            )
        )
        self._use(nlp)
        self._engine = AnalyzerEngine(nlp_engine=self._nlp, supported_languages=[language])
        self._engine.registry.remove_recognizer("EmailRecognizer")
        self._engine.registry.add_recognizer(_OfflineEmailRecognizer(supported_language=language))
        patterns = [r for r in self._engine.registry.recognizers if not isinstance(r, SpacyRecognizer)]
        supported = [label for recognizer in patterns for label in recognizer.supported_entities]
        super().__init__(
            [*supported, *(mapping[label] for label in labels & mapping.keys())], entity_types, aliased
        )

    def _recognize(self, texts: Sequence[str]) -> list[list[Evidence]]:
        found = []
        for start in range(0, len(texts), _BATCH_TEXTS):
            # A batch at a time, so that a short request need not wait for all of a long one.
            with self._lock:
                found += self._recognize_batch(list(texts[start : start + _BATCH_TEXTS]))
                if len(self._nlp.get_nlp(self._language).vocab.strings) > self._most_strings:
                    self._use(self._load())
                    gc.collect()  # The old model is in reference cycles, and is hundreds of megabytes.
        return found

    def _recognize_batch(self, texts: list[str]) -> list[list[Evidence]]:
        return [
            [
                Evidence(result.start, result.end, result.entity_type, result.score)
                for result in self._engine.analyze(text, self._language, nlp_artifacts=artifacts)
            ]
            for text, artifacts, *_ in self._nlp.process_batch(texts, self._language, batch_size=len(texts))
        ]

    def _load(self) -> Language:
        try:
            return spacy.load(self._model)
        except OSError:
            raise ConfigurationError(
                f"The spaCy model `{self._model}` is not installed. Run `python -m spacy download NAME`, "
                "or set `spacy_model` to a folder."
            ) from None

    def _use(self, nlp: Language) -> None:
        # Handing over a loaded model keeps Presidio from its own loader, which downloads.
        self._nlp.nlp = {self._language: nlp}  # type: ignore[assignment]
        self._most_strings = len(nlp.vocab.strings) + self._max_new_strings


def _entity_pipes(nlp: Language) -> list[str]:
    return [name for name in nlp.pipe_labels if "doc.ents" in nlp.get_pipe_meta(name).assigns]
