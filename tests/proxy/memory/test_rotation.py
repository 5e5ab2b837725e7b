import json

import openai
import pytest

from coatcheck.testing import ToolCall, fill
from tests.support.analyzers import KEY, NAME, fixed_names_engine
from tests.support.replies import tool, user

NEW_KEY = "the key that follows the one for tests"
ACCOUNT = "88231907"


@pytest.fixture
def under(start, shared):
    """Starts a proxy on the shared state with these keys, the present one first."""

    def under(key, *previous, **more):
        config = shared | more | {"privacy": {"key": key, "previous_keys": list(previous)}}
        return start(config, engine=fixed_names_engine(key=key))

    return under


@pytest.mark.parametrize("more", [{}, {"callers": {"api_keys": [{"name": "app", "key": "sk-test"}]}}])
def test_what_was_protected_under_an_earlier_key_stays_protected_and_is_carried_over(under, model, more):
    def gets_through(client, text):
        model.then("ok")
        client.chat.completions.create(model="m", messages=user(text))
        return ACCOUNT in json.dumps(model.probe.model_requests[-1])

    assert not gets_through(under(KEY, **more), f"My account number is {ACCOUNT}")
    assert gets_through(under(NEW_KEY, **more), f"One: {ACCOUNT}")
    assert not gets_through(under(NEW_KEY, KEY, **more), f"Two: {ACCOUNT}")
    assert not gets_through(under(NEW_KEY, **more), f"Three: {ACCOUNT}")


def test_what_the_model_wrote_goes_back_as_it_wrote_it(under, model):
    model.then(f"Ask {NAME}", "ok")
    said = under(KEY).chat.completions.create(model="m", messages=user("Who?")).choices[0].message.to_dict()
    under(NEW_KEY, KEY).chat.completions.create(model="m", messages=[*user("Who?"), said, *user("Thanks")])
    assert model.probe.model_requests[1]["messages"][-2]["content"] == f"Ask {NAME}"


@pytest.mark.parametrize("shared", ["redis"], indirect=True)
def test_stored_history_opens_and_no_tool_runs_twice(under, upstream, model):
    upstream.tools["pay"] = lambda: "paid"
    tools = {"policies": {"pay": {"executor": {"url": upstream.tool_url("pay")}}}}
    old, new = under(KEY, tools=tools), under(NEW_KEY, KEY, tools=tools)
    model.then(ToolCall("pay"), "{PERSON}")
    reply = old.chat.completions.create(model="m", messages=user("Pay"), tools=[tool("pay")])
    body = {"tool_calls": reply.choices[0].message.to_dict()["tool_calls"]}
    for client in (old, new):
        assert "paid" in str(client.post("/tool-calls/execute", body=body, cast_to=object))
    assert len(model.probe.calls_of("pay")) == 1

    previous = old.responses.create(model="m", input=f"I am {NAME}").id
    model.then(fill("{PERSON}", model.probe.model_requests[-1]))
    with pytest.raises(openai.BadRequestError):
        under(NEW_KEY).responses.create(model="m", input="Who?", previous_response_id=previous)
    assert new.responses.create(model="m", input="Who?", previous_response_id=previous).output_text == NAME
