"""Summaries that the provider makes, whose tokens no later request has the originals of."""

import time
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from coatcheck.testing import fill
from tests.support.analyzers import KEY, MAIL, NAME
from tests.support.redis import RedisServer
from tests.support.replies import code_is, user, whole
from tests.support.responses import answers, ask, call, item, message, text_in

HISTORY = [*user(f"I am {NAME}"), *user(f"Write to {MAIL}")]


@pytest.mark.parametrize("stream", [False, True])
def test_a_summary_keeps_its_values_under_store_false_and_without_its_id(start, upstream, probe, stream):
    client = start()
    upstream.override = answers(item("compaction", encrypted_content="gAAAAABx"))
    [summary] = ask(client, stream, input=[*HISTORY, {"type": "compaction_trigger"}], store=False)["output"]
    del summary["id"]
    token = fill("{PERSON}", probe.model_requests[0])
    upstream.override = answers(message(f"You are {token}"))
    assert (
        text_in(ask(client, stream, input=[summary, *user(f"Am I {NAME}?")], store=False))
        == f"You are {NAME}"
    )
    assert probe.model_requests[1]["input"][1]["content"] == f"Am I {token}?"
    with pytest.raises(openai.APIError, check=code_is("conversation_expired")):
        ask(client.with_options(api_key="another"), stream, input=[summary], store=False)


def test_a_word_that_looks_like_a_token_is_no_error_while_the_summary_is_held(start, upstream):
    client = start()
    output = client.responses.compact(model="m", input=HISTORY).to_dict(warnings=False)["output"]
    upstream.override = answers(message("Set SECRET_password"))
    assert text_in(ask(client, True, input=output, store=False)) == "Set SECRET_password"


def test_a_summary_that_is_in_use_does_not_expire(start, upstream, probe):
    client = start({"vault": {"history_ttl": 1.5}})
    output = client.responses.compact(model="m", input=HISTORY).to_dict(warnings=False)["output"]
    upstream.override = answers(message(fill("{PERSON}", probe.model_requests[0])))
    until = time.monotonic() + 2
    while time.monotonic() < until:
        assert text_in(ask(client, False, input=output, store=False)) == NAME
        time.sleep(0.1)


def test_the_compact_route_gives_history_back_and_its_summary_restores(start, upstream, probe):
    client = start()
    output = client.responses.compact(model="m", input=HISTORY).to_dict(warnings=False)["output"]
    assert output[0]["content"] == f"Write to {MAIL}"
    upstream.override = answers(message(fill("{PERSON}", probe.model_requests[0])))
    assert text_in(ask(client, False, input=output, store=False)) == NAME
    assert probe.model_requests[1]["input"][0]["content"] == probe.model_requests[0]["input"][1]["content"]
    probe.assert_model_never_saw(NAME, MAIL)


def test_past_calls_in_compacted_history_are_neither_authorized_nor_redacted(start, upstream):
    past = call("refund", {"to": "{EMAIL_ADDRESS}", "cc": "help@acme.example"})
    upstream.override = whole({"id": "r", "object": "response.compaction", "output": [past]})
    client = start({"tools": {"unlisted": "deny"}, "output": {"action": "redact", "restore": True}})
    [back] = client.responses.compact(model="m", input=HISTORY).output
    assert back.arguments == past["arguments"].replace("{EMAIL_ADDRESS}", MAIL)


def test_counting_tokens_sends_what_the_real_call_sends(start, model, probe):
    client = start()
    model.then("ok")
    assert client.responses.input_tokens.count(model="m", input=HISTORY).input_tokens > 0
    client.responses.create(model="m", input=HISTORY)
    assert probe.model_requests[0] == probe.model_requests[1]
    probe.assert_model_never_saw(NAME, MAIL)


def test_turns_of_one_conversation_at_the_same_moment_lose_no_value(start, upstream, probe):
    with RedisServer() as redis, ThreadPoolExecutor(12) as pool:
        client, addresses = (
            start({"vault": {"url": redis.url}, "privacy": {"key": KEY}}),
            [f"u{n}@a.example" for n in range(12)],
        )
        upstream.override = answers(message("ok"))
        list(pool.map(lambda address: ask(client, False, input=address, conversation="conv_1"), addresses))
        upstream.override = answers(message(" ".join(request["input"] for request in probe.model_requests)))
        assert sorted(text_in(ask(client, False, input="Who?", conversation="conv_1")).split()) == sorted(
            addresses
        )
