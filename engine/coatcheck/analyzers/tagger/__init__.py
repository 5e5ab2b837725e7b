"""The bundled model, which finds names and addresses."""

import re
from collections.abc import Sequence

from coatcheck.analyzers.base import Analyzer, Rank
from coatcheck.analyzers.tagger.revising import revised
from coatcheck.analyzers.tagger.spacing import respaced
from coatcheck.analyzers.tagger.tags import TYPES, context_of
from coatcheck.onnx.runtime import CPU
from coatcheck.onnx.sections import by_sections
from coatcheck.onnx.threads import Workers
from coatcheck.spans import Evidence, Passage

_LETTER = re.compile(r"[^\W\d_]")
_MACHINE_MADE = re.compile(r"(?=.*\d)[0-9a-fA-F-]{16,128}|\d{4}-\d\d-\d\dT[\d:.+-]{5,30}Z?")
_IDENTIFIER = re.compile(r"[_$@]*[a-z][A-Za-z0-9_-]*")
_NUMBER_IN_ADDRESS = re.compile(
    r"zip|post(?:al)?.?code|plz|\bcep\b|(?:house|street|building).?n", re.IGNORECASE
)


class Tagger(Analyzer):
    """`threads` is how many cores one call may use: by default, all that the process has."""

    types = frozenset(TYPES)
    rank = Rank.TAGGER
    by_paragraph = True

    def __init__(self, *, execution_provider: str = CPU, threads: int | None = None) -> None:
        from coatcheck.analyzers.tagger.model import WEIGHTS, BundledModel

        self._workers = Workers(threads)
        self._model = BundledModel(WEIGHTS, execution_provider, self._workers)

    def analyze(self, passages: Sequence[Passage]) -> list[list[Evidence]]:
        results = zip(passages, self._read(passages), strict=True)
        return [revised(passage.text, found, self._read) for passage, found in results]

    def _read(self, passages: Sequence[Passage]) -> list[list[Evidence]]:
        texts = [
            context_of(passage) + respaced(passage.text) if _worth_reading(passage) else ""
            for passage in passages
        ]
        results = by_sections(texts, self._model.find)
        for passage, text, found in zip(passages, texts, results, strict=True):
            if found and (shift := len(text) - len(passage.text)):
                found[:] = [
                    Evidence(max(0, start - shift), end - shift, label, score)
                    for start, end, label, score in found
                    if end > shift
                ]
        return results

    def close(self) -> None:
        self._workers.close()


def _worth_reading(passage: Passage) -> bool:
    if not _LETTER.search(passage.text):
        return not passage.is_key and bool(_NUMBER_IN_ADDRESS.search(passage.key))
    return not (_IDENTIFIER if passage.is_key else _MACHINE_MADE).fullmatch(passage.text)
