import json

import anthropic
import httpx
import openai
import pytest

from coatcheck import CoatcheckError, ConfigurationError
from coatcheck.testing import ToolCall
from coatcheck_proxy.assembly.parts import Parts
from coatcheck_proxy.assembly.routing import build_router
from coatcheck_proxy.settings.load import validated
from coatcheck_proxy.wire.dialect import Target
from coatcheck_proxy.wire.formats import WIRES
from tests.support.analyzers import MAIL, NAME
from tests.support.replies import code_is, tool, user
from tests.support.stub_server import Reply, StubServer

OWN = {"base_url": "http://own.invalid/v1"}
CLAUDE = {"kind": "anthropic", "base_url": "http://claude.invalid/v1"}
LOCAL = {"base_url": "http://local.invalid/v1", "models": ["llama*"]}
CHAT = "chat/completions"


@pytest.mark.parametrize(
    ("config", "route", "model", "host"),
    [
        ({}, "messages", "claude", "api.anthropic.com"),
        ({}, CHAT, "claude", "api.openai.com"),
        ({"upstream": OWN}, "messages", "claude", "own.invalid"),
        ({"upstream": {"api_key": "sk-for-openai"}}, "messages", "claude", None),
        ({"upstream": {"kind": "anthropic"}}, "messages", "claude", "api.anthropic.com"),
        ({"upstream": {"kind": "anthropic", "api_key": "k"}}, CHAT, "gpt", "api.anthropic.com"),
        ({"upstream": OWN, "upstreams": {"c": CLAUDE}}, "messages", "any", "claude.invalid"),
        ({"upstream": OWN, "upstreams": {"c": CLAUDE}}, CHAT, "any", "own.invalid"),
        ({"upstream": OWN, "upstreams": {"c": CLAUDE, "l": LOCAL}}, "messages", "llama3", "local.invalid"),
        (
            {"upstream": OWN, "upstreams": {"l": LOCAL, "m": OWN | {"models": ["*"]}}},
            CHAT,
            "LLAMA",
            "local.invalid",
        ),
        ({"upstream": OWN, "upstreams": {"l": LOCAL}}, CHAT, None, "own.invalid"),
        ({"upstreams": {"l": LOCAL, "o": OWN}}, CHAT, "gpt", "own.invalid"),
        ({"upstreams": {"l": LOCAL}}, "messages", "claude", None),
        ({"upstreams": {"l": LOCAL}}, CHAT, "lama", None),
    ],
)
def test_the_address_that_is_chosen(config, route, model, host):
    """Nothing connects."""
    dialect = WIRES[route].dialect
    router = build_router(validated(config), "default", dialect, Parts(), None)
    if host is None:
        with pytest.raises(CoatcheckError, check=code_is("model_not_found")):
            router.choose(model)
    else:
        url = dialect.url(router.choose(model).settings, Target(route))
        assert url.partition("://")[2] == f"{host}/v1/{route}"


def chat(client, model, messages=None, **more):
    reply = client.chat.completions.create(model=model, messages=messages or user(f"I am {NAME}"), **more)
    return reply.choices[0].message


def with_local(other, **more):
    return {"upstreams": {"local": {"base_url": other.base_url, "models": ["llama*"], **more}}}


def test_a_clients_key_goes_to_one_upstream_for_each_format(start, upstream, other):
    config = with_local(other)
    config["upstreams"]["claude"] = {
        "kind": "anthropic",
        "base_url": f"{other.address}/claude",
        "models": ["c*"],
    }
    client = start(config, key="sk-for-openai")
    upstream.model.then("ok")
    other.model.then(*["ok"] * 4)
    for model in ("gpt", "llama", "claude"):
        chat(client, model)
    client.models.list()
    with anthropic.Anthropic(base_url=client.proxy.address, api_key="sk-for-anthropic") as claude:
        for model in ("llama", "claude"):
            claude.messages.create(model=model, max_tokens=9, messages=user("Hi"))
        claude.models.list()

    def got(key):
        requests = [*upstream.requests, *other.requests]
        return [(r.url.port, r.url.path) for r in requests if key in str(r.headers)]

    default, second = (httpx.URL(server.address).port for server in (upstream, other))
    assert got("sk-for-openai") == [(default, "/v1/chat/completions"), (default, "/v1/models")]
    assert got("sk-for-anthropic") == [(second, "/claude/messages"), (second, "/claude/models")]


def test_an_azure_deployment_chooses_the_upstream(start, other):
    address = start(with_local(other)).proxy.address
    other.model.then("ok")
    with openai.AzureOpenAI(
        azure_endpoint=address, azure_deployment="llama-prod", api_key="k", api_version="2024-10-21"
    ) as client:
        assert chat(client, "gpt").content == "ok"


def test_the_list_of_models_has_those_that_the_caller_can_reach(start, caplog):
    def answer(request):
        names = {"/a": ["llama3", "qwen"], "/b": ["claude-5"], "/c": ["secret-1"]}.get(request.path[:2])
        return Reply({"data": [{"id": name} for name in names]}) if names else Reply(status=500)

    with StubServer(answer) as stub:
        upstreams = {
            "a": {"base_url": f"{stub.url}/a", "models": ["llama*"]},
            "b": {"base_url": f"{stub.url}/b", "kind": "anthropic"},
            "c": {"base_url": f"{stub.url}/c", "models": ["secret*"]},
            "down": {"base_url": f"{stub.url}/d", "models": ["x"]},
        }
        client = start(
            {
                "upstreams": upstreams,
                "callers": {"api_keys": [{"name": "app", "key": "sk-test", "roles": ["r"]}]},
                "profiles": {"team": {"roles": ["r"], "upstreams": ["default", "a", "b", "down"]}},
            }
        )
        assert [model.id for model in client.models.list()] == ["llama3", "claude-5", "scripted"]
        with anthropic.Anthropic(base_url=client.proxy.address, api_key="sk-test") as claude:
            assert [model.id for model in claude.models.list()] == ["llama3", "claude-5", "scripted"]
        with pytest.raises(openai.PermissionDeniedError):
            chat(client, "secret-1")
    assert "lacks upstream `down`" in caplog.text
    assert not any(request.path.startswith("/c") for request in stub.requests)


def test_a_conversation_that_leaves_a_trusted_upstream_is_protected_in_full(start, upstream):
    client = start(with_local(upstream, trusted=True))  # the same address, so only trust tells them apart
    upstream.model.then(f"Hello {NAME}, is {MAIL} yours?", "ok")
    history = user(f"I am {NAME}")
    history += [chat(client, "llama", history).to_dict(), *user("Yes")]
    chat(client, "gpt", history)
    trusted, later = upstream.model.probe.model_requests
    assert trusted["messages"] == user(f"I am {NAME}")
    assert not [value for value in (*NAME.split(), MAIL) if value in json.dumps(later)]


def test_tool_authorization_and_inspection_hold_before_a_trusted_upstream(start, other):
    rules = {"house": {"kind": "rules", "rules": [{"name": "plans", "phrases": ["the merger"]}]}}
    policy = {"tools": {"unlisted": "deny"}, "inspection": {"inspectors": rules, "input": ["house"]}}
    client = start(with_local(other, trusted=True) | policy)
    other.model.then(ToolCall("wipe"))
    with pytest.raises(openai.BadRequestError, check=code_is("input_blocked")):
        chat(client, "llama", user("About the merger"))
    with pytest.raises(openai.PermissionDeniedError):
        chat(client, "llama", tools=[tool("wipe")])
    assert "tools" not in other.model.probe.model_requests[0]


def test_a_guard_model_does_not_get_what_only_a_trusted_upstream_may(start, other):
    guard = {"kind": "guard_model", "base_url": other.base_url, "model": "m"}
    with pytest.raises(ConfigurationError, match="allow_raw_text"):
        start(with_local(other, trusted=True) | {"inspection": {"inspectors": {"g": guard}, "input": ["g"]}})


def test_an_executors_result_is_restored_in_a_trusted_upstreams_reply(start, other):
    other.tools["crm"] = lambda: f"owner: {NAME}"
    tools = {"policies": {"crm": {"executor": {"url": other.tool_url("crm")}}}}
    client = start(with_local(other, trusted=True) | {"tools": tools})
    other.model.then(ToolCall("crm"), "It is {PERSON}")
    asked = chat(client, "llama", user("Who?"), tools=[tool("crm")]).to_dict()
    answer = client.post("/tool-calls/execute", body={"tool_calls": asked["tool_calls"]}, cast_to=object)
    assert (
        chat(client, "llama", [*user("Who?"), asked, answer["results"][0]["message"]]).content
        == f"It is {NAME}"
    )


@pytest.mark.parametrize(("first", "second"), [("llama", "gpt"), ("gpt", "llama")])
def test_stored_history_goes_on_only_at_its_own_upstream(start, upstream, first, second):
    client = start(with_local(upstream, trusted=True))
    upstream.model.then("one", "two")
    previous = client.responses.create(model=first, input=f"I am {NAME}").id
    with pytest.raises(openai.BadRequestError, match="is kept by upstream"):
        client.responses.create(model=second, input="Go on", previous_response_id=previous)
    assert (
        client.responses.create(model=first, input="Go on", previous_response_id=previous).output_text
        == "two"
    )
