"""Disclosure by argument, and tools that fail rather than get a token."""

import json
import re

import openai
import pytest
import yaml

from coatcheck import ConfigurationError, ToolDeniedError, ToolGate, ToolPolicy
from coatcheck.testing import ToolCall
from coatcheck_proxy.settings.load import validated
from tests.support.analyzers import MAIL, NAME, fixed_names_engine
from tests.support.loop import callback
from tests.support.replies import code_is, tool, user

BOTH = "{PERSON} <{EMAIL_ADDRESS}>"
WRITTEN = {
    "to": [BOTH],
    "top": BOTH,
    "body": f'{{"to": "{BOTH}"}}',
    "copies": [{"to": BOTH, "note": BOTH}, {"{EMAIL_ADDRESS}": {"to": BOTH}}],
}
GIVEN = {
    "to": [f"? <{MAIL}>"],
    "top": "? <?>",
    "body": f'{{"to": "{NAME} <?>"}}',
    "copies": [{"to": f"{NAME} <{MAIL}>", "note": f"{NAME} <?>"}, {"?": {"to": f"{NAME} <?>"}}],
}
DISCLOSE = {"to": ["EMAIL_ADDRESS"], "body": ["PERSON"], "copies": ["PERSON"], "copies.to": ["EMAIL_ADDRESS"]}


def masked(arguments):
    return json.loads(re.sub(r"(?:PERSON|EMAIL_ADDRESS)_[a-z0-9]{8}", "?", arguments))


def call_of(client, stream=False):
    options = {"model": "m", "messages": user(f"Write to {NAME} at {MAIL}."), "tools": [tool("mail")]}
    if not stream:
        return client.chat.completions.create(**options).choices[0].message.tool_calls[0].to_dict()
    with client.chat.completions.stream(**options) as events:
        return events.get_final_completion().choices[0].message.tool_calls[0].to_dict()


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("restore", ["inline", "callback"])
def test_each_argument_gets_its_own_types(start, model, restore, stream):
    client = start({"tools": {"policies": {"mail": {"disclose": DISCLOSE, "restore": restore}}}})
    model.then(ToolCall("mail", WRITTEN))
    call = call_of(client, stream)
    arguments = call["function"]["arguments"]
    if restore == "callback":
        assert MAIL not in arguments
        arguments = callback(client, [call])["results"][0]["arguments"]
    assert masked(arguments) == GIVEN


def test_the_library_does_the_same():
    gate = ToolGate(
        {"mail": ToolPolicy(disclose=DISCLOSE), "nested": ToolPolicy(disclose={"a": {"b": ["PERSON"]}})}
    )
    with fixed_names_engine().session() as session:
        written = json.dumps(WRITTEN).replace("{PERSON}", NAME).replace("{EMAIL_ADDRESS}", MAIL)
        arguments, originals = session.tokenize_json(written), session.originals()
        assert masked(gate.disclose("mail", arguments, originals)) == GIVEN
        # Code that asks for the whole tool's permit gets nothing that some argument may not hold.
        assert session.originals(gate.permit("mail")) == {}
        for broken in (arguments[:-1], f"to: {arguments}", f"{arguments}\n{arguments}"):
            assert gate.disclose("mail", broken, originals) == broken
        nested = session.tokenize_json(json.dumps({"a": {"b": NAME, "c": NAME}, "b": NAME}))
        assert masked(gate.disclose("nested", nested, originals)) == {"a": {"b": NAME, "c": "?"}, "b": "?"}
        with pytest.raises(ToolDeniedError, check=code_is("tool_needs_original")):
            ToolGate({"mail": ToolPolicy(withheld="refuse")}).disclose("mail", arguments, originals)


@pytest.mark.parametrize("restore", ["inline", "callback"])
@pytest.mark.parametrize("disclose", [[], ["PERSON"], {"to": ["PERSON"]}, {"on": {"cc": ["PERSON"]}}])
def test_a_refusal_has_the_yaml_that_allows_the_call(start, model, disclose, restore):
    written = {"to": BOTH, "on": {"cc": BOTH}}
    policy = {"disclose": disclose, "withheld": "refuse", "restore": restore}
    model.then(ToolCall("mail", written), ToolCall("mail", written))
    with pytest.raises(openai.PermissionDeniedError, check=code_is("tool_needs_original")) as refusal:
        call_of(start({"tools": {"policies": {"mail": policy}}}))
    message = refusal.value.body["message"]
    assert NAME not in message and MAIL not in message
    call = call_of(start(yaml.safe_load(message.partition("configure:")[2])))
    assert json.loads(call["function"]["arguments"]) == {
        "to": f"{NAME} <{MAIL}>",
        "on": {"cc": f"{NAME} <{MAIL}>"},
    }


@pytest.mark.parametrize(
    ("disclose", "message"),
    [
        ({"to": ["email"]}, r"disclose\.to\[0\]: "),
        ({"a": {"b": "PERSON"}}, r"disclose\.a\.b: must be a list"),
        ({"to": {}}, r"disclose\.to: has no value"),
    ],
)
def test_a_wrong_policy_names_its_argument(disclose, message):
    with pytest.raises(ConfigurationError, match=message):
        validated({"tools": {"policies": {"mail": {"disclose": disclose}}}})
