"""The inspector under `serve`: a dry run of the operator's policy."""

import json
import logging
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import redis

from coatcheck_proxy.playground.scenarios import MOST_CHARACTERS
from tests.support.analyzers import AWKWARD_NAME, CARD, KEY, MAIL, NAME, OTHER_NAME
from tests.support.inspector import PROMPT, card_of, forms, joined, marked, post, run
from tests.support.redis import RedisServer
from tests.support.replies import user


def test_it_shows_the_very_text_that_a_real_request_sends_to_the_model(start, model, probe):
    client = start()
    shown = run(client)
    model.then("ok")
    client.chat.completions.create(model="m", messages=user(PROMPT))
    got = [message["content"] for message in probe.model_requests[0]["messages"]]
    assert [shown["model"][0]["message"], joined(shown["model"][1]["text"])] == got
    assert PROMPT not in got
    assert marked(shown["sent"][0]["text"], "original") == [NAME, MAIL, CARD]
    assert marked(shown["returned"][0]["text"], "original") == [NAME, MAIL, CARD]


@pytest.mark.parametrize(
    ("prompt", "values"),
    [
        (f"👩‍👩‍👧 𝔘 {NAME} \ud83d {MAIL}\r\n", [NAME, MAIL]),
        (f"{{PERSON}} {{EMAIL_ADDRESS[7]}} PERSON_k3x9w2mb [PERSON] {NAME}", [NAME]),
        (
            json.dumps({"card": 4012888888881881, "to": AWKWARD_NAME}),
            ["4012888888881881", json.dumps(AWKWARD_NAME)[1:-1]],
        ),
        ("Nothing personal.", []),
    ],
)
def test_any_prompt_is_shown_whole_with_its_values_marked(start, prompt, values):
    shown = run(start(), prompt=prompt)
    assert joined(shown["sent"][0]["text"]) == prompt
    assert marked(shown["sent"][0]["text"], "original") == values
    assert len(marked(card_of(shown["model"], "user")["text"], "token")) == len(values)
    assert shown["returned"][0]["kind"] == "answer"


@pytest.mark.parametrize("scope", ["conversation", "request"])
@pytest.mark.parametrize(
    ("key", "tool", "disclosed", "by_proxy"),
    [
        ("desk-key", "lookup", {"person"}, True),
        ("desk-key", "mail", {"email_address"}, False),
        ("books-key", "charge", {"credit_card"}, False),
        ("desk-key", "unlisted_tool", set(), False),
    ],
)
def test_each_of_the_operators_tools_gets_what_its_policy_says(
    start, policy, scope, key, tool, disclosed, by_proxy
):
    shown = run(start(policy | {"privacy": {"token_scope": scope}}), key, scenario="tools", tool=tool)
    got = shown["tools"][0]
    assert (got["tool"], got["by_proxy"]) == (tool, by_proxy)
    assert forms(got) == {
        name: "original" if name in disclosed else "token"
        for name in ("person", "email_address", "credit_card")
    }
    seen = json.dumps([shown["model"], [s for s in shown["wire"] if s["title"].endswith("model")]])
    assert not any(value in seen for value in (NAME, MAIL, CARD, "noor.haddad"))
    assert forms(shown["tools"][1])["contact"] == "original"


def test_a_direct_result_is_the_answer(start, policy):
    shown = run(start(policy, key="desk-key"), scenario="tools", tool="statement")
    [answer] = shown["returned"]
    assert answer["kind"] == "direct"
    assert marked(answer["text"], "original") == ["noor.haddad@larkfield.example"]


@pytest.mark.parametrize(
    ("key", "tool", "role"), [("desk-key", "charge", "books"), ("books-key", "mail", "desk")]
)
def test_the_denied_tool_is_one_that_this_caller_lacks(start, policy, key, tool, role):
    shown = run(start(policy), key, scenario="denied")
    assert shown["tools"] == [{"kind": "denied", "tool": tool, "reason": f"It needs the role `{role}`."}]
    assert next(card for card in shown["model"] if card["kind"] == "offer")["removed"] == [tool]
    assert (shown["returned"][0]["status"], shown["returned"][0]["code"]) == (403, "tool_not_authorized")


def test_a_policy_that_denies_everything_offers_nothing(start):
    shown = run(start({"tools": {"unlisted": "deny"}}), scenario="tools")
    assert shown["tools"] == []
    assert joined(shown["returned"][0]["text"]) == "I have no tool for that."


def test_it_follows_the_output_policy(start):
    shown = run(start({"output": {"action": "redact", "restore": ["PERSON"]}}))
    assert marked(shown["returned"][0]["text"], "original") == [NAME]
    assert marked(shown["returned"][0]["text"], "redacted") == ["[EMAIL_ADDRESS]", "[CREDIT_CARD]"]


def test_it_follows_inspection(start):
    def inspected(mode):
        house = {"kind": "rules", "mode": mode, "rules": [{"name": "cards", "phrases": ["with card"]}]}
        return run(start({"inspection": {"inspectors": {"house": house}, "input": ["house"]}}))

    blocked, monitored = inspected("block"), inspected("monitor")
    assert (blocked["model"], blocked["returned"][0]["code"]) == ([], "input_blocked")
    assert marked(blocked["sent"][0]["text"], "original") == [NAME, MAIL, CARD]
    assert monitored["returned"][1]["message"] == "Inspector `house` would have blocked the input: `cards`."


def test_it_leaves_no_trace_but_its_own_audit_line(start, policy, upstream, probe, caplog):
    caplog.set_level(logging.DEBUG, "coatcheck")
    with RedisServer() as server, redis.Redis.from_url(server.url) as vault:
        client = start(policy | {"privacy": {"key": KEY}, "vault": {"url": server.url}}, key="desk-key")

        def metrics():
            lines = httpx.get(f"{client.proxy.address}/metrics").text.splitlines()
            return [line for line in lines if not line.startswith("#") and "/inspector/" not in line]

        before = metrics()
        assert run(client, scenario="tools", tool="lookup")["tools"][0]["by_proxy"]
        assert run(client, scenario="denied")["tools"][0]["kind"] == "denied"
        assert metrics() == before
        assert vault.dbsize() == 0
    assert (upstream.requests, probe.tool_calls, probe.events) == ([], [], [])
    lines = [
        json.loads(record.getMessage()) for record in caplog.records if record.name.startswith("coatcheck")
    ]
    assert [(line["route"], line["caller"]) for line in lines] == [("/inspector/run", "key:desk")] * 2
    assert not any(value in caplog.text for value in (NAME, MAIL, CARD, "desk-key"))


def test_it_takes_the_credentials_of_the_api_and_gives_none_away(start, policy):
    client = start(policy, key="wrong")
    assert post(client).json()["error"]["code"] == "invalid_api_key"
    assert httpx.get(f"{client.proxy.address}/inspector/scenarios").status_code == 401
    assert httpx.get(f"{client.proxy.address}/inspector/mode").json() == {"needs_key": True}
    assert "desk-key" not in post(client, "desk-key", scenario="tools").text


def test_it_acts_only_as_the_authenticated_caller(start, policy):
    client = start(policy, key="desk-key")
    assert post(client, scenario="denied", roles=["books"]).status_code == 400
    assert post(client, scenario="tools", tool="charge").status_code == 400


def test_it_follows_a_custom_authorizer(start, policy):
    client = start(policy, key="desk-key", authorizer=lambda _, tool: tool != "lookup")
    [denied] = run(client, scenario="denied")["tools"]
    assert (denied["tool"], denied["reason"]) == ("lookup", "Your own authorizer refused it.")


def test_it_shows_nobody_elses_traffic(start, policy, model, probe):
    client = start(policy, key="books-key")
    model.then("ok")
    client.chat.completions.create(model="m", messages=user(OTHER_NAME))
    token = probe.model_requests[0]["messages"][-1]["content"]
    assert OTHER_NAME not in post(client, "desk-key", prompt=f"Who is {token}?").text
    mails = [f"reader{n}@fernpost.example" for n in range(12)]
    with ThreadPoolExecutor(6) as pool:
        texts = pool.map(lambda mail: post(client, "desk-key", scenario="tools", prompt=mail).text, mails)
    assert [[mail for mail in mails if mail in text] for text in texts] == [[mail] for mail in mails]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"scenario": "other"}, 400),
        ({"prompt": " \n"}, 400),
        ({"prompt": 1}, 400),
        ({"documents": []}, 400),
        ({"tool": {}}, 400),
        ({"upstream": "other"}, 400),
        ({"upstream": {}}, 400),
        ({"prompt": "a" * MOST_CHARACTERS, "documents": "a"}, 413),
        ({"prompt": "👍" * MOST_CHARACTERS}, 200),
    ],
)
def test_a_wrong_request_gets_a_clear_refusal(start, body, status):
    assert post(start(), **body).status_code == status


@pytest.mark.parametrize(
    "path", ["", "/", "/page.js", "/recording.js", "/server.js", "/choosing.js", "/page.css", "/icon.svg"]
)
def test_the_page_may_load_nothing_from_elsewhere(start, policy, path):
    reply = httpx.get(
        f"{start(policy).proxy.address}/inspector{path}", follow_redirects=True
    ).raise_for_status()
    rules = dict(rule.split(None, 1) for rule in reply.headers["content-security-policy"].split(";"))
    assert rules["default-src"] == rules["frame-ancestors"] == rules["form-action"] == "'none'"
    assert set(rules.values()) == {"'none'", "'self'", "'script'"}


def test_an_unopened_inspector_imports_nothing():
    script = (
        "import sys, coatcheck_proxy.serving.server; print(*(m for m in sys.modules if 'coatcheck' in m))"
    )
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    loaded = {name for name in modules.split() if ".playground." in name or "testing" in name}
    assert loaded == {"coatcheck_proxy.playground.routes"}
