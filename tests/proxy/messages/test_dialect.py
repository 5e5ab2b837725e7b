"""Keys, headers, queries and the list of models."""

import anthropic
import httpx
import pytest

from tests.support.analyzers import MAIL
from tests.support.messages import ask, code_of
from tests.support.replies import user

KEY = "sk-a-caller-of-enough-length"
CALLERS = {"callers": {"api_keys": [{"name": "app", "key": KEY}]}, "upstream": {"api_key": "sk-ours"}}
REQUEST = {"model": "m", "max_tokens": 9, "messages": user("Hello")}


def post(client, path, body=REQUEST, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return httpx.post(client.proxy.base_url + path, json=body, headers=headers, trust_env=False)


@pytest.mark.parametrize("credential", [{"x-api-key": KEY}, {"authorization": f"Bearer {KEY}"}])
def test_either_header_signs_in_and_only_the_operators_key_goes_on(claude, upstream, model, credential):
    model.then("Hi", "Hi")
    assert post(claude(CALLERS), "/messages", **credential).status_code == 200
    assert upstream.requests[0].headers["x-api-key"] == "sk-ours" and KEY not in str(
        upstream.requests[0].headers
    )
    assert post(claude(), "/messages", **credential).status_code == 200
    assert credential.items() <= dict(upstream.requests[1].headers).items()


def test_a_wrong_key_raises_the_sdks_own_error(claude):
    with pytest.raises(anthropic.AuthenticationError) as raised:
        ask(claude(CALLERS, key="sk-wrong"), "Hello")
    assert raised.value.body["error"]["type"] == "authentication_error"


def test_the_version_and_betas_go_on_and_nothing_else(claude, upstream, model):
    model.then("Hi")
    more = {
        "extra_headers": {"x-user": MAIL, "anthropic-version": "2023-06-01"},
        "extra_query": {"user": MAIL, "beta": "true"},
    }
    ask(claude(), "Hello", betas=["one-2026-01-01", "two"], **more)
    [request] = upstream.requests
    assert (request.url.path, request.url.query) == ("/v1/messages", "beta=true")
    assert request.headers["anthropic-version"] == "2023-06-01" and MAIL not in str(request.headers)
    assert request.headers["anthropic-beta"] == "one-2026-01-01,two"


def test_each_sdk_gets_its_own_list_of_models(claude, start, upstream):
    client = claude()
    assert [model.display_name for model in client.models.list(limit=5, after_id="claude-x")] == ["scripted"]
    assert dict(upstream.requests[0].query_params) == {"limit": "5", "after_id": "claude-x"}
    assert client.models.retrieve("scripted").type == "model"
    assert upstream.requests[1].url.path == "/v1/models/scripted"
    assert [model.object for model in start().models.list()] == ["model"]
    with pytest.raises(anthropic.BadRequestError):
        client.models.list(after_id="two words")


def test_other_routes_are_refused_in_the_clients_dialect(claude, upstream):
    with pytest.raises(anthropic.NotFoundError) as raised:
        claude().messages.batches.list()
    assert raised.value.body["error"]["type"] == "not_found_error" and code_of(raised) == "unsupported_route"
    assert not upstream.requests


@pytest.mark.parametrize(
    "change",
    [
        {"messages": []},
        {"messages": "Hello"},
        {"messages": [{"content": "Hello"}]},
        {"messages": user(7)},
        {"messages": user([{"type": "tool_addition", "tool": "x"}])},
        {"tools": [{"input_schema": {}}]},
        {"tools": [{"type": []}]},
        {"mcp_servers": [{"url": "https://a.example"}]},
        {"tool_choice": {"type": "tool"}},
        {"thread": {"previous_message_id": 7}},
    ],
)
def test_a_wrong_shape_is_refused_before_the_model_is_called(claude, probe, change):
    reply = post(claude(), "/messages", REQUEST | change)
    assert (reply.status_code, reply.json()["error"]["type"]) == (400, "invalid_request_error")
    probe.assert_model_not_called()


@pytest.mark.parametrize(
    "block",
    [
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "aGk="}},
        {"type": "document", "source": {"type": "file", "file_id": "file_1"}},
        {"type": "container_upload", "file_id": "file_1"},
        {"type": "image_url", "image_url": {"url": "https://a.example/a.png"}},
    ],
)
def test_media_is_noticed_wherever_it_is_nested(claude, probe, block):
    nested = {"type": "document", "source": {"type": "content", "content": [block]}}
    client = claude({"privacy": {"media": "refuse"}})
    for content in ([block], [{"type": "tool_result", "tool_use_id": "t", "content": [nested]}]):
        with pytest.raises(anthropic.BadRequestError) as raised:
            ask(client, user(content))
        assert code_of(raised) == "unsupported_content"
    probe.assert_model_not_called()


def test_betas_on_several_lines_all_go_on(claude, upstream, model):
    model.then("Hi")
    lines = [("anthropic-beta", "one"), ("anthropic-beta", "two")]
    httpx.post(claude().proxy.base_url + "/messages", json=REQUEST, headers=lines, trust_env=False)
    assert upstream.requests[0].headers["anthropic-beta"] == "one,two"
