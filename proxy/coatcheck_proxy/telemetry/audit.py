"""One request's record: it hears every event, and ends as one line of JSON that holds no value."""

import json
import logging
import re
import secrets
import time
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from coatcheck import events
from coatcheck_proxy.telemetry.metrics import Metrics
from coatcheck_proxy.telemetry.usage import USAGE, usage_in

log = logging.getLogger("coatcheck.audit")

# Callers choose their tools' names, but not the size of the log.
_NAME_LENGTH = 128
_MOST_NAMES = 128
# A model's name is not scanned. It is logged if it looks like one, and the request was not refused.
_MODEL = re.compile(r"[A-Za-z][\w.:/-]{0,127}(?:@\d{1,8})?", re.ASCII)
_REFUSED = range(400, 429)
_WOULD: dict[str, Any] = {
    "protected": "would_protect",
    "disclosed": "would_disclose",
    "blocked": "would_block",
    "removed": "would_remove",
    "denied": "would_deny",
}


class Record:
    def __init__(self, route: str, metrics: Metrics | None, observer: events.Observer | None) -> None:
        self.id = secrets.token_hex(12)
        self.route = route
        self.caller: str | None = None
        self.profile: str | None = None
        self.policy: str | None = None
        self.upstream: str | None = None
        self.model: str | None = None
        self.monitors = False
        """Nothing that it hears of is done to the traffic."""
        self.would_refuse = ""
        self.status = 0
        self.code = ""
        self._metrics = metrics
        self._observer = observer
        self._events: list[events.Event] = []
        self._usage: dict[str, int] = {}
        self._started = self._lap = time.perf_counter()

    def __call__(self, event: events.Event) -> None:
        if self.monitors:
            event = _as_monitored(event)
        self._events.append(event)
        if self._metrics:
            self._metrics.observe(event)
        events.notify(self._observer, event)

    def lap(self, stage: str) -> None:
        """Ends a stage, which began when the one before it ended."""
        now = time.perf_counter()
        self(events.StageTime(stage, now - self._lap))
        self._lap = now

    def note_usage(self, data: bytes) -> None:
        """Takes a reply, or one event of it."""
        if USAGE in data:
            self._usage |= usage_in(data)

    def stages(self) -> list[events.StageTime]:
        return [event for event in self._events if isinstance(event, events.StageTime)]

    def protected(self) -> dict[str, int]:
        """What was replaced on the way to the model, or in tools' results."""
        counts: dict[str, int] = {}
        for event in self._events:
            if isinstance(event, events.Crossing) and event.boundary in ("model", "tool_result"):
                _add(counts, event)
        return counts

    def close(self) -> None:
        if self._metrics:
            self._metrics.request(self.route, self.status, self.code)
            if self.would_refuse:
                self._metrics.would_refuse(self.would_refuse)
        if log.isEnabledFor(logging.INFO):
            log.info("%s", json.dumps(self.line()))

    def line(self) -> dict[str, Any]:
        line: dict[str, Any] = {
            "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "request_id": self.id,
            "caller": self.caller,
            "route": self.route,
            "status": self.status,
            "code": self.code or None,
        }
        is_named = self.model and self.status not in _REFUSED and _MODEL.fullmatch(self.model)
        details = {
            "profile": self.profile,
            "policy": self.policy,
            "upstream": self.upstream,
            "model": is_named and self.model,
            "usage": self._usage,
            "mode": self.monitors and "monitor",
            "would_refuse": self.would_refuse,
        }
        line |= {name: value for name, value in details.items() if value}
        timings: dict[str, float] = {}
        for event in self._events:
            match event:
                case events.StageTime():
                    timings[event.stage] = round(timings.get(event.stage, 0) + event.seconds * 1000, 2)
                case events.Crossing():
                    place = line.setdefault(event.outcome, {}).setdefault(event.boundary, {})
                    _add(place.setdefault(event.tool[:_NAME_LENGTH], {}) if event.tool else place, event)
                case events.ToolDecision():
                    names = line.setdefault("tools", {}).setdefault(event.outcome, [])
                    if len(names) < _MOST_NAMES:
                        names.append(event.tool[:_NAME_LENGTH])
                case events.Verdict():
                    verdict = {
                        key: getattr(event, key) for key in ("inspector", "direction", "outcome", "detail")
                    }
                    line.setdefault("verdicts", []).append(verdict)
                case events.AnalyzerFailure():
                    line.setdefault("analyzer_failures", {})[event.provider] = event.code
                case events.UnresolvedTokens():
                    line["unresolved_tokens"] = line.get("unresolved_tokens", 0) + event.count
        line["ms"] = timings | {"total": round((time.perf_counter() - self._started) * 1000, 2)}
        return line


def _as_monitored(event: events.Event) -> events.Event:
    if isinstance(event, events.Crossing | events.ToolDecision):
        return replace(event, outcome=_WOULD.get(event.outcome, event.outcome))
    if isinstance(event, events.Verdict) and event.outcome == "blocked":
        return replace(event, outcome="monitored")
    return event


def _add(counts: dict[str, int], crossing: events.Crossing) -> None:
    for type_, count in crossing.counts.items():
        counts[type_] = counts.get(type_, 0) + count
