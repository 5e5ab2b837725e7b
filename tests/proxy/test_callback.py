"""The tool-execution callback, its grants and executors."""

import copy
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest
from fastapi.responses import PlainTextResponse

from coatcheck.testing import ToolCall
from tests.support import loop
from tests.support.analyzers import MAIL, NAME, OTHER_NAME
from tests.support.jwks import JwksServer
from tests.support.loop import ANSWER, CUSTOMER, QUESTION, SCRIPT, ask, callback
from tests.support.mcp_server import McpServer
from tests.support.process import ProxyProcess
from tests.support.redis import RedisServer
from tests.support.replies import code_is, tool, user

FUNCTIONS = {"lookup": loop.lookup, "mail": loop.mail}


@pytest.fixture
def executed(upstream):
    """The loop's configuration, with both tools run by the proxy."""
    upstream.tools = dict(FUNCTIONS)
    return loop.config(*({"executor": {"url": upstream.tool_url(name)}} for name in FUNCTIONS))


def run_loop(client, answer, *, stream=False):
    messages = user(QUESTION)
    while (message := ask(client, messages, stream=stream)).get("tool_calls"):
        messages += [message, *answer(message["tool_calls"])]
    return message["content"]


def by_proxy(client):
    def answer(calls):
        assert CUSTOMER not in json.dumps(calls)
        results = callback(client, calls)["results"]
        assert MAIL not in json.dumps(results)
        return [result["message"] for result in results]

    return answer


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("restore", ["inline", "callback"])
def test_a_loop_whose_tools_the_application_runs(start, model, probe, restore, stream):
    client = start(loop.config({"restore": restore}, {"restore": restore}))
    model.then(*SCRIPT)

    def answer(calls):
        [call] = calls
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        if restore == "callback":
            assert CUSTOMER not in arguments and MAIL not in arguments
            [result] = callback(client, calls)["results"]
            assert (result["tool_call_id"], result["status"]) == (call["id"], "disclosed")
            arguments = result["arguments"]
        content = json.dumps(probe.tool(name, FUNCTIONS[name])(**json.loads(arguments)))
        return [{"role": "tool", "tool_call_id": call["id"], "content": content}]

    assert run_loop(client, answer, stream=stream) == ANSWER
    loop.assert_each_got_only_its_own(probe)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.without_note
def test_a_loop_whose_tools_the_proxy_runs(start, model, probe, executed, stream):
    client = start(executed)
    model.then(*SCRIPT)
    assert run_loop(client, by_proxy(client), stream=stream) == ANSWER
    loop.assert_each_got_only_its_own(probe)
    first, second, third = (request["messages"] for request in probe.model_requests)
    assert (second[:1], third[:3]) == (first, second)
    probe.assert_no_open_sessions()


def test_a_loop_against_a_real_mcp_server(start, model, probe):
    def lookup(customer: str, note: str) -> dict:
        return probe.tool("lookup", loop.lookup)(customer=customer, note=note)

    def mail(to: str, note: str) -> str:
        return probe.tool("mail", loop.mail)(to=to, note=note)

    with McpServer(lookup, mail) as server:
        client = start(loop.config(*[{"executor": {"kind": "mcp", "url": server.url}}] * 2))
        model.then(*SCRIPT)
        assert run_loop(client, by_proxy(client)) == ANSWER
    loop.assert_each_got_only_its_own(probe)


def test_a_loop_across_processes_survives_one_being_killed(upstream, model, probe, executed):
    with RedisServer() as redis:
        config = executed | {
            "vault": {"url": redis.url},
            "upstream": {"base_url": upstream.base_url},
            "analysis": {"providers": {"patterns": {"kind": "patterns"}}},
        }
        with ProxyProcess(config) as first, ProxyProcess(config) as second:
            one, two = (
                openai.OpenAI(base_url=p.base_url, api_key="k", max_retries=0) for p in (first, second)
            )
            model.then(*SCRIPT)
            messages = [*user(QUESTION), ask(one)]
            messages += by_proxy(two)(messages[-1]["tool_calls"])
            messages.append(ask(one, messages))
            first.kill()
            messages += by_proxy(two)(messages[-1]["tool_calls"])
            assert ask(two, messages)["content"] == ANSWER
        dump = redis.dump()
    loop.assert_each_got_only_its_own(probe)
    assert len(dump) >= 6
    stored = b"".join(key + value for key, value in dump.items())
    assert not any(word in stored for word in (b"CUST-", b"fernpost", b"lookup", b"EMAIL_ADDRESS", b"call_"))


def edited(calls, **changes):
    calls = copy.deepcopy(calls)
    calls[-1]["function"] |= changes
    return calls


def test_only_the_same_caller_with_the_same_call_gets_anything(start, model, probe, executed):
    client = start(executed)
    model.then([SCRIPT[0], SCRIPT[0]])
    calls = ask(client)["tool_calls"]
    given = json.loads(calls[0]["function"]["arguments"])
    for caller, sent, code in [
        (client.with_options(api_key="another"), calls, "tool_call_not_found"),
        (
            client,
            edited(calls, arguments=json.dumps(given | {"note": given["customer"]})),
            "tool_call_not_found",
        ),
        (client, edited(calls, name="mail"), "tool_call_not_found"),
        (client, [calls[0], calls[1] | {"id": "made-up"}], "tool_call_not_found"),
        (client, edited(calls, arguments="{"), "invalid_request"),
        (client, [], "invalid_request"),
        (client, [{"id": "a"}], "invalid_request"),
    ]:
        with pytest.raises(openai.APIStatusError) as caught:
            callback(caller, sent)
        assert caught.value.code == code
        assert CUSTOMER not in caught.value.response.text
    probe.assert_tool_not_called("lookup")
    respelled = edited(calls, arguments=json.dumps(dict(reversed(given.items())), indent=1))
    assert [r["tool_call_id"] for r in callback(client, respelled)["results"]] == [c["id"] for c in calls]


def test_an_expired_grant_gets_nothing(start, model, probe, executed):
    client = start(executed | {"vault": {"grant_ttl": 0.01}})
    model.then(SCRIPT[0])
    calls = ask(client)["tool_calls"]
    time.sleep(0.02)
    with pytest.raises(openai.NotFoundError):
        callback(client, calls)
    probe.assert_tool_not_called("lookup")


def test_the_callback_takes_a_renewed_jwt_but_not_an_expired_one(start, model, probe, executed):
    with JwksServer() as issuer:
        client = start(executed | {"callers": {"jwt": issuer.settings()}}, key=issuer.token())
        model.then(SCRIPT[0])
        calls = ask(client)["tool_calls"]
        with pytest.raises(openai.AuthenticationError):
            callback(client.with_options(api_key=issuer.token(exp=1)), calls)
        probe.assert_tool_not_called("lookup")
        callback(client.with_options(api_key=issuer.token(jti="renewed")), calls)
    probe.assert_tool_got("lookup", customer=CUSTOMER)


def test_all_calls_are_authorized_first_and_each_again_before_it_runs(
    start, model, probe, upstream, executed
):
    denied = set()
    client = start(executed, authorizer=lambda _, name: name not in denied)
    model.then([SCRIPT[0], ToolCall("mail", {"to": "x", "note": ""}), SCRIPT[0]])
    calls = ask(client)["tool_calls"]
    denied.add("mail")
    with pytest.raises(openai.PermissionDeniedError):
        callback(client, calls)
    assert probe.tool_calls == []
    denied.clear()
    upstream.tools["lookup"] = lambda **_: denied.add("mail")
    with pytest.raises(openai.PermissionDeniedError):
        callback(client, calls)
    assert [name for name, _ in probe.tool_calls] == ["lookup"]


def test_twenty_copies_of_a_callback_run_the_tool_once(start, model, probe, upstream, executed):
    client = start(executed)
    model.then(SCRIPT[0])
    calls = ask(client)["tool_calls"]
    upstream.tools["lookup"] = lambda **arguments: time.sleep(0.2) or loop.lookup(**arguments)
    together = threading.Barrier(20)
    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda _: (together.wait(), callback(client, calls))[1], range(20)))
    assert len(probe.calls_of("lookup")) == 1
    assert answers == [callback(client, calls)] * 20
    assert '"found":true' in answers[0]["results"][0]["message"]["content"]


@pytest.mark.without_note
def test_conversations_share_nothing_when_every_call_is_call_0(start, model, probe, upstream, executed):
    client = start(executed)
    owners = iter([NAME, OTHER_NAME])
    upstream.tools["lookup"] = lambda: f"owner: {next(owners)}"
    model.then(*[ToolCall("lookup", id="call_0")] * 2, "{PERSON}", "{PERSON}")
    conversations = [user("First"), user("Second")]
    for messages in conversations:
        messages.append(ask(client, messages))
    for messages in conversations:
        messages += by_proxy(client)(messages[-1]["tool_calls"])
    assert [ask(client, messages)["content"] for messages in conversations] == [NAME, OTHER_NAME]
    assert [request["messages"][2]["tool_call_id"] for request in probe.model_requests[2:]] == ["call_0"] * 2


def test_a_results_values_restore_only_for_its_caller_and_with_its_call(start, model, executed):
    client = start(executed)
    model.then(SCRIPT[0], *["{EMAIL_ADDRESS}"] * 3)
    message = ask(client)
    [result] = by_proxy(client)(message["tool_calls"])
    carried = [*user(QUESTION), message, result]
    assert ask(client, carried)["content"] == MAIL
    with pytest.raises(openai.BadRequestError, check=code_is("conversation_expired")):
        ask(client.with_options(api_key="another"), carried)
    assert ask(client, user(result["content"]))["content"].startswith("EMAIL_ADDRESS_")


def test_a_tools_error_is_tokenized(start, model, upstream, executed):
    client = start(executed)
    upstream.tools["lookup"] = lambda **_: PlainTextResponse(f"{CUSTOMER} is locked; ask {MAIL}", 500)
    model.then(SCRIPT[0])
    [result] = callback(client, ask(client)["tool_calls"])["results"]
    assert result["failed"] is True
    assert " is locked; ask EMAIL_ADDRESS_" in result["message"]["content"]
    assert CUSTOMER not in result["message"]["content"]


@pytest.mark.parametrize(
    ("sections", "others", "expected"),
    [
        ({}, [], f'"contact":"{MAIL}"'),
        ({}, [ToolCall("search")], '"contact":"EMAIL_ADDRESS_'),
        ({"output": {"action": "redact"}}, [], '"contact":"[EMAIL_ADDRESS]"'),
        ({"output": {"action": "block"}}, [], None),
        (
            {
                "inspection": {
                    "inspectors": {
                        "house": {"kind": "rules", "rules": [{"name": "r", "phrases": ["contact"]}]}
                    },
                    "output": ["house"],
                }
            },
            [],
            None,
        ),
    ],
)
def test_direct_results_are_final_output(start, model, executed, sections, others, expected):
    executed["tools"]["policies"]["lookup"]["return_direct"] = True
    client = start(executed | sections)
    model.then([ToolCall("lookup", {"customer": "{CUSTOMER_ID}", "note": ""}), *others])
    calls = ask(client, tools=[tool("lookup"), tool("search")])["tool_calls"]
    if expected is None:
        with pytest.raises(openai.BadRequestError, check=code_is("output_blocked")):
            callback(client, calls)
    else:
        answer = callback(client, calls)
        assert answer["return_direct"] is (not others)
        assert expected in answer["results"][0]["message"]["content"]


def test_plain_chat_stores_no_value_and_goes_on_without_the_vault(start, model, executed):
    with RedisServer() as redis:
        client = start(executed | {"vault": {"url": redis.url}})
        model.then("{CUSTOMER_ID}", "{CUSTOMER_ID}", SCRIPT[0])
        assert ask(client)["content"] == CUSTOMER
        assert redis.dump() == {}
    assert ask(client)["content"] == CUSTOMER
    with pytest.raises(openai.InternalServerError, check=code_is("vault_unavailable")):
        ask(client)
