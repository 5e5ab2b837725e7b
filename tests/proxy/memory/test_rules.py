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
from tests.support.replies import completion, user, whole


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
