"""OpenTelemetry traces. Each is made from a request's record when that ends, so no stage knows of tracing."""

import time
from collections.abc import Iterator, Mapping
from typing import Any

from coatcheck import ConfigurationError
from coatcheck_proxy.settings.server import TracingSettings
from coatcheck_proxy.telemetry.audit import Record

try:
    from opentelemetry import trace
    from opentelemetry.context import Context
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
except ImportError:
    raise ConfigurationError("`tracing` needs its libraries: pip install 'coatcheck[otel]'") from None

_PATH = "/v1/traces"
# It also bounds how long a collector that is down delays the process's end.
_EXPORT_SECONDS = 3
# The audit line's fields that a trace gets. A caller's id and the names of tools may be personal, and stay out.
_ATTRIBUTES = {
    "route": "http.route",
    "status": "http.response.status_code",
    "code": "error.type",
    "model": "gen_ai.request.model",
    **{
        field: f"coatcheck.{field}"
        for field in ("request_id", "profile", "policy", "upstream", "mode", "would_refuse")
    },
}


class Traces:
    """It has a provider of its own, so no other library's spans, which may hold prompts, go out through it."""

    def __init__(self, settings: TracingSettings) -> None:
        exporter = OTLPSpanExporter(
            endpoint=settings.endpoint.removesuffix(_PATH) + _PATH,
            headers={name: value.get_secret_value() for name, value in settings.headers.items()},
            timeout=_EXPORT_SECONDS,
        )
        self._provider = TracerProvider(resource=Resource.create({"service.name": settings.service_name}))
        self._provider.add_span_processor(BatchSpanProcessor(exporter))
        self._tracer = self._provider.get_tracer("coatcheck")
        self._propagator = TraceContextTextMapPropagator()

    def export(self, record: Record, headers: Mapping[str, str]) -> None:
        line, end = record.line(), time.time_ns()
        start = end - int(line["ms"]["total"] * 1e6)
        # `tracestate` and `baggage` are free text, and are not read.
        parent = self._propagator.extract({"traceparent": headers.get("traceparent", "")}, Context())
        request = self._tracer.start_span(
            record.route, parent, trace.SpanKind.SERVER, dict(_attributes(line)), start_time=start
        )
        within = trace.set_span_in_context(request)
        for stage in record.stages():
            span = self._tracer.start_span(stage.stage, within, start_time=start)
            start += int(stage.seconds * 1e9)
            span.end(start)
        if record.code:
            request.set_status(trace.StatusCode.ERROR)
        request.end(end)

    def close(self) -> None:
        self._provider.shutdown()


def _attributes(line: Mapping[str, Any]) -> Iterator[tuple[str, str | int]]:
    for field, name in _ATTRIBUTES.items():
        if line.get(field):
            yield name, line[field]
    for name, count in line.get("usage", {}).items():
        yield f"gen_ai.usage.{name}", count
    for outcome in ("protected", "would_protect"):
        for type_, count in line.get(outcome, {}).get("model", {}).items():
            yield f"coatcheck.{outcome}.{type_}", count
