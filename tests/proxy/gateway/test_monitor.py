import json

import httpx
import openai
import pytest

from coatcheck.testing import ToolCall
from tests.support.analyzers import CARD, KEY, MAIL, NAME
from tests.support.process import metrics_of
from tests.support.replies import chunk, completion, tool, user
from tests.support.stub_server import Reply, StubServer

MONITOR = {"privacy": {"mode": "monitor"}}
CALL = {"index": 0, "id": "c", "type": "function", "function": {"name": "wipe", "arguments": "{}"}}


@pytest.mark.parametrize("stream", [False, True])
def test_every_byte_passes_and_the_audit_says_what_would_have_happened(start, audit, caplog, stream):
    message, usage = {"content": f"Hi {NAME}", "tool_calls": [CALL]}, {"usage": {"prompt_tokens": 7}}
    written = json.dumps(completion(message) | usage, indent=3)
    if stream:
        written = (
            f": hello\n\ndata:  {json.dumps(chunk(message, 'tool_calls') | usage)}\r\n\r\ndata: [DONE]\n\n"
        )
    kind = "text/event-stream" if stream else "application/json"
    request = {"model": "m", "messages": user(f"{NAME}, {MAIL}"), "tools": [tool("wipe")], "stream": stream}
    sent = json.dumps(request, indent=1).encode()
    with StubServer(
        lambda _: Reply((bytes([b]) for b in written.encode()), headers={"content-type": kind})
    ) as stub:
        upstreams = {"stub": {"base_url": stub.url, "models": ["m"]}}
        proxy = start(MONITOR | {"upstreams": upstreams, "tools": {"unlisted": "deny"}}).proxy
        response = httpx.post(f"{proxy.base_url}/chat/completions", content=sent)
    assert (stub.requests[0].body, response.text) == (sent, written)
    assert (response.headers["x-coatcheck-mode"], response.headers["x-coatcheck-protected"]) == (
        "monitor",
        "nothing",
    )
    line = audit(1)
    assert line["would_protect"] == {"model": {"PERSON": 1, "EMAIL_ADDRESS": 1}} and "protected" not in line
    assert line["tools"]["would_remove"] == ["wipe"]
    assert (line["mode"], line["code"], line["would_refuse"]) == ("monitor", None, "tool_not_authorized")
    assert line["usage"] == {"input_tokens": 7}
    metrics = metrics_of(proxy.address)
    assert metrics['coatcheck_values_total{boundary="model",outcome="would_protect",type="PERSON"}'] == 1
    assert metrics['coatcheck_would_refuse_total{code="tool_not_authorized"}'] == 1
    assert metrics["coatcheck_open_sessions"] == 0
    assert "Nothing is protected" in caplog.text and MAIL not in caplog.text


@pytest.mark.parametrize(
    ("policy", "content", "code"),
    [
        ({"actions": {"CREDIT_CARD": "block"}}, f"Card {CARD}", "input_blocked"),
        (
            {},
            [{"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}],
            "unsupported_content",
        ),
    ],
)
def test_a_request_that_would_be_refused_passes(start, model, audit, policy, content, code):
    model.then("ok")
    client = start({"privacy": {"mode": "monitor", **policy}})
    assert (
        client.chat.completions.create(model="m", messages=user(content)).choices[0].message.content == "ok"
    )
    assert model.probe.model_requests[0]["messages"] == user(content)
    assert audit(1)["would_refuse"] == code


def test_callers_still_need_their_key(start):
    client = start(MONITOR | {"callers": {"api_keys": [{"name": "app", "key": "another"}]}})
    with pytest.raises(openai.AuthenticationError):
        client.chat.completions.create(model="m", messages=user("Hi"))


def test_the_callback_runs_its_tool_and_leaves_the_result_alone(start, upstream, model):
    upstream.tools["crm"] = lambda mail: f"{mail} is {NAME}"
    client = start(
        MONITOR | {"tools": {"policies": {"crm": {"executor": {"url": upstream.tool_url("crm")}}}}}
    )
    model.then(ToolCall("crm", {"mail": MAIL}))
    reply = client.chat.completions.create(model="m", messages=user(MAIL), tools=[tool("crm")])
    body = {"tool_calls": reply.choices[0].message.to_dict()["tool_calls"]}
    [result] = client.post("/tool-calls/execute", body=body, cast_to=object)["results"]
    assert result["message"]["content"] == f"{MAIL} is {NAME}"


def test_a_monitored_conversation_is_protected_in_full_once_it_is_enforced(start, model, tmp_path):
    state, history = {"vault": {"state_dir": str(tmp_path)}}, user(f"I am {NAME}")
    model.then(f"Hello {NAME}", "ok")
    watching = start(state | {"privacy": {"mode": "monitor", "key": KEY}})
    history += [watching.chat.completions.create(model="m", messages=history).choices[0].message.to_dict()]
    start(state | {"privacy": {"key": KEY}}).chat.completions.create(
        model="m", messages=[*history, *user("So?")]
    )
    assert NAME not in json.dumps(model.probe.model_requests[1])
