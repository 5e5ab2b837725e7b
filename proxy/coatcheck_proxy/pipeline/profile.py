"""What the pipeline is given for one request. None of it changes while that request runs."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from coatcheck import Caller, Engine, OutputPolicy
from coatcheck.inspection.runner import Inspection
from coatcheck.tokenizer import Tokenized, Tokenizer
from coatcheck_proxy.clients.upstream import Upstream
from coatcheck_proxy.documents.reader import DocumentReader
from coatcheck_proxy.memory.recollection import Recollection
from coatcheck_proxy.memory.store import Memory
from coatcheck_proxy.memory.texts import Marks
from coatcheck_proxy.pipeline.lanes import Lanes
from coatcheck_proxy.pipeline.tool_access import ToolAccess
from coatcheck_proxy.settings.privacy import PrivacySettings
from coatcheck_proxy.settings.server import LimitSettings
from coatcheck_proxy.settings.vault import VaultSettings
from coatcheck_proxy.telemetry.audit import Record
from coatcheck_proxy.vault import Vault
from coatcheck_proxy.vault.history import History
from coatcheck_proxy.wire.dialect import Dialect


@dataclass(frozen=True, repr=False)
class Profile:
    """The policy that applies to a caller. A reload makes a new one."""

    privacy: PrivacySettings
    engine: Engine
    marks: Marks
    tools: ToolAccess
    inspection: Inspection
    output: OutputPolicy
    upstreams: Mapping[Dialect, Upstream]
    limits: LimitSettings

    @property
    def buffers(self) -> bool:
        """Whether a reply must be judged whole before any of it is sent."""
        return self.output.action != "allow" or bool(self.inspection.output)


@dataclass(frozen=True, repr=False)
class Services:
    """What all profiles share."""

    vault: Vault
    vault_settings: VaultSettings
    memory: Memory
    lanes: Lanes
    documents: DocumentReader
    runs: set[asyncio.Task[object]] = field(default_factory=set)
    """Tools that are running. They finish even if their client has gone."""


Trace = Callable[[Tokenizer, Sequence[str], Sequence[Tokenized]], None]
"""Is shown texts and what became of them. Unlike an observer, it sees values."""


@dataclass(frozen=True, repr=False, slots=True)
class Context:
    caller: Caller
    profile: Profile
    services: Services
    record: Record
    trace: Trace | None = None

    def tokenizer(self) -> Tokenizer:
        """Its tokens are those of no other session until it enters a scope. Close it when the request ends."""
        return self.profile.engine.tokenizer(caller=self.caller.id, observer=self.record)

    def history(self) -> History:
        return History(self.services.vault, self.caller.id, self.services.vault_settings.history_ttl)

    async def recollection(self) -> Recollection:
        recollection = Recollection(self.services.memory, self.caller.id, self.profile.marks)
        await recollection.refresh()
        return recollection
