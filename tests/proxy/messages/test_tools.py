"""Tool policy and the callback, in Anthropic's format."""

import json

import anthropic
import pytest
from fastapi import Response

from coatcheck.testing import ToolCall, fill
from tests.support.analyzers import MAIL, NAME, PHONE
from tests.support.messages import answers, ask, code_of, message, text, tool
from tests.support.replies import user

MARKER = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
SEARCH = {"type": "web_search_20250305", "name": "web_search"}


def denying(*names):
    callers = {"api_keys": [{"name": "app", "key": "sk-test-of-enough-length", "roles": ["clerk"]}]}
    policies = {name: {"roles": ["admin"]} for name in names}
    return {"callers": callers, "upstream": {"api_key": "sk-ours"}, "tools": {"policies": policies}}


@pytest.fixture
def sent(claude, model, probe):
    """The request that the model gets when these tools are denied."""

    def sent(denied, messages="Hello", **options):
        model.then("Hi")
        ask(claude(denying(*denied), key="sk-test-of-enough-length"), messages, **options)
        return probe.model_requests[-1]

    return sent


def test_a_removed_tools_cache_marker_goes_to_the_tool_before_it(sent):
    later = tool("later") | {"defer_loading": True}
    request = sent(["refund"], tools=[tool("look_up"), later, tool("refund") | MARKER])
    assert request["tools"] == [tool("look_up") | MARKER, later]


@pytest.mark.parametrize(
    ("name", "offered"),
    [
        ("web_search", SEARCH),
        ("web_search", SEARCH | {"name": "look_up"}),
        ("code_execution", {"type": "code_execution_20260120", "name": "code_execution"}),
        ("bash", {"type": "bash_20250124", "name": "bash"}),
        ("browser", {"type": "browser_toolset_20260801"}),
        ("refund", tool("refund") | {"type": None}),
    ],
)
def test_every_kind_of_tool_is_removed_by_its_name(sent, name, offered):
    assert not {"tools", "tool_choice"} & sent([name], tools=[offered], tool_choice={"type": "any"}).keys()


def test_a_denied_mcp_server_goes_with_its_toolset_and_listing(sent):
    servers = [
        {"type": "url", "name": name, "url": f"https://{name}.example/mcp"} for name in ("crm", "wiki")
    ]
    toolsets = [{"type": "mcp_toolset", "mcp_server_name": name} for name in ("crm", "wiki")]
    listing = {"type": "mcp_tool_listing", "mcp_server_name": "crm", "tools": [tool("export")]}
    history = [*user("Hello"), {"role": "assistant", "content": [listing, text("Hi")]}, *user("Again")]
    request = sent(["mcp.crm"], history, mcp_servers=servers, tools=toolsets)
    assert request["mcp_servers"] == servers[1:] and request["tools"] == toolsets[1:]
    assert "crm" not in str(request)


def test_policy_sees_tools_inside_messages(sent):
    def addition(name):
        return {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": tool(name)}}

    removal = {"type": "tool_removal", "tool": {"type": "tool_reference", "name": "refund"}}
    found = [{"type": "tool_reference", "tool_name": name} for name in ("refund", "look_up")]
    history = [
        *user([{"type": "tool_result", "tool_use_id": "t", "content": found}]),
        {"role": "system", "content": [addition("look_up"), addition("refund") | MARKER]},
        {"role": "system", "content": [removal]},
    ]
    request = sent(["refund"], history, tool_choice={"type": "none"})
    assert "refund" not in str(request) and request["tool_choice"] == {"type": "none"}
    assert request["messages"][1:] == [{"role": "system", "content": [addition("look_up") | MARKER]}]


def test_a_forced_tool_that_is_denied_is_refused(sent, probe):
    with pytest.raises(anthropic.PermissionDeniedError) as raised:
        sent(["refund"], tools=[tool("refund")], tool_choice={"type": "tool", "name": "refund"})
    assert code_of(raised) == "tool_not_authorized"
    probe.assert_model_not_called()


def test_one_denied_call_holds_back_all(claude, model, stream):
    model.then([ToolCall("look_up"), ToolCall("refund")])
    client, seen = claude(denying("refund"), key="sk-test-of-enough-length"), []
    with pytest.raises(anthropic.APIStatusError) as raised:
        seen += client.messages.create(
            model="m", max_tokens=9, messages=user("Hello"), tools=[tool("look_up")], stream=stream
        )
    assert code_of(raised) == "tool_not_authorized" and "look_up" not in str(seen)


def test_the_providers_own_tools_get_tokens_and_their_results_go_back_unchanged(
    claude, upstream, probe, stream
):
    page = {"type": "base64", "media_type": "application/pdf", "data": "JVBERi0xLjQK"}
    fetched = {
        "type": "web_fetch_result",
        "url": "https://a.example",
        "content": {"type": "document", "source": page},
    }
    hit = {
        "type": "web_search_result",
        "title": f"Call {PHONE}",
        "url": "https://a.example",
        "encrypted_content": "RW5j",
    }
    output = {"type": "bash_code_execution_result", "stdout": "{PERSON}\n", "stderr": "", "return_code": 0}
    content = [
        {
            "type": "server_tool_use",
            "id": "s1",
            "name": "web_search",
            "input": {"query": "{PERSON} " + PHONE},
        },
        {"type": "web_search_tool_result", "tool_use_id": "s1", "content": [hit]},
        {"type": "web_fetch_tool_result", "tool_use_id": "s2", "content": fetched},
        {"type": "bash_code_execution_tool_result", "tool_use_id": "s3", "content": output | {"content": []}},
        {
            "type": "mcp_tool_use",
            "id": "s4",
            "name": "find",
            "server_name": "crm",
            "input": {"q": "{PERSON}"},
        },
        {"type": "mcp_tool_result", "tool_use_id": "s4", "is_error": False, "content": [text(MAIL)]},
    ]
    upstream.override = answers(message(*content, stop_reason="pause_turn"))
    client = claude({"tools": {"policies": {"web_search": {"disclose": ["PERSON"]}}}})
    reply = ask(client, NAME, stream, tools=[SEARCH])
    assert NAME not in str([reply.content[0], reply.content[4]])
    assert reply.content[3].content.stdout == f"{NAME}\n"
    ask(client, [*user(NAME), reply.to_param()], stream, tools=[SEARCH])
    first, second = probe.model_requests
    assert second["messages"][1]["content"] == json.loads(fill(json.dumps(content), first))


def test_a_call_that_comes_whole_or_cut_off_is_disclosed_too(claude, upstream):
    call = {"type": "tool_use", "id": "t", "name": "send", "input": {"to": "{PERSON}"}}
    client = claude({"tools": {"policies": {"send": {"disclose": ["PERSON"]}}}})

    def whole_at_start(events):
        given = json.loads("".join(event["delta"]["partial_json"] for event in events[2:-3]))
        return [events[0], events[1] | {"content_block": call | {"input": given}}, *events[-3:]]

    upstream.override = answers(message(call), whole_at_start)
    assert ask(client, NAME, True, tools=[tool("send")]).content[0].input == {"to": NAME}
    upstream.override = answers(
        message(call | {"input": {"to": "{PERSON}", "text": "Hello"}}), lambda e: e[:-5] + e[-2:]
    )
    events = client.messages.create(
        model="m", max_tokens=9, messages=user(NAME), tools=[tool("send")], stream=True
    )
    [cut] = [event.delta.partial_json for event in events if event.type == "content_block_delta"]
    assert cut.startswith(f'{{"to": "{NAME}", ') and not cut.endswith("}")


def test_the_callback_takes_tool_use_blocks(claude, upstream, model, probe, stream):
    upstream.tools = {"look_up": lambda name: f"{name}: {MAIL}", "broken": lambda: Response(status_code=500)}
    policies = {
        name: {"disclose": ["PERSON"], "executor": {"url": upstream.tool_url(name)}}
        for name in upstream.tools
    }
    client, tools = claude({"tools": {"policies": policies}}), list(map(tool, upstream.tools))
    model.then([ToolCall("look_up", {"name": "{PERSON}"}), ToolCall("broken")], "It is {EMAIL_ADDRESS}.")
    reply = ask(client, NAME, stream, tools=tools)
    assert NAME not in reply.to_json()
    answer = client.post(
        "/v1/tool-calls/execute", body={"tool_calls": reply.to_dict()["content"]}, cast_to=object
    )
    results = [result["message"] for result in answer["results"]]
    assert [(r["type"], r["tool_use_id"], r.get("is_error")) for r in results] == [
        ("tool_result", reply.content[0].id, None),
        ("tool_result", reply.content[1].id, True),
    ]
    last = ask(client, [*user(NAME), reply.to_param(), *user(results)], stream, tools=tools)
    assert last.content[0].text == f"It is {MAIL}."
    probe.assert_tool_got("look_up", name=NAME)
    probe.assert_model_never_saw(NAME, MAIL)
    with pytest.raises(anthropic.NotFoundError) as raised:
        changed = reply.content[0].to_dict() | {"input": {"name": "x"}}
        client.post("/v1/tool-calls/execute", body={"tool_calls": [changed]}, cast_to=object)
    assert raised.value.body["type"] == "error" and code_of(raised) == "tool_call_not_found"


def test_a_result_is_inspected_as_a_tools_and_the_words_beside_it_as_the_users(claude, model):
    rule = {"name": "codename", "phrases": ["project heron"]}
    inspector = {"kind": "rules", "rules": [rule], "roles": ["tool"]}
    client = claude({"inspection": {"inspectors": {"house": inspector}, "input": ["house"]}})
    result = {"type": "tool_result", "tool_use_id": "t", "content": "fine"}
    model.then("Hi")
    assert ask(client, user([result, text("project heron")])).content[0].text == "Hi"
    with pytest.raises(anthropic.BadRequestError) as raised:
        ask(client, user([text("fine"), result | {"content": [text("project"), text("heron")]}]))
    assert code_of(raised) == "input_blocked"
