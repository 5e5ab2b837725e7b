"""Prometheus metrics. Every label comes from a fixed set or from the configuration, never from a request."""

import os
from functools import lru_cache
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess

from coatcheck import events

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5, 30, 120)
_BLOCKED_AT = {
    "input_blocked": "model",
    "unsupported_content": "model",
    "tool_not_authorized": "tool_input",
    "output_blocked": "output",
}


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"coatcheck_{name}", meaning, labels, registry=registry)

        self._requests = counter("requests", "Requests, by how they ended.", "route", "status", "code")
        self._values = counter("values", "Distinct values at a boundary.", "boundary", "outcome", "type")
        self._blocked = counter("blocked", "Requests that policy stopped at a boundary.", "boundary")
        self._would_refuse = counter("would_refuse", "Requests that only monitor mode let pass.", "code")
        self._tools = counter("tools", "Tools removed, denied, executed or failed.", "outcome")
        self._verdicts = counter("verdicts", "Inspectors' verdicts.", "inspector", "direction", "outcome")
        self._failures = counter("analyzer_failures", "Failures of analyzers.", "provider", "code")
        self._cache = counter("cache_lookups", "Texts looked up in a cache.", "cache", "result")
        self._unresolved = counter("unresolved_tokens", "Tokens in replies whose originals were not held.")
        self._memory = counter("memory_trouble", "Times that the memory fell short of its promise.", "cause")
        self._stages = Histogram(
            "coatcheck_stage_seconds", "Time in each stage.", ["stage"], registry=registry, buckets=_SECONDS
        )
        self._sessions = Gauge(
            "coatcheck_open_sessions",
            "Sessions that hold originals.",
            registry=registry,
            multiprocess_mode="livesum",
        )
        self._child: Any = lru_cache(None)(lambda metric, *labels: metric.labels(*labels))

    def request(self, route: str, status: int, code: str) -> None:
        self._child(self._requests, route, status, code).inc()
        if boundary := _BLOCKED_AT.get(code):
            in_callback = boundary == "output" and route == "/v1/tool-calls/execute"
            self._child(self._blocked, "tool_result" if in_callback else boundary).inc()

    def would_refuse(self, code: str) -> None:
        self._child(self._would_refuse, code).inc()

    def memory_trouble(self, cause: str, amount: int) -> None:
        self._child(self._memory, cause).inc(amount)

    def observe(self, event: events.Event) -> None:
        match event:
            case events.StageTime():
                self._child(self._stages, event.stage).observe(event.seconds)
            case events.SessionChange():
                self._sessions.inc(1 if event.opened else -1)
            case events.CacheUse():
                for result, count in (("hit", event.hits), ("miss", event.misses)):
                    if count:
                        self._child(self._cache, event.cache, result).inc(count)
            case events.Crossing():
                for type_, count in event.counts.items():
                    self._child(self._values, event.boundary, event.outcome, type_).inc(count)
            case events.ToolDecision():
                self._child(self._tools, event.outcome).inc()
            case events.Verdict():
                self._child(self._verdicts, event.inspector, event.direction, event.outcome).inc()
            case events.AnalyzerFailure():
                self._child(self._failures, event.provider, event.code).inc()
            case events.UnresolvedTokens():
                self._unresolved.inc(event.count)

    def render(self) -> bytes:
        if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
            return generate_latest(self._registry)
        registry = CollectorRegistry()
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry)
