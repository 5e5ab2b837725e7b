"""Where values stand in a dry run's texts. Marks are made by the pipeline's edits, and move with later ones."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from coatcheck.text.edits import Edit, OffsetMap, apply_edits
from coatcheck.tokenizer import Tokenized, Tokenizer
from coatcheck.tokens.finding import find
from coatcheck.tokens.restorer import Restored
from coatcheck.tokens.shape import IS_WORD, PART_NAMES, Original, suffix_of, type_of, whole_of

Form = Literal["original", "token", "made-up", "redacted"]


class Label(NamedTuple):
    form: Form
    type: str
    value: int
    """The same for a value's every token, part and spelling."""
    part: str = ""


class Mark(NamedTuple):
    start: int
    end: int
    label: Label


class Marks:
    """A `Trace` that keeps the marks of each text that it is shown, and of the text that results."""

    def __init__(self) -> None:
        self._by_text: dict[str, list[Mark]] = {}
        self._originals: dict[str, Original] = {}
        self._numbers: dict[str, int] = {}

    def of(self, text: str) -> list[Mark]:
        return self._by_text.get(text, [])

    def tokenized(self, tokenizer: Tokenizer, texts: Sequence[str], results: Sequence[Tokenized]) -> None:
        self._originals |= tokenizer.originals()
        for text, result in zip(texts, results, strict=True):
            labels, found = [], []
            for token, hit in zip(result.tokens, result.hits, strict=True):
                if hit.type in tokenizer.style.redacted:
                    label = Label("redacted", hit.type, self._number(hit.value(text)))
                else:
                    label = self._label(token)
                labels.append(label)
                found.append(Mark(hit.start, hit.end, label._replace(form="original")))
            self._edit(text, result.edits, labels)
            self._keep(text, found)

    def written(self, text: str) -> None:
        """The model's text comes from no edit, so it is read as the restorer reads it."""
        tokens = find(text, self._originals)
        self._keep(text, [Mark(t.start, t.end, self._label(t.original.token, t.part)) for t in tokens])

    def removed(self, text: str, edits: Sequence[Edit]) -> None:
        tokens = {mark.start: mark.label for mark in self.of(text)}
        labels = []
        for start, end, replacement in edits:
            name = replacement.strip('"')  # in the place of a JSON number, it has quotes
            if start in tokens:
                labels.append(tokens[start]._replace(form="redacted"))
            elif name.startswith("["):
                labels.append(Label("redacted", name.strip("[]"), self._number(text[start:end])))
            else:
                labels.append(Label("token", type_of(name), self._number(text[start:end])))
        self._edit(text, edits, labels)

    def restored(self, text: str, edits: Sequence[Restored]) -> None:
        labels = [self._label(one.original.token, one.part)._replace(form="original") for one in edits]
        self._edit(text, [one.edit for one in edits], labels)

    def _label(self, token: str, part: str = "") -> Label:
        suffix = suffix_of(token)
        whole = self._originals.get(suffix_of(whole_of(token))) or self._originals[suffix]
        part = part or next((tag for tag in suffix.split("_") if tag in PART_NAMES), "")
        form: Form = "made-up" if IS_WORD in whole.traits else "token"
        return Label(form, whole.type, self._number(whole.decoded), part)

    def _number(self, value: str) -> int:
        return self._numbers.setdefault(value, len(self._numbers))

    def _edit(self, text: str, edits: Sequence[Edit], labels: Sequence[Label]) -> None:
        moved = OffsetMap(edits).moved
        new = [
            Mark(moved(start), moved(end), label)
            for (start, end, _), label in zip(edits, labels, strict=True)
        ]
        old = [Mark(moved(mark.start), moved(mark.end), mark.label) for mark in self.of(text)]
        self._keep(apply_edits(text, edits), new, old)

    def _keep(self, text: str, *groups: Iterable[Mark]) -> None:
        """Where marks overlap, the one that the text already had stays, and else that of the earlier group."""
        kept: list[Mark] = []
        taken: set[int] = set()
        for group in (self.of(text), *groups):
            for mark in group:
                place = range(mark.start, mark.end)
                if place and taken.isdisjoint(place):
                    kept.append(mark)
                    taken.update(place)
        self._by_text[text] = sorted(kept)
