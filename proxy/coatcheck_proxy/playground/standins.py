"""A context for a dry run: the real policy, analyzers and inspectors, and stand-ins for all that has an effect."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

from coatcheck.events import Observer
from coatcheck_proxy.executors import Executor, Outcome
from coatcheck_proxy.memory.store import Memory
from coatcheck_proxy.pipeline.profile import Context, Trace
from coatcheck_proxy.telemetry.audit import Record
from coatcheck_proxy.vault import open_vault


class StandIn:
    """An executor that is a function from arguments to result."""

    def __init__(self, answer: Callable[[str], str]) -> None:
        self._answer = answer

    async def run(self, arguments: str) -> Outcome:
        return Outcome(self._answer(arguments), False)

    async def close(self) -> None:
        pass


@asynccontextmanager
async def dry_context(
    real: Context, executor: Callable[[str], Executor], observer: Observer, trace: Trace
) -> AsyncIterator[Context]:
    """Its vault and memory end with it, and it writes no audit line, metric or hint."""
    tools, key = real.profile.tools, real.services.memory.key
    dry_tools = replace(tools, executors={name: executor(name) for name in tools.executors}, hinted=None)
    settings = real.services.vault_settings.model_copy(update={"url": None})
    services = replace(
        real.services,
        vault=open_vault(settings, key),
        vault_settings=settings,
        memory=Memory(key, settings),
        runs=set(),
    )
    try:
        yield Context(
            real.caller, replace(real.profile, tools=dry_tools), services, Record("", None, observer), trace
        )
    finally:
        await services.memory.close()
