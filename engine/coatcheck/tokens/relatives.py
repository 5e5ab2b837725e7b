"""Finds the earlier value that a new one is another spelling of, or a part of."""

from coatcheck.text.decoded import View
from coatcheck.tokens.shape import IS_PART, Original
from coatcheck.values.people import name_part
from coatcheck.values.sameness import thing_of


class Relatives:
    """It knows only what came before, so that a conversation's later turns never change its earlier tokens."""

    def __init__(self) -> None:
        self._things: dict[tuple[str, str], Original] = {}
        self._people: dict[str, list[Original]] = {}
        """Full names, by each of their words."""

    def first_spelling(self, original: Original) -> Original:
        """The original itself, if it is the first of its thing."""
        thing = thing_of(original.plain, original.type)
        first = self._things.setdefault((original.type, thing), original)
        if (
            first is original
            and original.type == "PERSON"
            and " " in thing
            and IS_PART not in original.traits
        ):
            for word in set(thing.split()):
                self._people.setdefault(word, []).append(original)
        return first

    def owner(self, name: str) -> tuple[Original, str, str] | None:
        """The one person whose given name or surname this is, which of the two, and how that is spelled."""
        thing = thing_of(name, "PERSON")
        people = self._people.get(thing.rpartition(" ")[2], ())
        if len(people) != 1 or ("PERSON", thing) in self._things:
            return None
        for part in ("LAST", "FIRST"):
            spelled = name_part(View(people[0].plain).text, part)
            if spelled and thing_of(spelled, "PERSON") == thing:
                return people[0], part, spelled
        return None
