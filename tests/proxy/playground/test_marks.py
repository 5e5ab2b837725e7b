"""What a dry run marks, and that it shows what real traffic would come to."""

import json

import pytest

from tests.support.analyzers import AWKWARD_NAME, CARD, MAIL, NAME
from tests.support.inspector import PROMPT, card_of, forms, joined, marked, run
from tests.support.replies import user


def labels(pieces, key):
    return [piece[key] for piece in pieces if "type" in piece]


@pytest.mark.parametrize("scope", ["conversation", "request"])
@pytest.mark.parametrize("tool", ["lookup", "inline"])
@pytest.mark.parametrize(
    ("prompt", "written", "got"),
    [
        ("?name=Marisol%20Okonkwo-Hale&x=1", "Marisol%20Okonkwo-Hale", NAME),
        ("<b>Marisol&nbsp;Okonkwo&#45;Hale</b>", "Marisol&nbsp;Okonkwo&#45;Hale", NAME),
        (f"👩‍👩‍👧 {AWKWARD_NAME}", AWKWARD_NAME, AWKWARD_NAME),
        (json.dumps([json.dumps([AWKWARD_NAME])]), r"Jo \\\"Jojo\\\" O\\\\Neil\\nJr", AWKWARD_NAME),
    ],
)
def test_a_value_is_one_and_the_same_in_every_column(start, policy, scope, tool, prompt, written, got):
    policy["tools"]["policies"]["inline"] = {"disclose": ["PERSON"]}
    client = start(policy | {"privacy": {"token_scope": scope}}, key="desk-key")
    shown = run(client, scenario="tools", tool=tool, prompt=prompt)
    sent, [[_, argument]] = shown["sent"][0]["text"], shown["tools"][0]["fields"]
    assert (marked(sent, "original"), marked(argument, "original")) == ([written], [got])
    places = [sent, card_of(shown["model"], "user")["text"], argument, shown["returned"][0]["text"]]
    assert len({labels(pieces, "value")[0] for pieces in places}) == 1


def test_parts_and_spellings_belong_to_their_whole(start):
    shown = run(start(), prompt=f"{NAME}, {NAME.upper()}, Ms Okonkwo-Hale, {MAIL}")
    for pieces in (shown["sent"][0]["text"], card_of(shown["model"], "user")["text"]):
        assert labels(pieces, "value") == [0, 0, 0, 1]
        assert labels(pieces, "part") == ["", "", "LAST", ""]


def test_the_note_stands_apart_from_the_system_prompt_that_it_ends(start):
    shown = run(start({"privacy": {"note": "Copy tokens."}}), scenario="rag", documents=MAIL)
    system, note = shown["model"][:2]
    assert note == {"kind": "note", "message": "Copy tokens."}
    assert joined(system["text"]) == f"Answer from these documents.\n{marked(system['text'], 'token')[0]}"


@pytest.mark.parametrize(("privacy", "prompt"), [({"note": False}, PROMPT), ({}, "Nothing personal.")])
def test_a_note_that_the_model_did_not_get_is_not_shown(start, privacy, prompt):
    shown = run(start({"privacy": privacy}), prompt=prompt)
    assert [card["kind"] for card in shown["model"]] == ["user", "answer"]


def test_a_redacted_value_reaches_no_tool_and_does_not_come_back(start, policy):
    client = start(policy | {"privacy": {"actions": {"PERSON": "redact"}}}, key="desk-key")
    shown = run(client, scenario="tools", tool="lookup", prompt=f"[PERSON] {PROMPT}")
    assert marked(shown["sent"][0]["text"], "original") == [NAME, MAIL, CARD]
    assert marked(card_of(shown["model"], "user")["text"], "redacted") == ["[PERSON]"]
    assert NAME not in json.dumps([shown["model"], shown["tools"], shown["returned"]])


def test_made_up_names_are_marked_and_come_back(start, policy):
    client = start(policy | {"privacy": {"names": "pronounceable"}}, key="desk-key")
    shown = run(client, scenario="tools", tool="lookup")
    words = marked(card_of(shown["model"], "user")["text"], "made-up")
    assert [word.isalpha() and word not in NAME for word in words] == [True, True]
    assert marked(dict(shown["tools"][0]["fields"])["person"], "original") == NAME.split()
    assert forms(run(client, scenario="tools", tool="mail")["tools"][0])["person"] == "made-up"


def test_a_token_that_is_not_restored_is_marked_as_one(start):
    shown = run(start({"output": {"restore": ["EMAIL_ADDRESS"]}}))
    assert labels(shown["returned"][0]["text"], "form") == ["token", "original", "token"]


@pytest.mark.parametrize(("action", "form"), [("redact", "redacted"), ("tokenize", "token")])
def test_what_the_output_action_takes_from_a_trusted_models_call_is_marked(start, upstream, action, form):
    local = {"base_url": upstream.base_url, "models": ["llama*"], "trusted": True}
    client = start({"upstreams": {"local": local}, "output": {"action": action}})
    [[_, request]] = run(client, scenario="tools", upstream="local")["tools"][0]["fields"]
    assert labels(request, "form") == [form] * 3
    assert labels(request, "type") == ["PERSON", "EMAIL_ADDRESS", "CREDIT_CARD"]


@pytest.mark.parametrize(
    ("protection", "privacy", "name"),
    [
        ("off", {"enabled": False}, "default"),
        ("monitor", {"mode": "monitor"}, "default"),
        ("trusted", {}, "local"),
    ],
)
def test_where_nothing_is_protected_it_shows_what_the_model_really_gets(
    start, policy, upstream, model, probe, protection, privacy, name
):
    local = {"base_url": upstream.base_url, "models": ["local"], "trusted": True}
    client = start(policy | {"privacy": privacy, "upstreams": {"local": local}}, key="desk-key")
    shown = run(client, scenario="tools", tool="lookup", upstream=name)
    model.then("ok")
    client.chat.completions.create(model=name, messages=user(PROMPT))
    assert shown["protection"] == protection
    assert user(joined(shown["model"][0]["text"])) == probe.model_requests[0]["messages"] == user(PROMPT)
    assert joined(shown["tools"][0]["fields"][0][1]) == PROMPT


def test_monitoring_lets_a_denied_call_pass_and_says_what_enforcing_would_do(start, policy):
    client = start(policy | {"privacy": {"mode": "monitor"}}, key="books-key")
    shown = run(client, scenario="denied")
    assert (shown["tools"][0]["kind"], card_of(shown["model"], "offer")["removed"]) == ("run", [])
    assert [card["message"] for card in shown["returned"][1:]] == [
        "Enforcing would have removed `mail` from the offer.",
        "Enforcing would have refused this with `tool_not_authorized`.",
    ]
    assert run(client, scenario="denied", as_enforced=True)["tools"][0]["kind"] == "denied"


def test_under_monitoring_the_callback_still_denies(start, policy):
    shown = run(start(policy | {"privacy": {"mode": "monitor"}}, key="desk-key"), scenario="denied")
    assert [(card["kind"], card["tool"]) for card in shown["tools"]] == [("denied", "charge")]
