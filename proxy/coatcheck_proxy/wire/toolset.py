"""Every place where a request names a tool. A format lists them, and the pipeline decides which stay."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from coatcheck.errors import LimitError
from coatcheck_proxy.codec import Json

_MOST_NAMESPACES = 16


def full_name(name: str, namespace: object) -> str:
    return f"{namespace}.{name}" if namespace else name


class _Entry(NamedTuple):
    name: str
    is_reference: bool
    holder: list[Json] | Json
    item: Json | str
    """An item of a list, or a key of an object."""


class Toolset:
    """A reference may leave out a tool's namespace, or end in a dot and name only that."""

    def __init__(self) -> None:
        self._entries: list[_Entry] = []
        self._required: list[Sequence[str]] = []
        self._offered: set[str] = set()
        self._meanings: dict[str, list[str]] = {}
        self._mends: list[Callable[[], None]] = []

    def offer(self, name: str, holder: list[Json] | Json, item: Json | str) -> None:
        """A tool's definition."""
        self._entries.append(_Entry(name, False, holder, item))
        self._offered.add(name)
        if name.count(".") > _MOST_NAMESPACES:
            raise LimitError(f"A tool's name has more than {_MOST_NAMESPACES} namespaces.")
        namespace, _, short = name.rpartition(".")
        if namespace:
            self._meanings.setdefault(f".{short}", []).append(name)
        while namespace:
            self._meanings.setdefault(f"{namespace}.", []).append(name)
            namespace = namespace.rpartition(".")[0]

    def group(self, namespace: str, holder: list[Json], item: Json) -> None:
        """A namespace, after its tools. It is left out along with the last of them."""
        self._entries.append(_Entry(f"{namespace}.", True, holder, item))

    def refer(self, reference: str, holder: list[Json], item: Json) -> None:
        """A reference that can be left out along with its tool."""
        self._entries.append(_Entry(reference, True, holder, item))

    def require(self, references: Sequence[str]) -> None:
        """The model must call one of these."""
        self._required.append(references)

    def mend(self, change: Callable[[], None]) -> None:
        """Runs after tools were taken out, to leave a request that the provider accepts."""
        self._mends.append(change)

    def names(self) -> set[str]:
        return self._offered.union(*map(self._meant, self._references()))

    def remove(self, denied: Collection[str]) -> tuple[list[str], list[str]]:
        """Takes the tools out. Returns those that were offered, and those that the request cannot do without."""
        usable = {
            reference: any(name not in denied for name in self._meant(reference))
            for reference in self._references()
        }
        gone = [
            entry
            for entry in self._entries
            if (not usable[entry.name] if entry.is_reference else entry.name in denied)
        ]
        items = {id(entry.item) for entry in gone}
        lists = {id(entry.holder): entry.holder for entry in gone if isinstance(entry.holder, list)}
        for listed in lists.values():
            listed[:] = [item for item in listed if id(item) not in items]
        for entry in gone:
            if isinstance(entry.holder, dict) and isinstance(entry.item, str):
                del entry.holder[entry.item]
        if gone:
            for change in self._mends:
                change()
        unmet = [choice for choice in self._required if not any(usable[reference] for reference in choice)]
        needed = [self._meant(reference)[0] for choice in unmet for reference in choice]
        return [entry.name for entry in gone if not entry.is_reference], needed

    def _references(self) -> set[str]:
        return {entry.name for entry in self._entries if entry.is_reference}.union(*self._required)

    def _meant(self, reference: str) -> list[str]:
        if reference in self._offered:
            return [reference]
        return self._meanings.get(reference) or self._meanings.get(f".{reference}") or [reference.rstrip(".")]
