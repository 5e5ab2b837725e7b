"""Runs inspectors side by side, each within its own limits, and stops at the first block."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from coatcheck._support.cache import Cache
from coatcheck.errors import BlockedError, ConfigurationError, InspectorError
from coatcheck.events import CacheUse, Observer, Verdict, notify
from coatcheck.inspection.base import Content, Direction, Inspector
from coatcheck.inspection.verdicts import NAME_RULE, InspectorFailure, Judge, is_name

_CACHE_ENTRIES = 100_000
_THREADS = 32
# Up to here an instant inspector costs the event loop about as little as a hop to a thread would.
_INLINE_CHARACTERS = 16_000
_INLINE_CONTENTS = 64
_ALLOWED = ""

_CAUSES = {
    "inspector_failed": "failed",
    "inspector_unavailable": "is unavailable",
    "inspector_timeout": "did not answer within its `timeout`",
    "inspector_invalid_response": "gave an answer that is not a verdict",
    "inspector_limit_exceeded": "got more new text than its `max_characters`",
}


@dataclass(frozen=True, eq=False)
class Check:
    """An inspector and its terms. `roles` applies to input, and `max_characters` to text not yet judged."""

    name: str
    inspector: Inspector
    _: KW_ONLY
    roles: frozenset[str] | None = None
    mode: Literal["block", "monitor"] = "block"
    fail_open: bool = False
    timeout: float = 10
    max_characters: int = 1_000_000

    def __post_init__(self) -> None:
        if not is_name(self.name):
            raise ConfigurationError(f"The name of inspector {self.name!r} may hold only {NAME_RULE}.")
        if self.mode not in ("block", "monitor"):
            raise ConfigurationError(f"The mode of inspector `{self.name}` must be `block` or `monitor`.")


class Inspection:
    def __init__(self, input: Sequence[Check] = (), output: Sequence[Check] = ()) -> None:
        self.input = tuple(input)
        self.output = tuple(output)
        self._lanes = {check: _Lane(check) for check in (*self.input, *self.output)}

    async def check(
        self,
        contents: Sequence[Content],
        direction: Direction,
        *,
        caller: str = "",
        observer: Observer | None = None,
    ) -> None:
        """Raises `BlockedError` or `InspectorError` unless the contents may pass."""
        checks = self.input if direction == "input" else self.output
        waiting = []
        # What is quick goes first: text that it blocks is then never sent to a guard model.
        for check in checks:
            job = _Job(self._lanes[check], contents, direction, caller, observer)
            if job.is_quick():
                await job.run(inline=True)
            else:
                waiting.append(job)
        if not waiting:
            return
        tasks = [asyncio.create_task(job.run(inline=False)) for job in waiting]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
        finally:
            errors = [error for task in tasks if task.done() and (error := task.exception())]
            for task in tasks:
                task.cancel()
        if errors:
            raise next((error for error in errors if isinstance(error, BlockedError)), errors[0])

    def close(self) -> None:
        for lane in self._lanes.values():
            lane.pool.shutdown(wait=False, cancel_futures=True)
        for inspector in {id(check.inspector): check.inspector for check in self._lanes}.values():
            inspector.close()


class _Lane:
    """One check's cache and threads. They are its own, so a stuck inspector starves no other."""

    def __init__(self, check: Check) -> None:
        self.check = check
        self.judge = Judge(check.inspector)
        self.cache: Cache[str] = Cache(_CACHE_ENTRIES)
        self.pool = ThreadPoolExecutor(_THREADS, "coatcheck-inspector")
        self.overdue: set[Future[str | None]] = set()


class _Job:
    """One check on one request or reply."""

    def __init__(
        self,
        lane: _Lane,
        contents: Sequence[Content],
        direction: Direction,
        caller: str,
        observer: Observer | None,
    ) -> None:
        self._lane, self._check = lane, lane.check
        self._direction, self._observer = direction, observer
        roles = self._check.roles if direction == "input" else None
        self._new = [
            content for content in contents if content.text and (roles is None or content.role in roles)
        ]
        self._keys: list[bytes] = []
        self._known_block: str | None = None
        if self._check.inspector.per_message:
            self._leave_out_known(caller)
        if self._known_block and self._check.mode == "block":
            self._new = []
        self._characters = sum(len(content.text) for content in self._new)

    def _leave_out_known(self, caller: str) -> None:
        cache, distinct = self._lane.cache, dict.fromkeys(self._new)
        self._new = []
        for content in distinct:
            key = cache.key(caller, f"{self._direction} {content.role}", content.text)
            if (verdict := cache.get(key)) is None:
                self._new.append(content)
                self._keys.append(key)
            elif verdict != _ALLOWED:
                self._known_block = verdict
        notify(self._observer, CacheUse("inspection", len(distinct) - len(self._new), len(self._new)))

    def is_quick(self) -> bool:
        short = self._characters <= _INLINE_CHARACTERS and len(self._new) <= _INLINE_CONTENTS
        return not self._new or (self._check.inspector.instant and short)

    async def run(self, inline: bool) -> None:
        try:
            if self._characters > self._check.max_characters:
                raise InspectorFailure("inspector_limit_exceeded")
            block = self._judge() if inline else await self._judge_in_thread()
        except InspectorFailure as failure:
            self._fail(failure)
        else:
            self._conclude(block or self._known_block)

    def _judge(self) -> str | None:
        if not self._new:
            return None
        verdicts = self._lane.judge.verdicts(self._new, self._direction)
        # Cached here, so that even an answer that came too late serves the client's retry.
        for key, verdict in zip(self._keys, verdicts, strict=False):
            self._lane.cache.put(key, verdict or _ALLOWED)
        return next(filter(None, verdicts), None)

    async def _judge_in_thread(self) -> str | None:
        overdue = self._lane.overdue
        # With every thread stuck, a queue would only pile up text.
        if len(overdue) >= _THREADS:
            raise InspectorFailure("inspector_unavailable")
        future = self._lane.pool.submit(self._judge)
        try:
            async with asyncio.timeout(self._check.timeout):
                return await asyncio.wrap_future(future)
        except TimeoutError:
            raise InspectorFailure("inspector_timeout") from None
        finally:
            if not future.cancel() and not future.done():
                overdue.add(future)
                future.add_done_callback(overdue.discard)

    def _conclude(self, block: str | None) -> None:
        name, direction = self._check.name, self._direction
        if block is None:
            notify(self._observer, Verdict(name, direction, "allowed"))
        elif self._check.mode == "monitor":
            notify(self._observer, Verdict(name, direction, "monitored", block))
        else:
            notify(self._observer, Verdict(name, direction, "blocked", block))
            raise BlockedError(
                f"Inspector `{name}` blocked the {direction}: {block}.",
                code=f"{direction}_blocked",
                phase=f"{direction}_inspection",
            )

    def _fail(self, failure: InspectorFailure) -> None:
        name, direction, passes = self._check.name, self._direction, self._check.fail_open
        notify(self._observer, Verdict(name, direction, "failed_open" if passes else "failed", failure.code))
        if passes:
            return
        status = f" (HTTP {failure.status})" if failure.status else ""
        raise InspectorError(
            f"Inspector `{name}` {_CAUSES[failure.code]}{status}, so the {direction} was stopped. "
            f"See `inspection.inspectors.{name}`.",
            code=failure.code,
            phase=f"{direction}_inspection",
        ) from None
