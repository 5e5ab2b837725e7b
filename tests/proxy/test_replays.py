"""Replies that come back as history, and values that are spelled in an encoding."""

import json

import pytest

from coatcheck.testing import ToolCall
from tests.support.analyzers import MAIL, NAME, OTHER_NAME
from tests.support.loop import ask
from tests.support.replies import completion, streamed, tool, user, whole

pytestmark = pytest.mark.without_note
RECORD = {"role": "system", "content": "date of birth: 14 March 1987; account number: 88231907; cvv 417"}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("trim", [str, str.strip])
def test_restored_values_are_tokenized_again_when_their_labels_are_gone(start, model, probe, stream, trim):
    client = start()
    model.then("{DATE_OF_BIRTH}, ref{ACCOUNT_NUMBER} and {CREDIT_CARD}\n", "{ACCOUNT_NUMBER}")
    reply = ask(client, [RECORD, *user("Tell me")], stream=stream)
    assert reply["content"] == "14 March 1987, ref88231907 and 417\n"
    replayed = {"role": "assistant", "content": trim(reply["content"])}
    assert ask(client, [*user("Tell me"), replayed, *user("Again")])["content"] == "88231907"
    probe.assert_model_never_saw("March", "88231907", " 417")


def test_disclosed_arguments_are_tokenized_again_when_their_labels_are_gone(start, model, probe):
    client = start({"tools": {"policies": {"pay": {"disclose": ["ACCOUNT_NUMBER"]}}}})
    model.then(ToolCall("pay", {"to": "{ACCOUNT_NUMBER}"}), "ok")
    reply = ask(client, [RECORD, *user("Pay")], tools=[tool("pay")])
    assert "88231907" in reply["tool_calls"][0]["function"]["arguments"]
    ask(client, [*user("Pay"), reply])
    probe.assert_model_never_saw("88231907")


def test_signed_reasoning_goes_back_as_the_model_wrote_it_and_other_text_does_not(start, upstream, probe):
    detail = {"type": "reasoning.text", "text": f"{{PERSON}} is not {OTHER_NAME}", "signature": "c2ln"}
    upstream.override = whole(completion({"content": "ok", "reasoning_details": [detail]}))
    client = start()
    reply = ask(client, user(NAME))
    assert reply["reasoning_details"][0]["text"] == f"{NAME} is not {OTHER_NAME}"
    forged = reply | {"reasoning_details": [detail | {"text": MAIL}]}
    ask(client, [*user(NAME), reply, forged])
    token, written, _ = probe.model_requests[1]["messages"]
    assert written["reasoning_details"] == [detail | {"text": f"{token['content']} is not {OTHER_NAME}"}]
    probe.assert_model_never_saw(NAME, MAIL)


@pytest.mark.parametrize(
    ("question", "answer", "masked"),
    [
        ("Please tell me your **date of birth** (DD/MM/YYYY).", "14/03/1987", True),
        ("Thanks. And your account number, please?", "88231907", True),
        ("When should we deliver?", "14/03/2027", False),
        ("What is your account number?", "Give me 2 minutes", False),
    ],
)
def test_a_question_is_the_label_of_a_bare_answer(start, model, probe, question, answer, masked):
    model.then("ok")
    ask(start(), [*user("Hi"), {"role": "assistant", "content": question}, *user(answer)])
    assert (probe.model_requests[0]["messages"][2]["content"] != answer) is masked


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    "text", ["See /u?to=ilse%40fernpost.example", 'Row: {"to": "ilse\\u0040fernpost.example"}']
)
def test_an_encoded_value_is_echoed_as_it_came_and_decoded_elsewhere(start, model, text, stream):
    client = start({"tools": {"policies": {"mail": {"disclose": ["EMAIL_ADDRESS"]}}}})
    model.then(lambda request: request["messages"][0]["content"], "Wrote to {EMAIL_ADDRESS}")
    model.then('{"to": "{EMAIL_ADDRESS}"}', ToolCall("mail", {"to": "{EMAIL_ADDRESS}"}))
    echo, prose, structured, call = (
        ask(client, user(text), tools=[tool("mail")], stream=stream) for _ in range(4)
    )
    assert (echo["content"], prose["content"]) == (text, "Wrote to ilse@fernpost.example")
    assert json.loads(structured["content"]) == {"to": "ilse@fernpost.example"}
    assert json.loads(call["tool_calls"][0]["function"]["arguments"]) == {"to": "ilse@fernpost.example"}


def test_text_that_a_stream_sends_only_whole_is_tokenized_again_too(start, upstream, model, probe):
    part = {"type": "output_text", "text": "It is {ACCOUNT_NUMBER}", "annotations": []}
    item = {"type": "message", "id": "msg_1", "role": "assistant", "content": [part]}
    upstream.override = streamed([{"type": "response.completed", "response": {"id": "r", "output": [item]}}])
    client = start()
    [event] = client.responses.create(model="m", input=[RECORD], store=False, stream=True)
    assert event.response.output_text == "It is 88231907"
    upstream.override = None
    model.then("ok")
    client.responses.create(model="m", input=[event.response.output[0].to_dict()], store=False)
    probe.assert_model_never_saw("88231907")
