"""Ids, fields with a limit, texts for an index, and the action for each type."""

import json
import re

import openai
import pytest

from coatcheck.testing import ToolCall
from tests.support.analyzers import CARD, KEY, MAIL, NAME, OTHER_NAME, fixed_names_engine
from tests.support.loop import ask
from tests.support.replies import code_is, tool, user

IDS = ("user", "safety_identifier", "prompt_cache_key")


def test_ids_keep_their_token_in_every_conversation_of_a_caller(start, model, probe):
    client = start()
    for caller, text in ((client, f"I am {MAIL}"), (client, NAME), (client.with_options(api_key="b"), NAME)):
        model.then("ok")
        caller.chat.completions.create(model="m", messages=user(text), **dict.fromkeys(IDS, MAIL))
    first, second, foreign = ({request[field] for field in IDS} for request in probe.model_requests)
    assert len(first) == 1 and first == second != foreign
    assert first.pop() not in json.dumps(probe.model_requests[0]["messages"])


def test_no_field_outgrows_its_limit(start, model, probe):
    model.then("ok")
    long_id, notes = "a@b.example c@d.example e@f.example", " ".join(f"u{n}@b.example" for n in range(30))
    metadata = {"notes": f'"{notes}"', "short": f"for {MAIL}"}
    start().chat.completions.create(model="m", messages=user("Hi"), user=long_id, metadata=metadata)
    [sent] = probe.model_requests
    assert len(sent["user"]) <= 64 and len(sent["metadata"]["notes"]) <= 512
    assert sent["metadata"]["short"].startswith("for EMAIL_ADDRESS_")
    probe.assert_model_never_saw(".example")


PEOPLE = [
    *("Marisol Okonkwo", "Tobias Quennell", "Priya Raghunathan", "Henrik Lindqvist", "Amara Delacroix"),
    *("Dmitri Volkonsky", "Fatima Haddad", "Callum Whitfield", "Noémi Varga", "Kwame Baker"),
]


@pytest.mark.parametrize(
    "query",
    ["{last}", "{lower}", "{upper}", "{last}, {first}", "{last_lower}", "invoices of {last}"],
)
def test_a_search_finds_a_name_by_any_of_its_words(start, probe, default_engine, query):
    client = start({"privacy": {"key": KEY}}, engine=default_engine)

    def words(texts):
        client.embeddings.create(model="m", input=texts)
        return [set(re.findall(r"\w+", text.lower())) for text in probe.model_requests[-1]["input"]]

    index = words([f"The contract was signed by {name} last week." for name in PEOPLE])
    for number, name in enumerate(PEOPLE):
        first, last = name.split()
        spellings = {"lower": name.lower(), "upper": name.upper(), "last_lower": last.lower()}
        [asked] = words([query.format(first=first, last=last, **spellings)])
        assert [at for at, document in enumerate(index) if document & asked] == [number], name
    assert not any(
        word in json.dumps(probe.model_requests).lower() for word in ("okonkwo", "haddad", "varga")
    )


def test_a_name_in_an_index_keeps_the_token_that_is_derived_from_it_alone(start, probe):
    callers = {"api_keys": [{"name": "indexer", "key": "sk-test"}]}
    client = start({"privacy": {"key": KEY, "names": "pronounceable"}, "callers": callers})
    client.embeddings.create(model="m", input=[OTHER_NAME, f"{NAME} or {NAME.upper()}"])
    with fixed_names_engine().session("caller", caller="key:indexer") as session:
        for token in session.tokenize([NAME, NAME.upper()]):
            assert token in probe.model_requests[0]["input"][1].split()


ACTIONS = {"privacy": {"actions": {"CREDIT_CARD": "block", "EMAIL_ADDRESS": "redact"}}}


def test_a_redacted_value_is_gone_for_good(start, model, probe):
    model.then(lambda request: request["messages"][-1]["content"])
    reply = start(ACTIONS).chat.completions.create(model="m", messages=user(f"{NAME}: {MAIL}"), user=MAIL)
    assert reply.choices[0].message.content == f"{NAME}: [EMAIL_ADDRESS]"
    probe.assert_model_never_saw(MAIL, "EMAIL_ADDRESS_")


@pytest.mark.parametrize(
    "more",
    [{"messages": user(CARD)}, {"messages": user("Hi"), "metadata": {"card": CARD}}],
    ids=["text", "field"],
)
def test_a_blocked_type_stops_the_request(start, probe, more):
    with pytest.raises(
        openai.BadRequestError, match="CREDIT_CARD", check=code_is("input_blocked")
    ) as refused:
        start(ACTIONS).chat.completions.create(model="m", **more)
    assert CARD not in str(refused.value)
    probe.assert_model_not_called()


def executed(client, upstream, model, **more):
    upstream.tools["crm"] = lambda name: {"contact": MAIL}
    model.then(lambda request: ToolCall("crm", {"name": request["messages"][-1]["content"]}))
    call = ask(client, user(NAME), tools=[tool("crm")], **more)["tool_calls"][0]
    done = client.post("/tool-calls/execute", body={"tool_calls": [call]}, cast_to=object)
    return json.loads(done["results"][0]["message"]["content"])


def with_crm(upstream, **sections):
    policy = {"disclose": ["PERSON"], "executor": {"url": upstream.tool_url("crm")}}
    return {"tools": {"policies": {"crm": policy}}, **sections}


def test_a_type_is_redacted_in_a_tools_result_too(start, upstream, model):
    assert executed(start(with_crm(upstream, **ACTIONS)), upstream, model) == {"contact": "[EMAIL_ADDRESS]"}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("actions", "output"), [({"PERSON": "block"}, "allow"), ({}, "redact")])
def test_monitoring_does_not_break_the_callback(start, upstream, model, probe, actions, output, stream):
    config = with_crm(upstream, privacy={"mode": "monitor", "actions": actions}, output={"action": output})
    assert executed(start(config), upstream, model, stream=stream) == {"contact": MAIL}
    probe.assert_tool_got("crm", name=NAME)
