import signal
import subprocess
import sys

import openai
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.analyzers import MAIL
from tests.support.process import ProxyProcess
from tests.support.replies import tool, user
from tests.support.stub_server import StubServer

TRACE, PARENT = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
CANARY = "juniper-kestrel"


def test_a_collector_gets_a_span_for_each_stage_and_no_canary(upstream, model):
    rules = {"house": {"kind": "rules", "rules": [{"name": "plans", "phrases": ["the merger"]}]}}
    headers = {
        "traceparent": f"00-{TRACE}-{PARENT}-01",
        "tracestate": f"a={CANARY}",
        "baggage": f"a={CANARY}",
    }
    model.then("Hello {EMAIL_ADDRESS}")
    with StubServer() as collector:
        config = {
            "upstream": {"base_url": upstream.base_url, "api_key": f"up-{CANARY}"},
            "callers": {"api_keys": [{"name": CANARY, "key": f"sk-{CANARY}"}]},
            "analysis": {"providers": {"patterns": {"kind": "patterns"}}},
            "inspection": {"inspectors": rules, "input": ["house"]},
            "tracing": {"endpoint": collector.url, "headers": {"x-key": "for-the-collector"}},
        }
        with (
            ProxyProcess(config) as proxy,
            openai.OpenAI(base_url=proxy.base_url, api_key=f"sk-{CANARY}") as client,
        ):
            create = client.chat.completions.create
            create(model="m", messages=user(f"{CANARY} {MAIL}"), tools=[tool(CANARY)], extra_headers=headers)
            with pytest.raises(openai.BadRequestError):
                create(
                    model=CANARY, messages=user(f"the merger, {MAIL}"), extra_headers={"traceparent": CANARY}
                )
            proxy.signal(signal.SIGTERM)
            assert proxy.wait() == 0
    assert {(r.path, r.headers["x-key"]) for r in collector.requests} == {("/v1/traces", "for-the-collector")}
    # Protocol buffers that are joined are one message.
    exported = ExportTraceServiceRequest.FromString(b"".join(request.body for request in collector.requests))
    assert CANARY not in str(exported) and "fernpost" not in str(exported)
    spans = [
        span for resource in exported.resource_spans for scope in resource.scope_spans for span in scope.spans
    ]
    *stages, request = [span for span in spans if span.trace_id.hex() == TRACE]
    assert [span.name for span in stages] == ["protect", "inspect_input", "upstream", "restore"]
    assert {span.parent_span_id for span in stages} == {request.span_id}
    assert (request.name, request.parent_span_id.hex()) == ("/v1/chat/completions", PARENT)
    assert {"coatcheck.protected.EMAIL_ADDRESS", "gen_ai.usage.input_tokens"} <= {
        a.key for a in request.attributes
    }
    assert "input_blocked" in str(spans[-1]) and "traceparent" not in upstream.requests[0].headers


def test_tracing_that_is_off_imports_nothing_whatever_the_environment_says():
    program = """
import sys
from coatcheck_proxy.app import create_app
from coatcheck_proxy.settings import Settings
create_app(Settings(privacy={"enabled": False}, upstream={"base_url": "http://127.0.0.1:1"}))
assert not [name for name in sys.modules if name.startswith(("opentelemetry.sdk", "opentelemetry.exporter"))]
"""
    env = {"OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:1"}
    assert subprocess.run([sys.executable, "-c", program], env=env).returncode == 0
