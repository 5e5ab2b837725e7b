"""Callers and tool policy: the part of the configuration that can be reloaded."""

import json
import logging
from collections.abc import Collection

from coatcheck import ConfigurationError, ToolGate, ToolPolicy
from coatcheck.tools import Authorizer
from coatcheck_proxy.assembly.engine import check_types
from coatcheck_proxy.callers.identity import Identity
from coatcheck_proxy.executors import Executor, open_executor
from coatcheck_proxy.settings import Settings
from coatcheck_proxy.settings.load import validated

log = logging.getLogger("coatcheck")

# Callers choose tool names, so the memory of what was logged has a limit.
_MOST_HINTS = 10_000


def with_policy_of(new: Settings, current: Settings, findable: frozenset[str]) -> Settings:
    """The current settings with the new callers and tools. Raises if the two do not go together."""
    if (new.callers is None) != (current.callers is None):
        raise ConfigurationError("Adding or removing the whole `callers` section needs a restart.")
    merged = validated(dict(current) | {"callers": new.callers, "tools": new.tools})
    check_types(merged, findable)
    return merged


class Policy:
    def __init__(self, settings: Settings, key: bytes, authorizer: Authorizer | None = None) -> None:
        tools = settings.tools.policies
        self.identity = Identity(settings.callers, key)
        self.authorizer = authorizer
        self.gate = ToolGate(
            {name: ToolPolicy(tool.roles, tool.disclose or ()) for name, tool in tools.items()},
            allow_unlisted=settings.tools.unlisted == "allow",
            authorizer=authorizer,
        )
        self.executors: dict[str, Executor] = {
            name: open_executor(name, tool.executor) for name, tool in tools.items() if tool.executor
        }
        self.timeouts = {name: tool.executor.timeout for name, tool in tools.items() if tool.executor}
        self.by_callback = {
            name
            for name, tool in tools.items()
            if tool.restore == "callback" or (tool.executor and not tool.restore)
        }
        self.needs_grant = self.by_callback | self.executors.keys()
        self.direct = {name for name, tool in tools.items() if tool.return_direct}
        self._hinted: set[tuple[str, str]] = set()

    def hint(self, tool: str, withheld: Collection[str]) -> None:
        """Says once what would let a tool have the originals that it did not get."""
        for type_ in withheld:
            if (tool, type_) not in self._hinted and len(self._hinted) < _MOST_HINTS:
                self._hinted.add((tool, type_))
                name = tool if tool.isascii() and tool.isidentifier() else json.dumps(tool)
                types = ", ".join(sorted(self.gate.disclosed_types(tool) | {type_}))
                log.warning(
                    "Tool %s got a token for %s. To give it the original, configure:\n"
                    "tools:\n  policies:\n    %s: {disclose: [%s]}",
                    *(name, type_, name, types),
                )

    async def close(self) -> None:
        await self.identity.close()
        for executor in self.executors.values():
            await executor.close()
