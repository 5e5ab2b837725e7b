"""What is remembered, for whom, and for how long."""

import json
import re
import time

import pytest

from coatcheck import Evidence
from coatcheck.testing import ScriptedModel, ToolCall, fill
from coatcheck_proxy.testing import ModelServer, Proxy
from tests.support import loop
from tests.support.analyzers import KEY, MAIL, NAME, OTHER_NAME, Answers, engine_of, fixed_names_engine
from tests.support.loop import ask
from tests.support.replies import completion, tool, user, whole

pytestmark = pytest.mark.without_note


def said(text):
    return {"role": "assistant", "content": text}


@pytest.fixture
def talk(model, probe):
    """Sends messages, and returns their texts as the model got them, and the reply."""

    def talk(client, messages, reply="ok", conversation=None):
        model.then(reply)
        headers = {"x-coatcheck-conversation": conversation} if conversation else {}
        answer = ask(client, user(messages) if isinstance(messages, str) else messages, extra_headers=headers)
        return [message["content"] for message in probe.model_requests[-1]["messages"]], answer["content"]

    return talk


def tokens_in(texts):
    return set(re.findall(r"[A-Z_]+_[a-z0-9]{8}", " ".join(texts)))


@pytest.mark.parametrize(
    "later",
    ["see 88231907.", "ref88231907", '{"a": 88231907}', "%2088231907", "８８２３１９０７", "请查88231907号"],
)
def test_a_value_is_found_again_in_a_new_conversation(start, talk, later):
    client = start()
    talk(client, "account number: 8823 1907", "{ACCOUNT_NUMBER}")
    [text], reply = talk(client, later, "{ACCOUNT_NUMBER}")
    assert "ACCOUNT_NUMBER_" in text and reply in later


def test_it_is_not_found_inside_a_longer_number_or_for_another_caller(start, talk):
    client = start()
    talk(client, "account number: 88231907", "{ACCOUNT_NUMBER}")
    assert talk(client, "order 1882319075")[0] == ["order 1882319075"]
    assert talk(client.with_options(api_key="another"), "see 88231907")[0] == ["see 88231907"]


@pytest.mark.parametrize(("text", "value"), [('password: "sunshine"', "sunshine"), ("cvv 417", "417")])
def test_an_ordinary_word_or_small_number_is_remembered_only_in_its_conversation(start, talk, text, value):
    client = start()
    assert talk(client, text, lambda request: tokens_in([json.dumps(request)]).pop(), "a")[1] == value
    assert value not in talk(client, f"Summary: it was {value}.", conversation="a")[0][0]
    assert talk(client, f"I like {value}.", conversation="b")[0] == [f"I like {value}."]


@pytest.mark.parametrize(
    "password", ["Kp4!x7q\\bWz!8", "C:\\new9!T", "Wx8!k\\", "pa$$W0rd\\\\x", "xoqiwuvbaz", "KQUXAZEPWO"]
)
def test_a_password_is_found_again_however_it_is_quoted(start, talk, password):
    client = start()
    assert talk(client, f"password: {password}", "{SECRET}")[1] == password
    for quote in (str, repr, json.dumps, lambda text: json.dumps(json.dumps(text))):
        [text], _ = talk(client, f"Error at {quote(password)} here")
        assert re.fullmatch(r"""Error at ['"\\]*SECRET_\w{8}['"\\]* here""", text)


def test_any_long_stretch_of_a_key_is_found_but_not_its_prefix(start, talk):
    client, body = start(), "2dc477ac10d6c07b3fe008f636037733"
    talk(client, f"api key: sk-ant-api03-{body}\npassword: MyCompanyPortalAdmin2024\npassword: not-set")
    [text], _ = talk(client, " ".join(body[at : at + 15] for at in range(len(body) - 14)))
    assert all(word.startswith("SECRET_") for word in text.split())
    harmless = "Keys start with sk-ant-api03, and MyCompanyPortalClient is not set."
    assert talk(client, harmless)[0] == [harmless]


def test_a_remembered_pin_breaks_no_schema_setting_or_name(start, talk, model, probe):
    client = start()
    talk(client, "PIN: 4096, PIN: 2020, password: web_search")
    model.then("ok")
    tools = [tool("sales_2020", size={"enum": [1024, 4096]}), tool("web_search")]
    ask(client, user("Hello"), tools=tools, extra_body={"num_ctx": 4096, "options": {"year": 2020}})
    got = probe.model_requests[-1]
    assert (got["tools"], got["num_ctx"], got["options"]) == (tools, 4096, {"year": 2020})


def test_one_conversations_value_in_the_system_prompt_stays_in_that_conversation(start, talk):
    client, system = start(), {"role": "system", "content": "You sell summer tours."}
    own = [system, *user('password: "summer"')]
    first, _ = talk(client, own)
    assert "summer" not in " ".join(first)
    assert talk(client, [system, *user("Any summer offers?")])[0] == [system["content"], "Any summer offers?"]
    assert talk(client, [*own, said("ok"), *user("Thanks")])[0][:2] == first


def test_the_same_message_after_another_question_or_system_prompt_is_analyzed(start, talk):
    client = start()
    talk(client, [*user("Hi"), said("Which order?"), *user("48213377")])
    assert (
        talk(client, [*user("Hi"), said("What is your account number?"), *user("48213377")])[0][2]
        != "48213377"
    )
    talk(client, "Status of 55120934?")
    system = {"role": "system", "content": "account number: 55120934"}
    assert "55120934" not in talk(client, [system, *user("Status of 55120934?")])[0][1]


def test_values_of_a_request_that_the_provider_rejected_are_remembered(start, talk, upstream):
    client = start()
    upstream.override = whole({"error": {"message": "too long"}}, 400)
    with pytest.raises(Exception, match="too long"):
        ask(client, user("account number: 88231907"))
    upstream.override = None
    assert "88231907" not in talk(client, "Close 88231907")[0][0]


def test_a_surname_and_a_value_glued_to_digits_are_found_in_a_summary(start, talk):
    client = start()
    _, reply = talk(client, f"{OTHER_NAME}, account number: 88231907", "0000{ACCOUNT_NUMBER}", "a")
    assert not re.search(
        "Pellworth|88231907", talk(client, f"Mr Pellworth has {reply}", conversation="a")[0][0]
    )


def after_mr(text):
    return [Evidence(*match.span(1), "PERSON") for match in re.finditer(r"Mr (\w+(?: [A-Z]\w+)?)", text)]


def test_a_guess_counts_in_other_conversations_only_once_it_was_restored(start, talk):
    client = start(engine=engine_of(Answers(after_mr)))
    talk(client, "Mr Visual Studio and Mr Ilse Varga", "{PERSON[1]}")
    [text], _ = talk(client, "Visual Studio, ilse_varga.pdf")
    assert re.fullmatch(r"Visual Studio, PERSON_\w{8}\.pdf", text)


def test_a_short_name_with_an_ending_is_found_in_an_edited_reply(start, talk):
    client = start(engine=engine_of(Answers(after_mr)))
    _, reply = talk(client, "Mr Marisol", "Ich suche {PERSON}s Konto.", "a")
    assert "Marisol" not in talk(client, [said(f"> {reply}")], conversation="a")[0][0]


def test_a_new_message_that_repeats_an_old_one_is_protected(start, talk):
    client, messages = start(), user("see 88231907")
    talk(client, messages)
    messages += [said("ok"), *user("account number: 88231907")]
    talk(client, messages)
    texts, _ = talk(client, [*messages, said("ok"), *user("see 88231907")])
    assert ["88231907" in text for text in texts] == [True, False, False, False, False]


def test_history_that_never_passed_through_is_searched_in_full(start, talk):
    history = [*user("see 88231907"), said(f"{OTHER_NAME} has 88231907"), *user("account number: 88231907")]
    texts, _ = talk(start(), history)
    assert not re.search("88231907|Idris", " ".join(texts))


def test_text_that_was_refused_or_went_to_another_upstream_has_no_record(start, talk, upstream, shared):
    client = start(shared)
    upstream.override = whole({"error": {"message": "no"}}, 429)
    with pytest.raises(Exception, match="no"):
        ask(client, user("see 88231907"))
    upstream.override = None
    assert (
        "88231907"
        not in talk(client, [*user("see 88231907"), said("ok"), *user("account number: 88231907")])[0][0]
    )

    talk(client, "see 55120934")
    with (
        ModelServer(ScriptedModel("ok")) as other,
        Proxy(other, shared, engine=fixed_names_engine()) as proxy,
    ):
        messages = [*user("see 55120934"), said("ok"), *user("account number: 55120934")]
        ask(client.with_options(base_url=proxy.base_url), messages)
        other.model.probe.assert_model_never_saw("55120934")


def test_a_rule_that_the_operator_adds_applies_to_old_text_and_changes_nothing_else(start, talk, tmp_path):
    config = {"vault": {"state_dir": str(tmp_path)}, "analysis": {"providers": {"p": {"kind": "patterns"}}}}
    messages = user("Ticket T-4471, see 88231907")
    talk(start(config, engine=None), messages)
    ruled = start(
        config | {"privacy": {"rules": [{"entity_type": "TICKET", "pattern": r"T-\d+"}]}}, engine=None
    )
    for _ in range(2):
        texts, _ = talk(ruled, [*messages, said("ok"), *user("account number: 88231907")])
        assert re.fullmatch(r"Ticket TICKET_\w{8}, see 88231907", texts[0])


def test_a_value_is_forgotten_a_while_after_it_was_last_seen(start, talk, monkeypatch):
    client, real = start(), time.time
    talk(client, "account number: 88231907")
    for day, remembered in ((25, True), (50, True), (82, False)):
        monkeypatch.setattr(time, "time", lambda day=day: real() + day * 24 * 3600)
        assert ("88231907" not in talk(client, f"day {day}: 88231907")[0][0]) is remembered


SYSTEM = {"role": "system", "content": f"Our address is {MAIL}"}


@pytest.mark.parametrize("preamble", [[], [SYSTEM]])
def test_two_chats_that_open_alike_share_no_token_of_their_own(start, talk, preamble):
    client, opening = start(), [*preamble, *user("Hi"), said("Hello")]
    first, _ = talk(client, [*opening, *user(f"I am {NAME}")])
    second, _ = talk(client, [*opening, *user(f"Please ring {NAME}")])
    again, _ = talk(client, [*opening, *user(f"I am {NAME}"), said("ok"), *user(f"Thanks, {NAME}")])
    assert tokens_in(first[-1:]).isdisjoint(tokens_in(second))
    assert again[: len(first)] == first and tokens_in(again) == tokens_in(first)


def test_two_stored_chats_that_open_alike_share_no_token(start, model, probe):
    client = start()
    model.then(*["ok"] * 4)
    for _ in range(2):
        first = client.responses.create(model="m", input="Hi")
        client.responses.create(model="m", input=NAME, previous_response_id=first.id)
    assert len(tokens_in([json.dumps(probe.model_requests)])) == 2


@pytest.mark.parametrize(
    "header", ["x-coatcheck-conversation", "session-id", "thread-id", "x-opencode-session-id"]
)
def test_a_header_names_the_conversation(start, model, probe, header):
    client = start()
    model.then(*["ok"] * 3)
    for name, text in (("a", f"I am {NAME}"), ("a", f"Summary: {NAME}"), ("b", f"I am {NAME}")):
        ask(client, user(text), extra_headers={header: name})
    first, second, third = (fill("{PERSON}", request) for request in probe.model_requests)
    assert first == second != third


def test_a_value_from_two_tool_results_has_one_token_though_the_chat_opened_without_any(
    start, model, upstream, probe
):
    upstream.tools["lookup"] = lambda: MAIL
    client, messages = start(loop.config({"executor": {"url": upstream.tool_url("lookup")}})), user("Hi")
    model.then(ToolCall("lookup"), ToolCall("lookup"), "{EMAIL_ADDRESS}", "ok")
    for _ in range(2):
        messages.append(ask(client, messages))
        messages.append(loop.callback(client, messages[-1]["tool_calls"])["results"][0]["message"])
    ask(client, [*messages, ask(client, messages), *user(f"Is it {MAIL}?")])
    assert len(tokens_in([json.dumps(probe.model_requests)])) == 1


def test_signed_text_goes_back_as_written_although_the_conversation_was_trimmed(start, upstream, probe):
    signed = {"type": "reasoning.text", "text": "Ask {PERSON}", "signature": "c2ln"}
    upstream.override = whole(completion({"content": "{PERSON}", "reasoning_details": [signed]}))
    client = start({"privacy": {"key": KEY}})
    reply = ask(client, user(NAME))
    assert ask(client, [*user(f"Summary for {MAIL}"), reply])["content"] == NAME
    written = fill("Ask {PERSON}", probe.model_requests[0])
    assert probe.model_requests[1]["messages"][1]["reasoning_details"][0]["text"] == written
