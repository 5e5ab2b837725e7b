"""Everything that one worker shares between its requests."""

import asyncio
import logging
import secrets
import time
from dataclasses import dataclass, field

from coatcheck import Engine, OutputPolicy
from coatcheck.events import Observer
from coatcheck.inspection.runner import Inspection
from coatcheck.tools import Authorizer
from coatcheck_proxy.assembly.engine import build_engine, findable_types, threads_of
from coatcheck_proxy.assembly.inspection import build_inspection
from coatcheck_proxy.clients.upstream import Provider, Upstream
from coatcheck_proxy.pipeline.lanes import Lanes
from coatcheck_proxy.pipeline.policy import Policy, with_policy_of
from coatcheck_proxy.settings import Settings
from coatcheck_proxy.telemetry.metrics import Metrics
from coatcheck_proxy.vault import Vault, open_vault

log = logging.getLogger("coatcheck")

# Threads for analyzers that mostly wait, as for another service.
_WAITING_THREADS = 32
# Longer than a request waits for an identity provider's keys.
_KEY_FETCH_SECONDS = 30


@dataclass(repr=False, eq=False)
class Runtime:
    settings: Settings
    key: bytes
    engine: Engine
    inspection: Inspection
    output: OutputPolicy
    policy: Policy
    vault: Vault
    upstream: Provider
    lanes: Lanes
    metrics: Metrics
    observer: Observer | None = None
    runs: set[asyncio.Task[object]] = field(default_factory=set)
    """Tools that are running. They finish even if their client has gone."""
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
        key = (
            settings.privacy.key.get_secret_value().encode()
            if settings.privacy.key
            else secrets.token_bytes(32)
        )
        engine = engine or build_engine(settings)
        waits = any(p.analyzer.waits for p in engine.analysis.providers)
        threads = _WAITING_THREADS if waits else threads_of(settings)
        return cls(
            settings,
            key,
            engine,
            build_inspection(settings),
            OutputPolicy(settings.output.action, settings.output.restore),
            Policy(settings, key, authorizer),
            open_vault(settings.vault, key),
            Upstream(settings),
            Lanes(settings.limits, threads, instant=engine.analysis.instant),
            Metrics(),
            observer,
        )

    @property
    def buffers(self) -> bool:
        """Whether a reply must be judged whole before any of it is sent."""
        return self.output.action != "allow" or bool(self.inspection.output)

    def reload(self, settings: Settings) -> None:
        """Takes over callers and tool policy. If they are not valid, it raises and the old ones stay."""
        merged = with_policy_of(settings, self.settings, findable_types(self.engine))
        policy = Policy(merged, self.key, self.policy.authorizer)
        if others := [name for name, section in settings if section != getattr(merged, name)]:
            log.warning("Changes to %s take a restart.", ", ".join(f"`{name}`" for name in others))
        grace = _KEY_FETCH_SECONDS if self.settings.callers and self.settings.callers.jwt else 0
        task = asyncio.create_task(self._retire(self.policy, grace))
        self.retiring.add(task)
        task.add_done_callback(self.retiring.discard)
        self.settings, self.policy = merged, policy

    async def _retire(self, policy: Policy, grace: float) -> None:
        try:
            await asyncio.sleep(grace)
            if self.runs:
                await asyncio.wait(self.runs)
        finally:
            await policy.close()

    async def close(self) -> None:
        if self.runs:
            spent = time.monotonic() - self.stopping_since if self.stopping_since else 0
            await asyncio.wait(self.runs, timeout=max(0, self.settings.server.drain_timeout - spent))
        for task in self.retiring:
            task.cancel()
        await asyncio.gather(*self.retiring, return_exceptions=True)
        await self.policy.close()
        await self.upstream.close()
        await self.vault.close()
        self.lanes.close()
        self.inspection.close()
        self.engine.close()
