"""The note, and parts and spellings over the turns of a conversation."""

import re

import pytest

from coatcheck import NOTE
from coatcheck.testing import ToolCall
from tests.support.analyzers import MAIL, NAME
from tests.support.replies import tool, user

SYSTEM = {"role": "system", "content": "Be brief."}


@pytest.fixture
def say(model, probe):
    """Adds a turn to the messages. Returns what the model got."""

    def say(client, messages, text, reply="ok", **more):
        model.then(reply)
        messages += user(text)
        answer = client.chat.completions.create(model="m", messages=messages, **more).choices[0].message
        messages.append(answer.to_dict())
        return probe.model_requests[-1]["messages"]

    return say


def test_it_joins_the_system_prompt_of_a_request_with_a_token_or_a_tool(start, say):
    client = start()
    assert say(client, [], NAME)[0] == {"role": "system", "content": NOTE}
    assert say(client, [SYSTEM], "Hi", tools=[tool("f")]) == [
        SYSTEM | {"content": f"Be brief.\n\n{NOTE}"},
        *user("Hi"),
    ]
    assert say(client, [SYSTEM], "Hi", user=MAIL) == [SYSTEM, *user("Hi")]


def test_it_joins_the_instructions_of_a_response(start, model, probe):
    model.then("ok")
    start().responses.create(model="m", input=NAME, instructions="Be brief.")
    assert probe.model_requests[0]["instructions"] == f"Be brief.\n\n{NOTE}"


@pytest.mark.parametrize(("note", "expected"), [(False, []), ("Copy tokens.", ["Copy tokens."])])
def test_it_can_be_left_out_or_be_your_own(start, say, note, expected):
    sent = say(start({"privacy": {"note": note}}), [], NAME)
    assert [message["content"] for message in sent[:-1]] == expected


def test_imported_history_gets_it_and_keeps_it(start, say):
    client, messages = start(), [*user("Hi"), {"role": "assistant", "content": "Hello"}]
    first = say(client, messages, NAME)
    say(client, [], "Hi")
    assert first[0]["content"] == NOTE and say(client, messages, "Thanks")[: len(first)] == first


@pytest.mark.parametrize("names", ["tokens", "pronounceable"])
@pytest.mark.parametrize("opening", ["Hi", f"I am {NAME}", "Ms Okonkwo-Hale called"])
def test_each_turn_is_a_prefix_of_the_next(start, say, probe, default_engine, opening, names):
    client, messages = start({"privacy": {"names": names}}, engine=default_engine), []
    turns = [
        opening,
        f"{NAME} is {MAIL}",
        NAME.upper(),
        "Ask Ms Okonkwo-Hale",
        "And Chidi Okonkwo-Hale",
        "Okonkwo-Hale?",
    ]
    before = []
    for turn in turns:
        sent = say(client, messages, turn, lambda request: request["messages"][-1]["content"])
        assert sent[: len(before)] == before and messages[-1]["content"] == turn
        before = [*sent, {"role": "assistant", "content": sent[-1]["content"]}]
    probe.assert_model_never_saw("Okonkwo", "OKONKWO", "Marisol", "Chidi")


@pytest.mark.parametrize("edit", ["", " Bye."])
def test_a_restored_part_does_not_go_back_in_clear(start, say, probe, edit):
    client, messages = start(), []
    say(client, messages, f"{NAME}, born on 23 April 1985", "Hi {PERSON}_FIRST, of {DATE_OF_BIRTH}_YEAR.")
    assert messages[-1]["content"] == "Hi Marisol, of 1985."
    messages[-1]["content"] += edit
    replayed = say(client, messages, "Go on")[-2]["content"]
    assert re.match(r"Hi PERSON_\w{8}_FIRST, of DATE_OF_BIRTH_\w+\.", replayed)
    assert say(client, [], "What happened in 1985?") == user("What happened in 1985?")


def test_a_part_needs_the_permission_of_its_whole(start, say):
    client, messages = start({"tools": {"policies": {"f": {"disclose": ["EMAIL_ADDRESS"]}}}}), []
    call = ToolCall("f", {"a": "{PERSON}_FIRST", "b": "{EMAIL_ADDRESS}_DOMAIN", "last_name": "{PERSON}"})
    say(client, messages, f"{NAME}, {MAIL}", call, tools=[tool("f")])
    arguments = messages[-1]["tool_calls"][0]["function"]["arguments"]
    assert re.fullmatch(
        r'\{"a": ?"(PERSON_\w{8})_FIRST", ?"b": ?"fernpost.example", ?"last_name": ?"\1"\}', arguments
    )
