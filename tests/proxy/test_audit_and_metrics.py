"""Audit lines, metrics and the observer."""

import json
import logging
import subprocess
import sys

import httpx
import openai
import pytest

from coatcheck.testing import ToolCall, Turn
from tests.support.analyzers import CARD, MAIL, NAME
from tests.support.process import metrics_of, until
from tests.support.replies import completion, tool, user, whole

RULES = {"house": {"kind": "rules", "rules": [{"name": "codename", "phrases": ["project heron"]}]}}


@pytest.fixture
def audit(caplog, monkeypatch):
    """Waits for so many lines, and returns all."""
    caplog.set_level(logging.INFO, "coatcheck.audit")
    monkeypatch.setattr(logging.getLogger("coatcheck.audit"), "propagate", True)

    def lines():
        return [
            json.loads(record.getMessage()) for record in caplog.records if record.name == "coatcheck.audit"
        ]

    return lambda count: until(lambda: len(lines()) >= count) and lines()


@pytest.fixture
def client(start, upstream):
    upstream.tools["crm"] = lambda **_: f"owner: {NAME}"
    policies = {
        "mail": {"disclose": ["EMAIL_ADDRESS"]},
        "refund": {"roles": ["finance"]},
        "crm": {"disclose": ["EMAIL_ADDRESS"], "executor": {"url": upstream.tool_url("crm")}},
    }
    config = {
        "callers": {"api_keys": [{"name": "app", "key": "a-key-of-the-app-0123456789"}]},
        "tools": {"policies": policies},
        "inspection": {"inspectors": RULES, "input": ["house"], "output": ["house"]},
    }
    return start(config, key="a-key-of-the-app-0123456789")


def ask(client, text=f"{NAME} {MAIL} {MAIL} {CARD}", **more):
    return client.chat.completions.with_raw_response.create(model="m", messages=user(text), **more)


@pytest.mark.parametrize("stream", [False, True])
def test_one_line_says_what_crossed_each_boundary(client, model, audit, stream):
    from_model = ToolCall("mail", {"to": "{EMAIL_ADDRESS}", "card": "{CREDIT_CARD}"})
    model.then(Turn("For {PERSON} and PERSON_zzzzzzzz", [from_model]))
    response = ask(client, tools=[tool("mail"), tool("refund")], stream=stream)
    list(response.parse())
    [line] = audit(1)
    assert line.pop("ms").keys() == {"protect", "inspect_input", "upstream", "restore", "total"}
    assert line.pop("time").endswith("+00:00")
    allowed = {"inspector": "house", "outcome": "allowed", "detail": None}
    assert len(line.pop("policy")) == 12
    assert line.pop("usage", None) == (None if stream else {"input_tokens": 1, "output_tokens": 1})
    assert line == {
        "profile": "default",
        "upstream": "default",
        "model": "m",
        "request_id": response.headers["x-coatcheck-request-id"],
        "caller": "key:app",
        "route": "/v1/chat/completions",
        "status": 200,
        "code": None,
        "protected": {
            "model": {"PERSON": 1, "EMAIL_ADDRESS": 1, "CREDIT_CARD": 1},
            "tool_input": {"mail": {"CREDIT_CARD": 1}},
        },
        "disclosed": {"tool_input": {"mail": {"EMAIL_ADDRESS": 1}}, "output": {"PERSON": 1}},
        "tools": {"removed": ["refund"]},
        "verdicts": [allowed | {"direction": "input"}, allowed | {"direction": "output"}],
        "unresolved_tokens": 1,
    }
    expected = {
        'coatcheck_requests_total{code="",route="/v1/chat/completions",status="200"}': 1,
        'coatcheck_values_total{boundary="model",outcome="protected",type="EMAIL_ADDRESS"}': 1,
        'coatcheck_values_total{boundary="tool_input",outcome="protected",type="CREDIT_CARD"}': 1,
        'coatcheck_values_total{boundary="tool_input",outcome="disclosed",type="EMAIL_ADDRESS"}': 1,
        'coatcheck_values_total{boundary="output",outcome="disclosed",type="PERSON"}': 1,
        'coatcheck_tools_total{outcome="removed"}': 1,
        'coatcheck_stage_seconds_count{stage="protect"}': 1,
        "coatcheck_unresolved_tokens_total": 1,
        "coatcheck_open_sessions": 0,
    }
    assert expected.items() <= metrics_of(client.proxy.address).items()


def test_a_callback_has_a_line_of_its_own(client, model, audit):
    model.then(ToolCall("crm", {"to": "{EMAIL_ADDRESS}"}))
    calls = ask(client, tools=[tool("crm")]).parse().choices[0].message.to_dict()["tool_calls"]
    client.post("/tool-calls/execute", body={"tool_calls": calls}, cast_to=object)
    chat, callback = audit(2)
    assert "disclosed" not in chat
    assert (callback["caller"], callback["route"]) == ("key:app", "/v1/tool-calls/execute")
    assert callback["disclosed"] == {"tool_input": {"crm": {"EMAIL_ADDRESS": 1}}}
    assert (callback["protected"], callback["tools"]) == (
        {"tool_result": {"PERSON": 1}},
        {"executed": ["crm"]},
    )


@pytest.mark.parametrize(
    ("text", "turn", "code", "boundary"),
    [
        ("About Project Heron", "", "input_blocked", "model"),
        ("hi", ToolCall("refund"), "tool_not_authorized", "tool_input"),
        ("hi", "It is Project Heron", "output_blocked", "output"),
    ],
)
def test_a_block_is_recorded_at_its_boundary(client, model, audit, text, turn, code, boundary):
    model.then(turn)
    with pytest.raises(openai.APIStatusError):
        ask(client, text)
    [line] = audit(1)
    assert line["code"] == code
    assert line.get("tools") == {"denied": ["refund"]} or line["verdicts"][-1]["detail"] == "codename"
    blocked = {
        k: v for k, v in metrics_of(client.proxy.address).items() if k.startswith("coatcheck_blocked_total")
    }
    assert blocked == {f'coatcheck_blocked_total{{boundary="{boundary}"}}': 1}


def test_a_repeated_text_counts_as_a_cache_hit(start, model):
    model.then("a", "b")
    client, series = start(), 'coatcheck_cache_lookups_total{cache="analysis",result="%s"}'
    for _ in range(2):
        ask(client)
    metrics = metrics_of(client.proxy.address)
    assert metrics[series % "hit"] == metrics[series % "miss"] > 0


def test_callers_can_neither_add_series_nor_forge_or_bloat_lines(start, upstream, audit, caplog):
    upstream.override = whole(completion({"content": "ok"}))
    client, series = start({"tools": {"unlisted": "deny"}}), []
    for n in range(2):
        names = [f'a\n{{"caller": "{n}"}} {"xy " * 500}{m}' for m in range(150)]
        ask(client.with_options(api_key=f"key-{n}"), f"text {n}", tools=[tool(name) for name in names])
        httpx.post(f"{client.proxy.address}/v1/other-{n}")
        audit(2 * n + 2)
        series.append({name for name in metrics_of(client.proxy.address) if "cache" not in name})
    assert series[0] == series[1]
    assert all("\n" not in message and len(message) < 20_000 for message in caplog.messages)


def test_an_observer_that_raises_changes_nothing(start, model, probe, caplog):
    def broken(event):
        raise RuntimeError(MAIL)

    model.then("Hello {PERSON}", ToolCall("refund"))
    client = start({"tools": {"unlisted": "deny"}})
    client.proxy.app.state.runtime.observer = broken
    assert ask(client).parse().choices[0].message.content == f"Hello {NAME}"
    with pytest.raises(openai.PermissionDeniedError):
        ask(client)
    probe.assert_model_never_saw(NAME, MAIL, CARD)
    assert "RuntimeError" in caplog.text and MAIL not in caplog.text


def test_a_bug_stops_the_request_and_logs_its_place_but_not_its_message(start, probe, caplog, monkeypatch):
    def bug(self, session, scan, labels):
        raise KeyError(scan.passages[-1].text)

    monkeypatch.setattr("coatcheck_proxy.pipeline.tokenizing.Tokenizing._tokenize", bug)
    with pytest.raises(openai.InternalServerError) as caught:
        ask(start())
    assert caught.value.code == "internal_error"
    probe.assert_model_not_called()
    probe.assert_no_open_sessions()
    assert "KeyError" in caplog.text and "in bug" in caplog.text
    assert MAIL not in caplog.text + caught.value.message


def test_no_library_or_exception_can_put_a_value_in_the_log():
    program = """if True:
        import logging, sys, warnings
        from coatcheck_proxy.telemetry.logs import configure_logging
        configure_logging("debug")
        value = sys.argv[1]
        logging.getLogger("library").error(f"cannot read {value}")
        warnings.warn(value)
        logging.getLogger("uvicorn.error").error("It failed", exc_info=ValueError(value))
    """
    log = subprocess.run(
        [sys.executable, "-c", program, MAIL], capture_output=True, text=True, check=True
    ).stderr
    assert MAIL not in log
    assert all(word in log for word in ("library", "py.warnings", "It failed ValueError"))
