"""Being offered a tool, being allowed to run it, and its getting originals: three separate decisions."""

import json
import logging
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from coatcheck.disclosure import applied, restore_document
from coatcheck.errors import ToolDeniedError
from coatcheck.events import Observer, ToolDecision, notify
from coatcheck.text.json_leaves import DEFAULT_NESTING
from coatcheck.text.json_paths import paths_at
from coatcheck.tokens.restorer import Restorable, Restored
from coatcheck.tokens.shape import Original, Permit

log = logging.getLogger("coatcheck")

UNKNOWN_TOOL = "(not offered)"

NAMING_TYPES = frozenset(
    {"PERSON", "EMAIL_ADDRESS", "PHONE_NUMBER", "STREET_ADDRESS", "IP_ADDRESS", "URL", "USERNAME"}
    | {"LOCATION", "ORGANIZATION", "NRP", "DATE_TIME"}
)
"""What a tool gets back from its own definition. With any other type, it could list guesses at a PIN."""

_PLAIN_PATH = re.compile(r"[A-Za-z0-9_.-]{1,100}")
_YAML_WORDS = ("true", "false", "yes", "no", "on", "off", "null")

Disclosure = Collection[str] | Mapping[str, "Disclosure"]


@dataclass(frozen=True, slots=True)
class Caller:
    id: str
    roles: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class ToolPolicy:
    roles: Collection[str] | None = None
    """A caller needs one of these. `None` admits every caller."""
    disclose: Disclosure = ()
    """The types whose originals the tool gets, or the same by argument: `{"message": {"to": [...]}}`."""
    withheld: Literal["token", "refuse"] = "token"
    """What becomes of a call with any other original: it holds the token, or it fails."""
    every_type: bool = False
    """It gets every original, in every argument."""

    def arguments(self) -> dict[str, frozenset[str]]:
        """The types by the dotted path of their argument. The empty path stands for all."""
        return _by_path(self.disclose, ())

    def types_in(self, argument: str) -> frozenset[str]:
        """What is listed for an argument holds for all that is nested in it."""
        listed = self.arguments().items()
        return frozenset().union(
            *(types for path, types in listed if not path or f"{argument}.".startswith(f"{path}."))
        )


_UNLISTED = ToolPolicy()


def _by_path(disclose: Disclosure, keys: tuple[str, ...]) -> dict[str, frozenset[str]]:
    if not isinstance(disclose, Mapping):
        return {".".join(keys): frozenset(disclose)} if disclose else {}
    found: dict[str, frozenset[str]] = {}
    for key, inner in disclose.items():
        for path, types in _by_path(inner, (*keys, key)).items():
            found[path] = types.union(found.get(path, ()))
    return found


class Withheld(NamedTuple):
    original: Original
    argument: str


class Decision(NamedTuple):
    allowed: list[Restored]
    withheld: set[Withheld]


class Authorizer(Protocol):
    def __call__(self, caller: Caller, tool: str, /) -> bool:
        """Whether the caller may use the tool. Anything but `True`, an exception included, denies."""


class ToolGate:
    """Decides by the policies' roles, or by your own `authorizer`. Disclosure always follows the policies."""

    def __init__(
        self,
        policies: Mapping[str, ToolPolicy] | None = None,
        *,
        allow_unlisted: bool = True,
        authorizer: Authorizer | None = None,
    ) -> None:
        self.policies = dict(policies or {})
        self._allow_unlisted = allow_unlisted
        self._authorizer = authorizer or self._by_role

    def _by_role(self, caller: Caller, tool: str) -> bool:
        policy = self.policies.get(tool)
        if policy is None:
            # A namespace around a listed tool must not lift its roles.
            policy = self.policies.get(tool.rpartition(".")[2])
            if policy is None or not self._allow_unlisted:
                return self._allow_unlisted
        return policy.roles is None or not caller.roles.isdisjoint(policy.roles)

    def allows(self, caller: Caller, tool: str) -> bool:
        try:
            return self._authorizer(caller, tool) is True
        except Exception as error:
            log.warning("The authorizer raised %s, which denies the tool.", type(error).__name__)
            return False

    def authorize(
        self,
        caller: Caller,
        tools: Iterable[str],
        *,
        known: Collection[str] = (),
        observer: Observer | None = None,
    ) -> None:
        """One denial refuses them all.

        A denied tool is named only if it has a policy or is `known`: a model can call one by any text.
        """
        denied = [
            tool if tool in self.policies or tool in known else UNKNOWN_TOOL
            for tool in dict.fromkeys(tools)
            if not self.allows(caller, tool)
        ]
        for tool in denied:
            notify(observer, ToolDecision(tool, "denied"))
        if denied:
            raise ToolDeniedError(
                f"This caller may not use: {', '.join(denied)}. See `tools.policies` and `tools.unlisted`."
            )

    def permit(self, tool: str, own: Collection[str] = (), argument: str = "") -> Permit:
        """Which originals the tool gets: its policy's types, and the names among its `own` tokens.

        They are those for the `argument`, such as `message.to`. Without one, those that may stand in all.
        """
        policy = self._policy(tool)
        types = policy.types_in(argument)
        return lambda original: (
            policy.every_type
            or original.type in types
            or (original.token in own and original.type in NAMING_TYPES)
        )

    def disclose(
        self,
        tool: str,
        arguments: str,
        originals: Mapping[str, Original],
        schema: object = None,
        *,
        is_json: bool = True,
    ) -> str:
        """The arguments with those of the originals that the policy allows in each."""
        edits = restore_document(
            arguments, Restorable(originals), schema, is_json=is_json, nesting=DEFAULT_NESTING
        )
        decision = self.decide(tool, arguments, edits)
        self.require(tool, decision.withheld)
        return applied(arguments, decision.allowed)

    def decide(
        self, tool: str, arguments: str, edits: Sequence[Restored], own: Collection[str] = ()
    ) -> Decision:
        """Sorts the tokens of a call's arguments into those that become originals and those that stay."""
        by_argument = isinstance(self._policy(tool).disclose, Mapping)
        paths = paths_at(arguments, [restored.start for restored in edits]) if by_argument else {}
        permits = {path: self.permit(tool, own, path) for path in {"", *paths.values()}}
        decision = Decision([], set())
        for restored in edits:
            path = paths.get(restored.start, "")
            if permits[path](restored.original):
                decision.allowed.append(restored)
            else:
                decision.withheld.add(Withheld(restored.original, path))
        return decision

    def refuses(self, tool: str) -> bool:
        """Whether a call fails if it would hand the tool a token."""
        return self._policy(tool).withheld == "refuse"

    def require(self, tool: str, withheld: Collection[Withheld]) -> None:
        if withheld and self.refuses(tool):
            types = ", ".join(sorted({original.type for original, _ in withheld}))
            raise needs_original(
                f"Tool {tool} would get a token for {types}. To give it the original, configure:\n"
                + self.advice(tool, withheld)
            )

    def advice(self, tool: str, withheld: Collection[Withheld]) -> str:
        """The YAML that would let the tool have these originals too."""
        wanted = {path: set(types) for path, types in self._policy(tool).arguments().items()}
        for original, path in withheld:
            # The model chooses the arguments, and what is not a plain name stays out of messages.
            wanted.setdefault(path if _PLAIN_PATH.fullmatch(path) else "", set()).add(original.type)
        if "" in wanted:
            disclosed = _listed(set().union(*wanted.values()))
        else:
            entries = (f"{_yaml_key(path)}: {_listed(types)}" for path, types in wanted.items())
            disclosed = f"{{{', '.join(entries)}}}"
        return f"tools:\n  policies:\n    {_yaml_key(tool)}: {{disclose: {disclosed}}}"

    def disclosed_types(self, tool: str) -> frozenset[str]:
        """The types that its policy lists, for any argument."""
        return frozenset().union(*self._policy(tool).arguments().values())

    def _policy(self, tool: str) -> ToolPolicy:
        return self.policies.get(tool, _UNLISTED)


def needs_original(message: str) -> ToolDeniedError:
    return ToolDeniedError(message, code="tool_needs_original")


def _listed(types: Iterable[str]) -> str:
    return f"[{', '.join(sorted(types))}]"


def _yaml_key(name: str) -> str:
    is_plain = name.isascii() and name.isidentifier() and name.lower() not in _YAML_WORDS
    return name if is_plain else json.dumps(name)
