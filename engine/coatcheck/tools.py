"""Being offered a tool, being allowed to run it, and its getting originals: three separate decisions."""

import logging
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol

from coatcheck.errors import ToolDeniedError
from coatcheck.events import Observer, ToolDecision, notify
from coatcheck.tokens.shape import Permit

log = logging.getLogger("coatcheck")

UNKNOWN_TOOL = "(not offered)"

NAMING_TYPES = frozenset(
    {"PERSON", "EMAIL_ADDRESS", "PHONE_NUMBER", "STREET_ADDRESS", "IP_ADDRESS", "URL", "USERNAME"}
    | {"LOCATION", "ORGANIZATION", "NRP", "DATE_TIME"}
)
"""What a tool gets back from its own definition. With any other type, it could list guesses at a PIN."""


@dataclass(frozen=True, slots=True)
class Caller:
    id: str
    roles: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class ToolPolicy:
    roles: Collection[str] | None = None
    """A caller needs one of these. `None` admits every caller."""
    disclose: Collection[str] = ()
    """The types whose originals the tool gets."""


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

    def permit(self, tool: str, own: Collection[str] = ()) -> Permit:
        """Which originals the tool gets: its policy's types, and the names among its `own` tokens."""
        types = self.disclosed_types(tool)
        return lambda original: (
            original.type in types or (original.token in own and original.type in NAMING_TYPES)
        )

    def disclosed_types(self, tool: str) -> frozenset[str]:
        policy = self.policies.get(tool)
        return frozenset(policy.disclose if policy else ())
