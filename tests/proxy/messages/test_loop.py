"""The Messages API through Anthropic's SDK."""

import asyncio
import json

import anthropic
import pytest

from coatcheck.testing import ToolCall, Turn, fill
from tests.support.analyzers import AWKWARD_NAME, CARD, MAIL, NAME, OTHER_NAME, PHONE
from tests.support.messages import answers, ask, code_of, message, text, tool
from tests.support.replies import whole
from tests.test_docs import ROOT, blocks

THINKING = {"type": "adaptive"}
POLICIES = {"look_up": {"disclose": ["PERSON"]}, "send": {"disclose": ["EMAIL_ADDRESS"]}}
BLOCKING = {"output": {"action": "block"}}


def test_a_loop_of_two_tools_with_thinking(claude, model, probe, stream):
    model.then(
        Turn("One moment.", [ToolCall("look_up", {"name": "{PERSON}"})], "I need {PERSON}s address."),
        Turn(
            "", [ToolCall("send", {"to": "{EMAIL_ADDRESS}", "text": "Hi {PERSON}"})], "It is {EMAIL_ADDRESS}."
        ),
        Turn("I wrote to {PERSON} at {EMAIL_ADDRESS}.", reasoning="Done."),
    )
    client = claude({"tools": {"policies": POLICIES}})
    tools = {"look_up": lambda name: f"{name}: {MAIL}", "send": lambda to, text: "sent"}
    history, replies = [{"role": "user", "content": f"Write to {NAME}."}], []
    while not replies or replies[-1].stop_reason == "tool_use":
        replies.append(ask(client, history, stream, tools=list(map(tool, tools)), thinking=THINKING))
        results = [
            {
                "type": "tool_result",
                "tool_use_id": c.id,
                "content": probe.tool(c.name, tools[c.name])(**c.input),
            }
            for c in replies[-1].content
            if c.type == "tool_use"
        ]
        history += [replies[-1].to_param(), {"role": "user", "content": results}]

    assert replies[0].content[0].thinking == f"I need {NAME}s address."
    assert replies[-1].content[-1].text == f"I wrote to {NAME} at {MAIL}."
    probe.assert_model_never_saw("Marisol", MAIL)
    probe.assert_tool_got("look_up", name=NAME)
    probe.assert_tool_got("send", to=MAIL)
    probe.assert_tool_never_saw("send", "Marisol")
    first, second, last = probe.model_requests
    assert last["messages"][:3] == second["messages"] and second["messages"][:1] == first["messages"]
    assert [turn["content"][0]["type"] for turn in last["messages"][1::2]] == ["thinking", "thinking"]
    probe.assert_no_open_sessions()


def test_values_are_escaped_in_structured_output_and_in_arguments(claude, model, stream):
    model.then(Turn('{"who": "{PERSON}"}', [ToolCall("look_up", {"name": "{PERSON}", "n": 7})]))
    reply = ask(claude({"tools": {"policies": POLICIES}}), AWKWARD_NAME, stream, tools=[tool("look_up")])
    assert json.loads(reply.content[0].text) == {"who": AWKWARD_NAME}
    assert reply.content[1].input == {"name": AWKWARD_NAME, "n": 7}


def test_a_blocked_reply_raises_and_shows_nothing(claude, model, stream):
    model.then(f"Her card is {CARD}.")
    with pytest.raises(anthropic.BadRequestError) as raised:
        ask(claude(BLOCKING), "Hello", stream)
    assert code_of(raised) == "output_blocked"
    assert raised.value.body["type"] == "error" and "4012" not in raised.value.response.text


def test_a_blocked_reply_raises_after_pings_too(claude, upstream):
    async def slow(request):
        response = await answers(message(text(f"Her card is {CARD}.")))(request)
        chunks = response.body_iterator

        async def paused():
            yield await anext(chunks)
            await asyncio.sleep(0.3)
            async for chunk in chunks:
                yield chunk

        response.body_iterator = paused()
        return response

    upstream.override = slow
    with pytest.raises(anthropic.APIStatusError) as raised:
        ask(claude(BLOCKING | {"limits": {"keep_alive": 0.05}}), "Hello", True)
    assert (raised.value.status_code, code_of(raised)) == (200, "output_blocked")


def test_a_stream_that_is_cut_anywhere_raises_and_gives_no_call(claude, upstream):
    call = {"type": "tool_use", "id": "toolu_1", "name": "look_up", "input": {"name": "{PERSON}"}}
    reply, client = message(text("For {PERSON}"), call), claude({"tools": {"policies": POLICIES}})
    request = {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": NAME}]}
    for missing in range(1, 16):
        upstream.override = answers(reply, lambda events, missing=missing: events[:-missing])
        seen = []
        with pytest.raises(anthropic.APIStatusError) as raised:
            seen += client.messages.create(**request, tools=[tool("look_up")], stream=True)
        assert code_of(raised) == "upstream_incomplete"
        assert "look_up" not in str(seen) and "PERS" not in str(seen)


@pytest.mark.parametrize(
    "error", [{"type": "error", "error": {"type": "overloaded_error"}}, {"error": "full"}]
)
def test_the_providers_error_in_a_stream_raises(claude, upstream, error):
    upstream.override = answers(message(text("Hello there")), lambda events: [*events[:3], error])
    with pytest.raises(anthropic.APIStatusError) as raised:
        ask(claude(), "Hello", True)
    assert raised.value.body["error"]["type"] == ("overloaded_error" if "type" in error else "api_error")


def test_the_providers_refusal_passes_with_its_headers(claude, upstream, stream):
    error = {
        "type": "error",
        "error": {"type": "rate_limit_error", "message": "Slow down"},
        "request_id": "r",
    }
    headers = {"retry-after": "7", "request-id": "req_1", "anthropic-ratelimit-tokens-limit": "9"}
    upstream.override = whole(error, 429, headers | {"set-cookie": "a=b"})
    with pytest.raises(anthropic.RateLimitError) as raised:
        ask(claude(), "Hello", stream)
    got = raised.value.response.headers
    assert raised.value.body == error and headers.items() <= got.items() and "set-cookie" not in got


@pytest.mark.parametrize(
    "event",
    [
        {"index": 0},
        {"type": "content_block_delta", "index": 5, "delta": {"type": "text_delta", "text": "x"}},
        {"type": "content_block_delta", "index": [], "delta": {}},
        {"type": "content_block_delta", "index": 0, "delta": "x"},
        {
            "type": "content_block_delta",
            "index": 0,
            "delta": {"type": "input_json_delta", "partial_json": "{"},
        },
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_start", "index": 1, "content_block": {"type": "tool_use", "input": {}}},
        {"type": "content_block_start", "index": 1, "content_block": {"type": {}}},
        {"type": "message_start", "message": {"content": "x"}},
    ],
)
def test_a_malformed_event_is_the_upstreams_fault(claude, upstream, event):
    upstream.override = answers(message(text("Hello")), lambda events: [*events[:2], event, *events[2:]])
    with pytest.raises(anthropic.APIStatusError) as raised:
        ask(claude(), "Hello", True)
    assert code_of(raised) == "upstream_invalid_response"


def test_redaction_reaches_thinking_text_and_arguments(claude, model, stream):
    model.then(Turn(f"Call {PHONE}.", [ToolCall("send", {"text": PHONE})], f"It was {PHONE}."))
    reply = ask(claude({"output": {"action": "redact"}}), "Hello", stream, tools=[tool("send")])
    assert len(reply.content) == 3 and "900417" not in reply.to_json()


def test_a_stop_sequence_is_protected_and_echoed(claude, upstream, probe, stream):
    upstream.override = answers(message(text("Hi"), stop_reason="stop_sequence", stop_sequence="{PERSON}:"))
    assert ask(claude(), "Hello", stream, stop_sequences=[f"{NAME}:"]).stop_sequence == f"{NAME}:"
    probe.assert_model_never_saw(NAME)


def test_counting_sends_the_tokens_of_the_real_call(claude, model, probe):
    model.then("Hello")
    client, request = (
        claude(),
        {"system": f"Serve {OTHER_NAME}.", "messages": [{"role": "user", "content": MAIL}]},
    )
    assert client.messages.count_tokens(model="m", **request).input_tokens > 0
    client.messages.create(model="m", max_tokens=9, **request)
    counted, sent = probe.model_requests
    assert counted | {"max_tokens": 9} == sent
    probe.assert_model_never_saw(MAIL, OTHER_NAME)


def test_a_phrase_cannot_hide_between_two_blocks(claude, upstream, stream):
    rules = {"kind": "rules", "rules": [{"name": "codename", "phrases": ["project heron"]}]}
    upstream.override = answers(message(text("It is project"), text("heron.")))
    with pytest.raises(anthropic.BadRequestError) as raised:
        ask(claude({"inspection": {"inspectors": {"house": rules}, "output": ["house"]}}), "Hello", stream)
    assert code_of(raised) == "output_blocked"


def test_schemas_admit_tokens_and_values_come_back_in_their_form(claude, model, probe, stream):
    phone = {"phone": {"type": "string", "pattern": r"^\+[0-9]{7,15}$"}}
    model.then(Turn('{"phone": "{PHONE_NUMBER}"}', [ToolCall("call", {"phone": "{PHONE_NUMBER}"})]))
    client, offered = (
        claude({"tools": {"policies": {"call": {"disclose": ["PHONE_NUMBER"]}}}}),
        tool("call", **phone),
    )
    config = {"format": {"type": "json_schema", "schema": offered["input_schema"]}}
    reply = ask(client, f"Call {PHONE}", stream, tools=[offered], output_config=config)
    assert json.loads(reply.content[0].text) == reply.content[1].input == {"phone": "+447700900417"}
    [sent] = probe.model_requests
    assert (
        sent["tools"][0]["input_schema"]
        == sent["output_config"]["format"]["schema"]
        != offered["input_schema"]
    )


@pytest.mark.parametrize(
    "system", [None, "Be kind.", [text("Be kind.", cache_control={"type": "ephemeral"})]]
)
def test_the_note_comes_after_the_system_prompt(claude, model, probe, system):
    model.then("Hi")
    ask(claude({"privacy": {"note": "Tokens stand for values."}}), NAME, system=system or anthropic.omit)
    sent = probe.model_requests[0]["system"]
    if isinstance(system, list):
        assert sent == [*system, text("Tokens stand for values.")]
    else:
        assert sent == f"{system or ''}\n\nTokens stand for values.".strip()


def test_a_signed_summary_and_a_servers_listing_go_back_as_they_came(claude, upstream, probe):
    listing = {
        "type": "mcp_tool_listing",
        "mcp_server_name": "crm",
        "tools": [tool("a") | {"description": MAIL}],
    }
    summary = {"type": "compaction", "content": f"{{PERSON}} asked about {OTHER_NAME}.", "signature": "U2ln"}

    def by_delta(events):
        delta = {"type": "compaction_delta", "content": events[1]["content_block"]["content"]}
        events[1]["content_block"]["content"] = None
        return [*events[:2], {"type": "content_block_delta", "index": 0, "delta": delta}, *events[2:]]

    upstream.override = answers(message(summary, listing), by_delta)
    client = claude()
    reply = ask(client, NAME, True)
    assert reply.content[0].content == f"{NAME} asked about {OTHER_NAME}."
    ask(client, [reply.to_param(), {"role": "user", "content": "Go on"}])
    first, second = probe.model_requests
    sent_summary, sent_listing = second["messages"][0]["content"]
    assert sent_summary["content"] == fill(summary["content"], first) and sent_listing == listing


def test_the_manuals_example_makes_a_round_trip(claude, model, probe, monkeypatch, capsys):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-test")
    model.then("Welcome, {PERSON}!")
    [example] = blocks(ROOT / "docs" / "anthropic.md", "python")
    assert "http://127.0.0.1:8787" in example
    exec(example.replace("http://127.0.0.1:8787", claude().proxy.address), {})
    assert capsys.readouterr().out == f"Welcome, {NAME}!\n"
    probe.assert_model_never_saw(NAME)
