"""History that the provider keeps. The SDK's tool runner uses it unasked."""

import anthropic
import pytest

from coatcheck.testing import ToolCall, Turn
from tests.support.analyzers import MAIL, NAME
from tests.support.messages import answers, ask, code_of, message, text
from tests.support.replies import user


def going_on(reply):
    return {"type": "continue", "previous_message_id": reply.id}


def test_a_thread_keeps_its_values_and_its_system_prompt(claude, upstream, probe, stream):
    client = claude()
    upstream.override = answers(message(text("Hello {PERSON}")))
    first = ask(client, NAME, stream, thread={"type": "create"})
    token = probe.model_requests[0]["messages"][0]["content"]
    upstream.override = answers(message(text(f"You are {token}."), id="msg_2"))
    assert ask(client, f"Am I {NAME}?", stream, thread=going_on(first)).content[0].text == f"You are {NAME}."
    created, continued = probe.model_requests
    assert continued["messages"] == user(f"Am I {token}?")
    assert "system" in created and "system" not in continued


@pytest.mark.parametrize("messages", [user("And?"), []])
def test_a_thread_with_a_document_is_lost_as_the_provider_would_say_it(claude, model, probe, messages):
    model.then("Read.")
    client, source = claude(), {"type": "text", "media_type": "text/plain", "data": NAME}
    first = ask(client, user([{"type": "document", "source": source}]), thread={"type": "create"})
    with pytest.raises(anthropic.NotFoundError) as raised:
        ask(client, messages, thread=going_on(first))
    assert raised.value.body["error"]["details"] == {"error_code": "thread_not_found"}
    assert code_of(raised) == "conversation_expired" and len(probe.model_requests) == 1


def test_the_sdks_tool_runner_gets_originals_in_every_turn(claude, model, probe, stream):
    got = []

    @anthropic.beta_tool
    def look_up(value: str) -> str:
        """Finds a customer."""
        got.append(value)
        return MAIL

    calls = [ToolCall("look_up", {"value": value}) for value in ("{PERSON}", "{EMAIL_ADDRESS}", "{PERSON}")]
    model.then(*(Turn(calls=[call], reasoning="It is {PERSON}.") for call in calls), "Found {PERSON}.")
    client = claude({"tools": {"policies": {"look_up": {"disclose": ["PERSON", "EMAIL_ADDRESS"]}}}})
    runner = client.beta.messages.tool_runner(
        model="m", max_tokens=9, messages=user(NAME), tools=[look_up], stream=stream
    )
    assert runner.until_done().content[0].text == f"Found {NAME}."
    assert got == [NAME, MAIL, NAME]
    assert probe.model_requests[0]["thread"] == {"type": "create"} and len(probe.model_requests) == 4
    probe.assert_model_never_saw(NAME, MAIL)
