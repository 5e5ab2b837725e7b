"""What Presidio is given and how its answers are read, in this process or behind HTTP."""

import re
from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from coatcheck.analyzers.base import Analyzer
from coatcheck.entities import BUILT_IN_TYPES
from coatcheck.spans import Evidence, Passage
from coatcheck.text.windows import overlapping

# spaCy's memory and some of Presidio's patterns grow faster than the text, and a deadline is per request.
WINDOW = 5000
_OVERLAP = 250
_LONGEST_KEY = 64
_ALPHANUMERIC = re.compile(r"[^\W_]")
_KEY_GAPS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")

# Labels that are neither here nor built in, such as number plates, become `PII`.
_LABELS_BY_TYPE = {
    "NATIONAL_ID": """
        AU_MEDICARE AU_TFN CA_SIN DE_FUEHRERSCHEIN DE_HEALTH_INSURANCE DE_ID_CARD DE_PASSPORT
        DE_SOCIAL_SECURITY DE_TAX_ID DE_TAX_NUMBER ES_NIE ES_NIF ES_PASSPORT FI_PERSONAL_IDENTITY_CODE
        IN_AADHAAR IN_PAN IN_PASSPORT IN_VOTER IT_DRIVER_LICENSE IT_FISCAL_CODE IT_IDENTITY_CARD IT_PASSPORT
        KR_DRIVER_LICENSE KR_FRN KR_PASSPORT KR_RRN NG_NIN PH_PASSPORT PH_TIN PH_UMID PL_PESEL SE_PERSONNUMMER
        SG_NRIC_FIN TH_TNIN TR_NATIONAL_ID UK_DRIVING_LICENCE UK_NHS UK_NINO UK_PASSPORT US_DRIVER_LICENSE
        US_ITIN US_MBI US_PASSPORT US_SSN ZA_DRIVER_LICENSE ZA_ID_NUMBER ZA_INCOME_TAX_NUMBER ZA_PASSPORT
        """,
    "ACCOUNT_NUMBER": "ABA_ROUTING_NUMBER US_BANK_NUMBER US_HEALTH_INSURANCE_MEMBER_ID",
    "MEDICAL_LICENSE": "DE_LANR US_NPI",
    "PHONE_NUMBER": "ZA_MOBILE_NUMBER ZA_TELEPHONE_NUMBER",
    "STREET_ADDRESS": "CA_POSTAL_CODE DE_PLZ UK_POSTCODE",
}
_TYPE_OF = {label: type_ for type_, labels in _LABELS_BY_TYPE.items() for label in labels.split()}


class _Window(NamedTuple):
    """A piece of a passage, as it is sent to Presidio."""

    text: str
    lead: int
    """The length of the key that was put before the piece."""
    shift: int
    """What turns an offset in `text` into one in the passage."""


class PresidioAnalyzer(Analyzer):
    """`entity_types` are trusted as they are. `aliased` labels keep their names, for the engine to rename."""

    by_paragraph = True

    def __init__(
        self, supported: Iterable[str], entity_types: Collection[str], aliased: Collection[str]
    ) -> None:
        declared = {*entity_types, *aliased}
        self._type_of = {label: type_ for label, type_ in _TYPE_OF.items() if label not in declared}
        produced = {self._type_of.get(label, label) for label in supported}
        self.types = frozenset(produced & (BUILT_IN_TYPES | declared)) | frozenset(entity_types)

    @abstractmethod
    def _recognize(self, texts: Sequence[str]) -> list[list[Evidence]]:
        """Presidio's own results for each text."""

    def analyze(self, passages: Sequence[Passage]) -> list[list[Evidence]]:
        windows = [list(_windows(passage)) for passage in passages]
        texts = list(dict.fromkeys(window.text for of_one in windows for window in of_one))
        results = dict(zip(texts, self._recognize(texts), strict=True))
        return [self._in_passage(of_one, results) for of_one in windows]

    def _in_passage(
        self, windows: Sequence[_Window], results: Mapping[str, list[Evidence]]
    ) -> list[Evidence]:
        found = set()  # Windows overlap, so a result can come twice.
        for text, lead, shift in windows:
            for start, end, label, score in results[text]:
                if end > lead:
                    type_ = self._type_of.get(label, label)
                    found.add(Evidence(max(start, lead) + shift, end + shift, type_, score))
        return sorted(found)


def _windows(passage: Passage) -> Iterator[_Window]:
    # Presidio scores by nearby words, and a JSON value has none but its key.
    key = "" if passage.is_key else _KEY_GAPS.sub(" ", passage.key[:_LONGEST_KEY]).strip().lower()
    lead = f"{key}: " if key else ""
    for offset, piece in overlapping(passage.text, WINDOW, _OVERLAP):
        if _ALPHANUMERIC.search(piece):
            yield _Window(lead + piece, len(lead), offset - len(lead))
