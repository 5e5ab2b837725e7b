"""A guard model behind an OpenAI-compatible endpoint."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal

from coatcheck._support.json_service import JsonService, RemoteError
from coatcheck.errors import ConfigurationError, InspectorError
from coatcheck.inspection.base import Content, Direction, Inspector
from coatcheck.inspection.guard_formats import Format, JsonVerdict, LlamaGuard, Moderations
from coatcheck.inspection.verdicts import NAME_RULE, is_name
from coatcheck.text.windows import overlapping

_CONCURRENT_REQUESTS = 8
# How servers refuse a field that they do not support.
_UNSUPPORTED = (400, 422, 501)

_Verdicts = dict[Content, str | None]


class GuardModelInspector(Inspector):
    """Long text goes in overlapping windows: some servers silently cut what does not fit their context."""

    def __init__(
        self,
        base_url: str,
        model: str,
        *,
        format: Literal["llama_guard", "json", "moderations"] = "llama_guard",
        policy: str | None = None,
        categories: Collection[str] = (),
        api_key: str | None = None,
        timeout: float = 10,
        window_characters: int = 4000,
    ) -> None:
        self._format = _format(format, policy, categories)
        self.categories = self._format.categories
        self._model = model
        self._window = window_characters
        headers = {"authorization": f"Bearer {api_key}"} if api_key else {}
        self._service = JsonService(
            base_url, self._format.path, headers=headers, timeout=timeout, width=_CONCURRENT_REQUESTS
        )
        self._optional_fields = self._format.optional_fields

    def inspect(self, contents: Sequence[Content], direction: Direction) -> list[str | None]:
        windows = [
            [
                Content(role, piece)
                for _, piece in overlapping(text, self._window, self._window // 10)
                if piece.strip()
            ]
            for role, text in contents
        ]
        pieces = list(dict.fromkeys(piece for of_one in windows for piece in of_one))
        size = self._format.batch
        batches = [pieces[start : start + size] for start in range(0, len(pieces), size)]
        try:
            answers = self._judge(batches, direction)
        except RemoteError as error:
            raise InspectorError(f"The guard model {error}.", code=f"inspector_{error.kind}") from error
        verdicts = {piece: verdict for answer in answers for piece, verdict in answer.items()}
        return [next(filter(None, map(verdicts.get, of_one)), None) for of_one in windows]

    def close(self) -> None:
        self._service.close()

    def _judge(self, batches: Sequence[Sequence[Content]], direction: Direction) -> list[_Verdicts]:
        """Asks with the format's optional fields, until the server turns out to answer only without them."""
        optional = self._optional_fields
        try:
            return self._post(batches, direction, optional)
        except RemoteError as error:
            if not optional or error.status not in _UNSUPPORTED:
                raise
        answers = self._post(batches, direction, {})
        self._optional_fields = {}
        return answers

    def _post(
        self, batches: Sequence[Sequence[Content]], direction: Direction, fields: Mapping[str, Any]
    ) -> list[_Verdicts]:
        def ask(batch: Sequence[Content]) -> dict[str, Any]:
            return {"model": self._model, **self._format.ask(batch, direction), **fields}

        def read(batch: Sequence[Content], answer: Any) -> _Verdicts:
            return dict(zip(batch, self._format.read(answer), strict=True))

        return self._service.post(batches, ask, read)


def _format(name: str, policy: str | None, categories: Collection[str]) -> Format:
    if not all(map(is_name, categories)):
        raise ConfigurationError(f"Each of `categories` may hold only {NAME_RULE}.")
    if name == "json":
        if not policy or not policy.strip():
            raise ConfigurationError("`format: json` needs a `policy`.")
        return JsonVerdict(categories, policy)
    if name not in ("llama_guard", "moderations"):
        raise ConfigurationError("`format` must be `llama_guard`, `json` or `moderations`.")
    if policy is not None:
        raise ConfigurationError(f"`format: {name}` would ignore `policy`. Set `format: json`.")
    return LlamaGuard(categories) if name == "llama_guard" else Moderations(categories)
