"""Everything that one worker shares between its requests."""

import asyncio
import logging
import time
from dataclasses import dataclass, field, replace
from typing import Any

from coatcheck import Engine
from coatcheck.events import Observer
from coatcheck.tools import Authorizer
from coatcheck_proxy.assembly.engine import build_engine, findable_types, threads_of
from coatcheck_proxy.assembly.profile import build_profile, with_policy_of
from coatcheck_proxy.callers.identity import Identity
from coatcheck_proxy.documents.reader import DocumentReader
from coatcheck_proxy.memory.state import open_state
from coatcheck_proxy.memory.store import Memory
from coatcheck_proxy.pipeline.lanes import Lanes
from coatcheck_proxy.pipeline.profile import Context, Profile, Services
from coatcheck_proxy.pipeline.tool_access import ToolAccess
from coatcheck_proxy.settings import Settings
from coatcheck_proxy.telemetry.audit import Record
from coatcheck_proxy.telemetry.metrics import Metrics
from coatcheck_proxy.vault import open_vault

log = logging.getLogger("coatcheck")

# Threads for analyzers that mostly wait, as for another service.
_WAITING_THREADS = 32
# Longer than a request waits for an identity provider's keys.
_KEY_FETCH_SECONDS = 30

_LAST_WORDS_SECONDS = 2


@dataclass(repr=False, eq=False)
class Runtime:
    settings: Settings
    key: bytes
    identity: Identity
    profile: Profile
    services: Services
    metrics: Metrics
    authorizer: Authorizer | None = None
    observer: Observer | None = None
    requests: set[asyncio.Task[Any]] = field(default_factory=set)
    retiring: set[asyncio.Task[None]] = field(default_factory=set)
    """Each closes a replaced policy, once nothing uses it."""
    checking: asyncio.Future[tuple[bool, dict[str, str | None]]] | None = None
    """The latest check of the analyzers."""
    stopping_since: float | None = None

    @classmethod
    def build(
        cls,
        settings: Settings,
        *,
        engine: Engine | None = None,
        authorizer: Authorizer | None = None,
        observer: Observer | None = None,
    ) -> "Runtime":
        key, memory_file = open_state(settings)
        engine = engine or build_engine(settings, key)
        waits = any(provider.analyzer.waits for provider in engine.analysis.providers)
        threads = _WAITING_THREADS if waits else threads_of(settings)
        profile, metrics = build_profile(settings, engine, authorizer), Metrics()
        services = Services(
            open_vault(settings.vault, key),
            settings.vault,
            Memory(key, settings.vault, memory_file, metrics.memory_trouble),
            Lanes(settings.limits, threads, instant=engine.analysis.instant),
            DocumentReader(settings.documents, settings.limits.characters),
        )
        return cls(
            settings, key, Identity(settings.callers, key), profile, services, metrics, authorizer, observer
        )

    @property
    def engine(self) -> Engine:
        return self.profile.engine

    async def admit(self, credential: str | None, record: Record) -> Context:
        """Authenticates a caller, and chooses the profile that its request keeps to the end."""
        identity, profile = (
            self.identity,
            self.profile,
        )  # both of one moment, whatever a reload does meanwhile
        caller = await identity.authenticate(credential)
        record.caller = caller.id
        return Context(caller, profile, self.services, record)

    def reload(self, settings: Settings) -> None:
        """Takes over callers and tool policy. If they are not valid, it raises and the old ones stay."""
        merged = with_policy_of(settings, self.settings, findable_types(self.engine))
        identity, tools = Identity(merged.callers, self.key), ToolAccess.build(merged.tools, self.authorizer)
        if others := [name for name, section in settings if section != getattr(merged, name)]:
            log.warning("Changes to %s take a restart.", ", ".join(f"`{name}`" for name in others))
        grace = _KEY_FETCH_SECONDS if self.settings.callers and self.settings.callers.jwt else 0
        task = asyncio.create_task(self._retire(self.identity, self.profile.tools, grace))
        self.retiring.add(task)
        task.add_done_callback(self.retiring.discard)
        self.settings, self.identity, self.profile = merged, identity, replace(self.profile, tools=tools)

    async def _retire(self, identity: Identity, tools: ToolAccess, grace: float) -> None:
        try:
            await asyncio.sleep(grace)
            if self.services.runs:
                await asyncio.wait(self.services.runs)
        finally:
            await identity.close()
            await tools.close()

    async def close(self) -> None:
        services, profile = self.services, self.profile
        if self.requests:
            # The server has cancelled these, but does not wait while they save and tell their clients.
            await asyncio.wait(self.requests, timeout=_LAST_WORDS_SECONDS)
        if services.runs:
            spent = time.monotonic() - self.stopping_since if self.stopping_since else 0
            await asyncio.wait(services.runs, timeout=max(0, self.settings.server.drain_timeout - spent))
        for task in self.retiring:
            task.cancel()
        await asyncio.gather(*self.retiring, return_exceptions=True)
        await self.identity.close()
        await profile.tools.close()
        for upstream in profile.upstreams.values():
            await upstream.close()
        await services.vault.close()
        await services.memory.close()
        services.lanes.close()
        services.documents.close()
        profile.inspection.close()
        profile.engine.close()
