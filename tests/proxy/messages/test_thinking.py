"""What the model wrote goes back as it wrote it. Where that cannot be, the session goes on without its thinking."""

import json

import anthropic
import pytest

from coatcheck.testing import ToolCall, Turn, fill
from tests.support.analyzers import AWKWARD_NAME, MAIL, NAME, OTHER_NAME, PHONE
from tests.support.messages import answers, ask, message, text, tool
from tests.support.replies import user, whole

EDIT = {"tools": {"policies": {"edit": {"disclose": ["PERSON", "PHONE_NUMBER"]}}}}


def thoughts(request):
    turns = [turn["content"] for turn in request["messages"] if turn["role"] == "assistant"]
    return [block["thinking"] for blocks in turns for block in blocks if block["type"] == "thinking"]


def chat(client, history, words, stream, **options):
    history += user(words)
    reply = ask(client, history, stream, **options)
    history.append({"role": "assistant", "content": reply.to_dict()["content"]})
    return reply


def test_thinking_goes_back_byte_for_byte(claude, model, probe, stream):
    def think(request):
        token = fill("{PERSON}", request)
        escaped = token.replace("_", "\\_")
        think.words = f" {token}s, {token.lower()}, {escaped}; not {OTHER_NAME} or {PHONE}.\n"
        return Turn("Hello", reasoning=think.words)

    model.then(think, "Bye")
    client, history = claude(), []
    assert chat(client, history, NAME, stream).content[0].thinking.count(NAME) == 3
    chat(client, history, f"And {OTHER_NAME}?", stream)
    assert [thoughts(request) for request in probe.model_requests] == [[], [think.words]]


@pytest.mark.parametrize(
    "change", [{"token_scope": "request"}, None], ids=["tokens change", "system changes"]
)
def test_a_changed_history_costs_its_thinking_and_nothing_else(claude, model, probe, stream, change):
    model.then(Turn("Hi {PERSON}", reasoning="It is {PERSON}."), Turn("Still {PERSON}", reasoning="Again."))
    client, history = claude({"privacy": change or {}}), []
    chat(client, history, NAME, stream, system="Be kind.")
    reply = chat(client, history, "Who?", stream, system="Be kind." if change else "Be brief.")
    assert reply.content[1].text == f"Still {NAME}"
    assert [len(thoughts(request)) for request in probe.model_requests] == [0, 1, 0]
    probe.assert_model_never_saw(NAME)


def test_later_thinking_is_kept_and_nothing_is_refused_twice(claude, model, probe, stream):
    model.then(*(Turn(f"Answer {n}", reasoning=f"Thought {n}") for n in range(4)))
    client, history = claude(), []
    for system in ("Be kind.", "Be brief.", "Be brief.", "Be brief."):
        chat(client, history, NAME, stream, system=system)
    sent = [thoughts(request) for request in probe.model_requests]
    assert sent == [[], ["Thought 0"], [], ["Thought 1"], ["Thought 1", "Thought 2"]]


def test_a_session_outlasts_redacted_thinking_and_a_lost_memory(claude, model, probe, stream):
    model.then(
        Turn(reasoning=f"Her number is {PHONE}."), Turn("Two", reasoning=f"Ask {OTHER_NAME}."), "Three"
    )
    history = []
    redacting = claude({"output": {"action": "redact"}})
    chat(redacting, history, "Hello", stream)
    chat(redacting, history, "Go on", stream)
    assert chat(claude(), history, "Go on", stream).content[0].text == "Three"
    assert all(turn["content"] for turn in probe.model_requests[-1]["messages"])


@pytest.mark.parametrize("words", ["prompt is too long", "Invalid `signature` in `thinking` block"])
def test_a_refusal_that_remains_reaches_the_client_unchanged(claude, upstream, probe, words):
    error = {"type": "error", "error": {"type": "invalid_request_error", "message": words}}
    upstream.override = whole(error, 400)
    thought = {"role": "assistant", "content": [{"type": "redacted_thinking", "data": "RW5j"}, text("Hi")]}
    with pytest.raises(anthropic.BadRequestError) as raised:
        ask(claude(), [*user("Hello"), thought, *user("Again")])
    assert raised.value.body == error
    assert len(probe.model_requests) == (2 if "signature" in words else 1)


def test_a_refused_summary_goes_on_as_text(claude, upstream, probe):
    error = {"type": "error", "error": {"details": {"error_code": "compaction_content_mismatch"}}}

    async def answer(request):
        refuse = '"compaction"' in json.dumps(request)
        return await (whole(error, 400) if refuse else answers(message(text("Hi {PERSON}"))))(request)

    upstream.override = answer
    summary = {"type": "compaction", "content": f"The user is {NAME}.", "signature": "U2ln"}
    assert (
        ask(claude(), [{"role": "assistant", "content": [summary]}, *user("Who?")]).content[0].text
        == f"Hi {NAME}"
    )
    assert [turn["role"] for turn in probe.model_requests[-1]["messages"]] == ["user", "user"]


@pytest.mark.parametrize(
    "replay",
    [
        lambda given: given | {"replace_all": False},
        lambda given: {"mode": "content", "limit": 250} | dict(reversed(given.items())),
        lambda given: given | {"edits": [edit | {"all": False} for edit in given["edits"]]},
    ],
)
def test_input_that_a_client_completed_goes_back_as_the_model_wrote_it(claude, model, probe, stream, replay):
    def write(request):
        token = fill("{PERSON}", request)
        edits = [{"old": f"é\n{token.lower()}s", token: 4}]
        write.input = {"new": f'"{OTHER_NAME}" and {token}', "phone": PHONE, "edits": edits}
        return ToolCall("edit", write.input)

    model.then(write, "Done", "Bye")
    client, history = claude(EDIT), []
    call = chat(client, history, AWKWARD_NAME, stream, tools=[tool("edit")]).content[0]
    assert call.input["new"].endswith(AWKWARD_NAME)
    history[-1]["content"][0]["input"] = replay(call.input)
    chat(client, history, [{"type": "tool_result", "tool_use_id": call.id}], stream, tools=[tool("edit")])
    chat(client, history, f"Thanks, {OTHER_NAME}", stream, tools=[tool("edit")])
    for request in probe.model_requests[1:]:
        assert request["messages"][1]["content"][0]["input"] == replay(write.input)


def test_what_a_client_adds_to_an_input_is_protected(claude, model, probe):
    model.then(ToolCall("edit", {"new": "{PERSON}", "old": "x"}), "Done")
    client, history = claude(EDIT), []
    call = chat(client, history, NAME, False, tools=[tool("edit")]).content[0]
    history[-1]["content"][0]["input"] |= {"by": MAIL, "old": OTHER_NAME, PHONE: True}
    chat(client, history, [{"type": "tool_result", "tool_use_id": call.id}], False, tools=[tool("edit")])
    probe.assert_model_never_saw(NAME, MAIL, OTHER_NAME, PHONE)


def test_moving_cache_markers_and_a_block_turned_string_change_no_token(claude, model, probe):
    model.then(Turn("Hi", reasoning="It is {PERSON}."), "Bye")
    client, marker = claude(), {"cache_control": {"type": "ephemeral"}}
    tools = [tool("mail") | {"description": f"Writes to {MAIL}"}]
    reply = ask(client, user([text(NAME, **marker)]), tools=[tools[0] | marker])
    ask(client, [*user(NAME), reply.to_param(), *user([text("Bye", **marker)])], tools=tools)
    first, second = probe.model_requests
    assert first["tools"] == [second["tools"][0] | marker] and len(thoughts(second)) == 1
    probe.assert_model_never_saw(NAME, MAIL)
