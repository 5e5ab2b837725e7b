"""The memory while a key is replaced. What an earlier key holds is read, and what is met again is written anew."""

from collections.abc import Iterable, Sequence

from coatcheck.detection.detector import Earlier
from coatcheck_proxy.memory.entries import Entry
from coatcheck_proxy.memory.hashing import Hasher
from coatcheck_proxy.memory.store import Memory
from coatcheck_proxy.memory.texts import Marks, Texts
from coatcheck_proxy.memory.values import Candidates, Values
from coatcheck_proxy.wire.parts import Text


class RotatedValues(Values):
    def __init__(
        self, memory: Memory, hasher: Hasher, pending: list[Entry], former: Sequence[Hasher]
    ) -> None:
        super().__init__(memory, hasher, pending)
        # Nothing saves their lists, so no entry under an earlier key is renewed.
        self._former = [Values(memory, earlier, []) for earlier in former]

    def candidates(self, texts: Iterable[str]) -> Candidates:
        texts = list(texts)
        found = super().candidates(texts)
        for values in self._former:
            more = values.candidates(texts)
            found.values.update(more.values)
            found.pieces.update(more.pieces)
        return found

    def recall(self, candidates: Candidates) -> dict[str, str]:
        old = {value: type_ for values in self._former for value, type_ in values.recall(candidates).items()}
        self.note(old.items(), "", everywhere=True)
        return old | super().recall(candidates)

    def recall_in(self, candidates: Candidates, conversations: Iterable[str]) -> dict[str, str]:
        conversations = list(conversations)
        old: dict[str, str] = {}
        for values in self._former:
            old |= values.recall_in(candidates, conversations)
        return old | super().recall_in(candidates, conversations)


class RotatedTexts(Texts):
    def __init__(
        self, memory: Memory, hasher: Hasher, pending: list[Entry], marks: Marks, former: Sequence[Hasher]
    ) -> None:
        super().__init__(memory, hasher, pending, marks)
        self._former = [Texts(memory, earlier, [], marks) for earlier in former]

    def look_up(self, texts: Sequence[Text], conversation: str) -> list[Earlier | None]:
        known = super().look_up(texts, conversation)
        for records in self._former:
            known = [new or old for new, old in zip(known, records.look_up(texts, conversation), strict=True)]
        return known
