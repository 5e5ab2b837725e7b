"""Any Hugging Face text-classification model, exported to ONNX."""

from collections.abc import Mapping, Sequence

from coatcheck.errors import ConfigurationError, InspectorError
from coatcheck.inspection.base import Content, Direction, Inspector
from coatcheck.onnx.runtime import CPU
from coatcheck.onnx.sections import SECTION, SECTION_OVERLAP, windows
from coatcheck.onnx.threads import Workers


class OnnxInspector(Inspector):
    """`labels` maps each label that blocks to the score at which it does. One window is enough to block."""

    def __init__(
        self,
        model: str,
        *,
        labels: Mapping[str, float],
        file: str | None = None,
        revision: str | None = None,
        execution_provider: str = CPU,
        threads: int | None = None,
    ) -> None:
        from coatcheck.onnx.hub_model import Export

        for label, threshold in labels.items():
            if not 0 < threshold <= 1:
                raise ConfigurationError(f"labels: the threshold of {label!r} must be above 0 and at most 1.")
        self.categories = frozenset(labels)
        self._workers = Workers(threads)
        self._export = Export(model, file, revision, execution_provider, per_token=False)
        self._export.require(labels, self._export.labels)
        self._rules = [(label, self._export.labels.index(label), limit) for label, limit in labels.items()]

    def inspect(self, contents: Sequence[Content], direction: Direction) -> list[str | None]:
        try:
            return [self._verdict(content.text) for content in contents]
        except Exception as error:
            message = f"The ONNX model failed with {type(error).__name__}."
            raise InspectorError(message, phase=f"{direction}_inspection") from None

    def close(self) -> None:
        self._workers.close()

    def _verdict(self, text: str) -> str | None:
        for section in windows(len(text), SECTION, SECTION_OVERLAP):
            if label := self._judge(text[section.start : section.end]):
                return label
        return None

    def _judge(self, text: str) -> str | None:
        # JSON can carry half a surrogate pair, which the tokenizer refuses.
        [ids] = self._export.encode([text.encode(errors="replace").decode()])
        blocked: set[str] = set()

        def judge(window: list[int]) -> None:
            scores = self._export.probabilities(window)
            blocked.update(label for label, column, limit in self._rules if scores[column] >= limit)

        size = self._export.window
        if ids:
            self._workers.run(judge, [ids[cut.start : cut.end] for cut in windows(len(ids), size, size // 4)])
        return next((label for label, _, _ in self._rules if label in blocked), None)
