"""A Presidio analyzer service. It must accept a list of texts, as releases since 2.2.361 do."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from coatcheck._support.json_service import JsonService, RemoteError
from coatcheck.analyzers.base import checked
from coatcheck.analyzers.presidio.base import WINDOW, PresidioAnalyzer
from coatcheck.errors import AnalyzerError
from coatcheck.spans import Evidence

# Presidio's image has one worker, so all of these must get through it within one deadline.
_CONCURRENT_REQUESTS = 2
_BATCH_CHARACTERS = 2 * WINDOW
_BATCH_TEXTS = 100

# What the stock service finds. It is not asked, since start-up must not depend on it.
_STOCK_LABELS = (
    *("PERSON", "LOCATION", "NRP", "DATE_TIME", "URL", "EMAIL_ADDRESS", "PHONE_NUMBER", "IP_ADDRESS"),
    *("CREDIT_CARD", "IBAN_CODE", "CRYPTO", "MEDICAL_LICENSE", "MAC_ADDRESS", "UK_NHS"),
    *("US_SSN", "US_ITIN", "US_PASSPORT", "US_DRIVER_LICENSE", "US_BANK_NUMBER"),
)


class RemotePresidio(PresidioAnalyzer):
    """`timeout` covers one whole response. A passing fault is tried once more, after 300 ms."""

    waits = True

    def __init__(
        self,
        url: str,
        *,
        language: str = "en",
        headers: Mapping[str, str] | None = None,
        timeout: float = 5,
        entity_types: Collection[str] = (),
        aliased: Collection[str] = (),
    ) -> None:
        super().__init__(_STOCK_LABELS, entity_types, aliased)
        self._language = language
        self._service = JsonService(
            url, "/analyze", headers=headers, timeout=timeout, width=_CONCURRENT_REQUESTS
        )

    def check(self) -> None:
        # Unlike /health, this also fails on a wrong language, wrong credentials or an old release.
        self._send(["ready"], retry=False)

    def close(self) -> None:
        self._service.close()

    def _recognize(self, texts: Sequence[str]) -> list[list[Evidence]]:
        return self._send(texts, retry=True)

    def _send(self, texts: Sequence[str], retry: bool) -> list[list[Evidence]]:
        try:
            answers = self._service.post(list(_batches(texts)), self._ask, _read, retry=retry)
        except RemoteError as error:
            raise AnalyzerError(
                f"Presidio {error}.", code=f"analyzer_{error.kind}", attempts=error.attempts
            ) from error
        return [found for answer in answers for found in answer]

    def _ask(self, batch: list[str]) -> dict[str, Any]:
        return {"text": batch, "language": self._language}


def _read(batch: list[str], answer: Any) -> list[list[Evidence]]:
    return [_evidence(found, len(text)) for text, found in zip(batch, answer, strict=True)]


def _batches(texts: Sequence[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    characters = 0
    for text in texts:
        if batch and (len(batch) == _BATCH_TEXTS or characters + len(text) > _BATCH_CHARACTERS):
            yield batch
            batch, characters = [], 0
        batch.append(text)
        characters += len(text)
    if batch:
        yield batch


def _evidence(found: Any, length: int) -> list[Evidence]:
    # An empty object or string would otherwise read as "nothing found".
    if not isinstance(found, list):
        raise TypeError("not a list of results")
    return [
        checked((item["start"], item["end"], item["entity_type"], item["score"]), length) for item in found
    ]
