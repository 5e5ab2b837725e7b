"""A runtime for a dry run: the real policy, analyzers and inspectors, and stand-ins for all that has an effect."""

from collections.abc import Callable, Collection
from dataclasses import replace

from coatcheck import Engine, Session
from coatcheck.detection.detector import Scan
from coatcheck.events import Boundary, Event, Observer
from coatcheck.session import Tokenized
from coatcheck.tokens.shape import Original
from coatcheck_proxy.clients.upstream import Provider
from coatcheck_proxy.executors import Executor, Outcome
from coatcheck_proxy.pipeline.policy import Policy
from coatcheck_proxy.runtime import Runtime
from coatcheck_proxy.telemetry.metrics import Metrics
from coatcheck_proxy.vault import open_vault


class StandIn:
    """An executor that is a function from arguments to result."""

    def __init__(self, answer: Callable[[str], str]) -> None:
        self._answer = answer

    async def run(self, arguments: str) -> Outcome:
        return Outcome(self._answer(arguments), False)

    async def close(self) -> None:
        pass


class WatchedEngine(Engine):
    """The same engine, which also notes what its own sessions replace, for the page to highlight."""

    def __init__(self, engine: Engine) -> None:
        vars(self).update(vars(engine))
        self.tokenized: dict[str, str] = {}
        self.originals: dict[str, Original] = {}

    def session(
        self, scope: str | None = None, *, caller: str = "", observer: Observer | None = None
    ) -> Session:
        session = super().session(scope, caller=caller, observer=observer)
        tokenize = session.tokenize_scan

        def watched(scan: Scan, boundary: Boundary) -> list[Tokenized]:
            results = tokenize(scan, boundary)
            for passage, result in zip(scan.passages, results, strict=True):
                self.tokenized[passage.text] = result.text
            self.originals |= session.originals()
            return results

        session.tokenize_scan = watched  # type: ignore[method-assign]
        return session


class _DryPolicy(Policy):
    def __init__(self, policy: Policy, executor: Callable[[str], Executor]) -> None:
        vars(self).update(vars(policy))
        self.executors = {name: executor(name) for name in policy.executors}

    def hint(self, tool: str, withheld: Collection[str]) -> None:
        """The log gives each hint once, and that once belongs to real traffic."""


class _NoMetrics(Metrics):
    """With several workers, even a new registry would write to the shared counters."""

    def __init__(self) -> None:
        pass

    def observe(self, event: Event) -> None:
        pass


def dry_runtime(
    real: Runtime, engine: Engine, model: Provider, executor: Callable[[str], Executor], observer: Observer
) -> Runtime:
    """It shares the real one's resources, so it is dropped and never closed."""
    return replace(
        real,
        engine=engine,
        upstream=model,
        policy=_DryPolicy(real.policy, executor),
        vault=open_vault(real.settings.vault.model_copy(update={"url": None}), real.key),
        metrics=_NoMetrics(),
        observer=observer,
        runs=set(),
    )
