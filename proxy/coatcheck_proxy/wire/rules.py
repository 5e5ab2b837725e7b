"""Small rules, from which each format's tables of fields are made."""

from collections.abc import Mapping
from typing import Any

from coatcheck.errors import InvalidInputError
from coatcheck_proxy.codec import Json
from coatcheck_proxy.wire.parts import Text
from coatcheck_proxy.wire.sealed import looks_sealed
from coatcheck_proxy.wire.walker import ReplyWalker, RequestWalker, Rule, Walker

_IN_ADDRESSES = frozenset({"SECRET", "URL", "IP_ADDRESS"})


def no_text(walker: Walker, holder: Any, key: Any) -> None:
    """It passes unread: it is known to hold no text, or the provider needs it as it is."""


def read_elsewhere(walker: Walker, holder: Any, key: Any) -> None:
    """The code around this table reads it."""


def unknown(walker: Walker, holder: Any, key: Any) -> None:
    walker.unknown(holder, key)


def text(walker: Walker, holder: Any, key: Any) -> Text | None:
    """Prose, or JSON of the user's own: all of it is scanned."""
    return walker.add(holder, key) if holder[key] and holder[key] is not True else None


def schema(walker: Walker, holder: Any, key: Any) -> None:
    if added := text(walker, holder, key):
        added.is_schema = True


def bounded(longest: int, *, is_id: bool = False) -> Rule:
    """A field, or an object of fields, that the provider refuses past a length."""

    def rule(walker: Walker, holder: Any, key: Any) -> None:
        if added := text(walker, holder, key):
            added.longest, added.is_id = longest, is_id
            added.context = "" if added.tree else key

    return rule


def number(walker: Walker, holder: Any, key: Any) -> None:
    """A numeric setting. Anything else in its place is scanned."""
    if not isinstance(holder[key], int | float):
        walker.unknown(holder, key)


def identifier(walker: Walker, holder: Any, key: Any) -> None:
    """An id or a setting. Applications make some ids themselves, at times from an e-mail address."""
    value = holder[key]
    if isinstance(value, dict):
        walker.unknown(holder, key)
    elif isinstance(value, list):
        each(identifier)(walker, holder, key)
    elif isinstance(value, str) and "@" in value and isinstance(walker, RequestWalker):
        walker.add(holder, key)


def sealed(walker: Walker, holder: Any, key: Any) -> list[Text]:
    """A signature, ciphertext or credential passes byte for byte. Prose in its place is scanned, and returned."""
    value = holder[key]
    if isinstance(value, list):
        return [found for index in range(len(value)) for found in sealed(walker, value, index)]
    if isinstance(value, dict):
        for name in value:
            walker.label(name)
        return [found for name in value for found in sealed(walker, value, name)]
    if isinstance(value, str) and looks_sealed(value):
        return []
    return [added] if (added := text(walker, holder, key)) else []


def credentials(walker: RequestWalker, holder: Any, key: Any) -> None:
    """What the provider signs in to a tool's server with. Secrets must reach it; personal data must not."""
    for scanned in sealed(walker, holder, key):
        scanned.exempts = lambda hit: hit.type == "SECRET"


def address(walker: RequestWalker, holder: Any, key: Any) -> None:
    """A URL that the provider fetches. Its host and signature must reach it; personal data must not."""
    value = holder[key]
    if not isinstance(value, str):
        walker.unknown(holder, key)
    elif not value.startswith("data:"):
        walker.add(holder, key).exempts = lambda hit: hit.type in _IN_ADDRESSES


def search_filter(walker: RequestWalker, holder: Any, key: Any) -> None:
    if added := text(walker, holder, key):
        added.is_filter = True


def label(walker: Walker, holder: Any, key: Any) -> None:
    if not isinstance(holder[key], str):
        raise wrong_shape(key, "a string")
    walker.label(holder[key])


def call_id(walker: RequestWalker, holder: Any, key: Any) -> None:
    if isinstance(holder[key], str):
        walker.parts.call_ids.append((holder, key))
    identifier(walker, holder, key)


def side(walker: ReplyWalker, holder: Any, key: Any) -> None:
    walker.parts.sides.append((holder, key))


def fields(rules: Mapping[str, Rule]) -> Rule:
    """An object. Anything else in its place is scanned whole."""

    def rule(walker: Walker, holder: Any, key: Any) -> None:
        if isinstance(holder[key], dict):
            walker.walk(holder[key], rules)
        else:
            text(walker, holder, key)

    return rule


def each(inner: Rule) -> Rule:
    """A list. Anything else in its place is scanned whole."""

    def rule(walker: Walker, holder: Any, key: Any) -> None:
        items = holder[key]
        if not isinstance(items, list):
            text(walker, holder, key)
            return
        for index, item in enumerate(items):
            if item is not None:
                inner(walker, items, index)

    return rule


def as_role(role: str, inner: Rule) -> Rule:
    """A field outside the messages that is a message of its own."""

    def rule(walker: Walker, holder: Any, key: Any) -> None:
        outer = walker.message
        walker.begin(role)
        inner(walker, holder, key)
        walker.message = outer

    return rule


def same_rule(names: str, rule: Rule) -> dict[str, Rule]:
    return dict.fromkeys(names.split(), rule)


def identifiers(names: str) -> dict[str, Rule]:
    return same_rule(names, identifier)


def objects(holder: Json, key: str) -> list[Json]:
    """A list that the pipeline depends on, so that a wrong shape cannot be passed on."""
    items = holder.get(key)
    if items is None:
        return []
    if not (isinstance(items, list) and all(type(item) is dict for item in items)):
        raise wrong_shape(key, "a list of objects")
    return items


def wrong_shape(key: str, shape: str) -> InvalidInputError:
    return InvalidInputError(f"`{key}` must be {shape}.")
