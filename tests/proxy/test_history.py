"""History that the provider keeps: its tokens come back without their originals being sent again."""

import asyncio
import json
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from coatcheck_proxy.settings.vault import VaultSettings
from coatcheck_proxy.vault import open_vault
from tests.support.analyzers import CARD, KEY, MAIL, NAME, OTHER_NAME
from tests.support.redis import RedisServer
from tests.support.responses import answers, ask, call, function, item, message, text_in

both_ways = pytest.mark.parametrize("stream", [False, True], ids=["plain", "streamed"])
CALLERS = {"api_keys": [{"name": "app", "key": "sk-test"}, {"name": "other", "key": "sk-other"}]}
WAYS = {
    "previous_response_id": lambda reply: {"previous_response_id": reply["id"], "input": "Who am I?"},
    "conversation": lambda reply: {"conversation": {"id": "conv_1"}, "input": "Who am I?"},
    "item_reference": lambda reply: {"input": [{"type": "item_reference", "id": reply["output"][0]["id"]}]},
    "bare id": lambda reply: {"input": [{"id": reply["output"][0]["id"]}]},
    "compaction": lambda reply: {"input": [reply["output"][1], {"role": "user", "content": "Who am I?"}]},
}
every_way = pytest.mark.parametrize("way", WAYS)


@pytest.fixture
def introduce(upstream, probe):
    """Holds a first turn. Returns a request that refers to it, to which the model will say the name's token."""

    def introduce(client, way, stream=False, **more):
        upstream.override = answers(message("Hello"), item("compaction", encrypted_content="gAAAAABx"))
        if way == "conversation":
            more["conversation"] = "conv_1"
        reply = ask(client, stream, input=f"I am {NAME}", **more)
        upstream.override = answers(message(f"You are {last_token(probe)}."))
        return WAYS[way](reply)

    return introduce


@pytest.fixture
def redis():
    with RedisServer() as server:
        yield server


def with_redis(redis, **more):
    return {"privacy": {"key": KEY}, "vault": {"url": redis.url}, "callers": CALLERS, **more}


def last_token(probe):
    return re.findall(r"PERSON_[a-z0-9]{8}", json.dumps(probe.model_requests))[-1]


def assert_expired(client, stream, request):
    shown = []
    with pytest.raises(openai.APIError) as refused:
        shown.extend(map(str, client.responses.create(model="m", stream=stream, **request)))
    assert refused.value.code == "conversation_expired"
    assert "PERS" not in "".join(shown)


@both_ways
@every_way
def test_a_later_turn_restores_what_only_the_history_holds(start, introduce, probe, way, stream):
    client = start()
    assert text_in(ask(client, stream, **introduce(client, way, stream))) == f"You are {NAME}."
    probe.assert_model_never_saw(NAME)


@every_way
def test_a_value_keeps_its_token_in_a_later_turn(start, introduce, probe, way):
    client = start()
    request = introduce(client, way)
    token = last_token(probe)
    ask(client, False, **request, instructions=NAME)
    assert probe.model_requests[1]["instructions"].startswith(f"{token}\n")


def test_values_pass_down_a_chain_but_not_to_another_branch(start, upstream, probe):
    client = start()
    upstream.override = answers(message("ok"))
    root = ask(client, False, input=NAME)["id"]
    first = last_token(probe)
    branch = ask(client, False, input=OTHER_NAME, previous_response_id=root)["id"]
    second = last_token(probe)
    leaf = ask(client, False, input="Go on", previous_response_id=branch)["id"]
    upstream.override = answers(message(f"{first} {second}"))
    assert text_in(ask(client, False, input="?", previous_response_id=leaf)) == f"{NAME} {OTHER_NAME}"
    assert text_in(ask(client, False, input="?", previous_response_id=root)) == f"{NAME} {second}"
    assert text_in(ask(client, False, input="?")) == f"{first} {second}"


def test_a_tool_gets_a_value_from_the_history(start, introduce, upstream, probe):
    client = start({"tools": {"policies": {"greet": {"disclose": ["PERSON"]}}}})
    request = introduce(client, "previous_response_id")
    upstream.override = answers(call("greet", {"who": last_token(probe)}))
    [made] = ask(client, True, **request, tools=[function("greet")])["output"]
    assert json.loads(made["arguments"]) == {"who": NAME}


@both_ways
@every_way
def test_another_caller_gets_nothing_and_spoils_nothing(start, introduce, way, stream):
    client = start({"callers": CALLERS})
    request = introduce(client, way)
    assert_expired(client.with_options(api_key="sk-other"), stream, request)
    assert text_in(ask(client, stream, **request)) == f"You are {NAME}."


@both_ways
@every_way
def test_values_that_have_expired_give_an_error_and_not_tokens(start, introduce, way, stream):
    client = start({"vault": {"history_ttl": 0.01}})
    request = introduce(client, way)
    time.sleep(0.02)
    assert_expired(client, stream, request)


def test_nothing_but_a_summary_is_kept_when_store_is_false(start, upstream, introduce, redis):
    client = start(with_redis(redis))
    upstream.override = answers(message("Hello"))
    ask(client, False, input=f"I am {NAME}", store=False)
    assert redis.dump() == {}
    for way in set(WAYS) - {"compaction"}:
        assert_expired(client, False, introduce(client, way, store=False))


def test_a_summary_without_a_record_works_while_the_request_holds_its_values(start, introduce):
    client = start()
    request = introduce(client, "compaction", store=False)
    request["input"].insert(0, {"role": "user", "content": f"I am {NAME}"})
    assert text_in(ask(client, True, **request, store=False)) == f"You are {NAME}."


def test_replicas_share_history_for_a_day_and_redis_cannot_read_it(start, introduce, redis):
    first, second = start(with_redis(redis)), start(with_redis(redis))
    for way in WAYS:
        assert text_in(ask(second, False, **introduce(first, way))) == f"You are {NAME}."
    assert b"Marisol" not in b"".join(redis.dump().values())
    with redis.client() as client:
        assert all(23 * 3600 < client.ttl(key) <= 24 * 3600 for key in redis.dump())


@both_ways
def test_without_the_vault_only_requests_that_need_it_fail(start, introduce, upstream, redis, stream):
    client = start(with_redis(redis))
    follow_up = introduce(client, "previous_response_id")
    redis.stop()
    upstream.override = answers(message("ok"))
    for request in (follow_up, {"input": NAME}):
        with pytest.raises(openai.APIError) as failed:
            ask(client, stream, **request)
        assert failed.value.code == "vault_unavailable"
    assert text_in(ask(client, stream, input=NAME, store=False)) == "ok"
    assert text_in(ask(client, stream, input="Nothing personal")) == "ok"


@both_ways
def test_a_typed_token_in_a_conversation_stays_as_typed(start, upstream, stream):
    upstream.override = answers(message("{PERSON}"))
    assert text_in(ask(start(), stream, input="PERSON_k3x9w2mb", conversation="conv_1")) == "PERSON_k3x9w2mb"


@both_ways
def test_a_lost_token_in_a_call_gives_an_error(start, upstream, stream):
    upstream.override = answers(call("greet", {"who": "PERSON_k3x9w2mb"}))
    assert_expired(start(), stream, {"input": "Hi", "conversation": "conv_1", "tools": [function("greet")]})


@both_ways
def test_tokens_that_the_output_action_makes_are_not_taken_for_lost_history(start, upstream, stream):
    upstream.override = answers(message(MAIL))
    reply = ask(start({"output": {"action": "tokenize"}}), stream, input="Hi", conversation="conv_1")
    assert text_in(reply).startswith("EMAIL_ADDRESS_")


def test_a_turn_whose_reply_broke_off_is_still_part_of_its_conversation(start, upstream, probe):
    client = start()
    upstream.override = answers(message("Hello"), edit=lambda events: events[:-1])
    with pytest.raises(openai.APIError):
        ask(client, True, input=NAME, conversation="conv_1")
    upstream.override = answers(message(last_token(probe)))
    assert text_in(ask(client, False, input="Who am I?", conversation="conv_1")) == NAME


def test_turns_that_overlap_both_add_to_their_conversation(start, upstream, probe):
    client, both_sent = start(), threading.Barrier(2)

    async def slowly(request):
        await asyncio.to_thread(both_sent.wait, 20)
        return await answers(message("ok"))(request)

    upstream.override = slowly
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: ask(client, False, input=name, conversation="c"), (NAME, OTHER_NAME)))
    upstream.override = answers(message("|".join(request["input"] for request in probe.model_requests)))
    assert set(text_in(ask(client, False, input="Who?", conversation="c")).split("|")) == {NAME, OTHER_NAME}


# Vaults outlive releases. These must keep opening as they stand; a new shape needs a new version.
VERSION_1 = [
    ("response", "resp_1", '{"scope":"opening:5e88","originals":[["PERSON_k3x9w2mb","Zoë Brandt",false]]}'),
    ("item", "msg_1", '"resp_1"'),
    (
        "conversation",
        "conv_1",
        '{"scope":"kept:conv_1","originals":[["PERSON_k3x9w2mb","Zoë Brandt",false]]}',
    ),
    ("result", "call_1", '[["PERSON_k3x9w2mb","Zoë Brandt",false]]'),
    (
        "grant",
        "call_2",
        '{"tool":"refund","digest":"b9f021a33f072a0e80ec97380ac84b102b27ec32dee0d3d7950f7481d6fe79d3",'
        r'"arguments":"{\"card\": \"CREDIT_CARD_p7q2m4ad\"}","is_json":true,'
        '"originals":[["CREDIT_CARD_p7q2m4ad","4012 8888 8888 1881",false]],'
        '"own":[],"schema":null,"scope":"opening:5e88","run":"0f3a"}',
    ),
]


def test_version_1_records_open(start, upstream, redis):
    async def store():
        vault = open_vault(VaultSettings(url=redis.url), KEY.encode())
        for kind, name, record in VERSION_1:
            await vault.put(kind, "key:app", name, json.loads(record), 60)
        await vault.close()

    asyncio.run(store())
    policies = {
        "refund": {"disclose": ["CREDIT_CARD"], "restore": "callback"},
        "lookup": {"executor": {"url": upstream.tool_url("lookup")}},
    }
    client = start(with_redis(redis, tools={"policies": policies}))
    upstream.override = answers(message("PERSON_k3x9w2mb"))
    for request in (
        {"previous_response_id": "resp_1"},
        {"input": [{"type": "item_reference", "id": "msg_1"}]},
        {"conversation": "conv_1"},
        {"input": [{"type": "function_call_output", "call_id": "call_1", "output": "PERSON_k3x9w2mb"}]},
    ):
        assert text_in(ask(client, False, **request)) == "Zoë Brandt"
    refund = call("refund", {"card": "CREDIT_CARD_p7q2m4ad"}, call_id="call_2")
    [result] = client.post("/tool-calls/execute", body={"tool_calls": [refund]}, cast_to=object)["results"]
    assert json.loads(result["arguments"]) == {"card": CARD}
