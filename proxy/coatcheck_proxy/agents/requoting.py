"""Finds a value again after the model has escaped it its own way: `O'Connell` as `O'\\''Connell` or `O''Connell`."""

from collections.abc import Collection, Iterable, Iterator

from coatcheck.detection.detector import Scan
from coatcheck.detection.known import KnownValues
from coatcheck.text.excerpt import Excerpt
from coatcheck.text.value_forms import decoded_forms
from coatcheck.tokenizer import Hits, Tokenizer
from coatcheck_proxy.agents.pieces import GAP, JOINERS, between
from coatcheck_proxy.memory.forms import is_ordinary
from coatcheck_proxy.memory.values import Values

# From this length, a piece that is no word does not stand in other text by chance.
_TELLING = 7


class _Unquoted(KnownValues):
    """Finds values that are written with one space for each gap, whatever stands in their gaps."""

    def find(
        self, text: str, *, whole_words: bool = True, loosely: bool = True
    ) -> list[tuple[int, int, str]]:
        if not (matches := super().find(_unquoted(text), whole_words=whole_words, loosely=loosely)):
            return []
        kept = list(between(GAP, text, 0, len(text)))
        pieces = Excerpt(text, kept, " " * len(kept))
        found = [(pieces.source_ranges(start, end), type_) for start, end, type_ in matches]
        return [(ranges[0][0], ranges[-1][1], type_) for ranges, type_ in found]


def with_requoted(
    tokenizer: Tokenizer,
    scan: Scan,
    found: list[Hits],
    values: Values,
    conversation: str,
    types: Collection[str],
) -> list[Hits]:
    """Remembers the values of a request's new texts without their gaps, and looks for all such in these texts."""
    new = [index for index, is_open in enumerate(scan.is_open) if is_open]
    wholes = {
        (hit.value(scan.passages[index].text), hit.type)
        for index in new
        for hit in found[index]
        if not hit.written
    }
    forms = dict(_forms(sorted(wholes)))
    # An agent gets these back in pieces, and may hand them to a sub-agent with a conversation of its own.
    values.note(
        [*forms.items(), *(whole for whole in wholes if GAP.search(whole[0]))], conversation, everywhere=True
    )
    readings = (reading.text for index in new for reading in scan.searchable(index)[0])
    candidates = values.candidates(map(_unquoted, readings))
    for value, type_ in values.recall(candidates).items():
        if len(value) >= _TELLING and type_ in types:
            forms[value] = type_
    return tokenizer.spread(scan, found, _Unquoted(forms)) if forms else found


def _unquoted(text: str) -> str:
    return GAP.sub(" ", text).strip()


def _forms(wholes: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Each value that has gaps, and those of its pieces that give it away by themselves."""
    for whole, type_ in wholes:
        for spelling in filter(GAP.search, {whole, *decoded_forms(whole)}):
            plain = _unquoted(spelling)
            for form in (plain, *(piece.strip(JOINERS) for piece in plain.split())):
                if len(form) >= _TELLING and not is_ordinary(form, type_):
                    yield form, type_
