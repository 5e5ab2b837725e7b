"""The demo's API through the real SDK, and the command that starts it."""

import json
import os
import re
import signal
import subprocess
import sys

import httpx
import openai
import pytest
from pydantic import BaseModel

from tests.support.analyzers import CARD, MAIL, NAME, PHONE
from tests.support.replies import text_of, tool, user

TEXT = {"type": "string"}


class Contact(BaseModel):
    name: str
    email: str
    visits: int


@pytest.fixture
def client(demo):
    with openai.OpenAI(base_url=demo.base_url, api_key="demo-support", max_retries=0) as client:
        yield client


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_every_route_answers(client):
    assert [model.id for model in client.models.list()] == ["scripted"]
    raw = client.chat.completions.with_raw_response.create(model="m", messages=user(NAME))
    assert raw.headers["x-coatcheck-protected"] == "PERSON=1"
    assert NAME in raw.parse().choices[0].message.content
    assert NAME in text_of(list(client.chat.completions.create(model="m", messages=user(NAME), stream=True)))
    assert NAME in client.responses.create(model="m", input=NAME).output_text
    assert NAME in client.completions.create(model="m", prompt=NAME).choices[0].text
    assert len(client.embeddings.create(model="m", input=[NAME, MAIL]).data) == 2
    assert not client.moderations.create(input=NAME).results[0].flagged


def test_structured_output_follows_its_schema(client):
    expected, prompt = Contact(name=NAME, email=MAIL, visits=1), f"{MAIL} is {NAME}"
    reply = client.chat.completions.parse(model="m", messages=user(prompt), response_format=Contact)
    assert reply.choices[0].message.parsed == expected
    assert client.responses.parse(model="m", input=prompt, text_format=Contact).output_parsed == expected


def test_a_tool_loop_runs_through_the_callback(client):
    messages, tools = user(f"Find {NAME}"), [tool("crm_lookup", full_name=TEXT)]
    message = (
        client.chat.completions.create(model="m", messages=messages, tools=tools).choices[0].message.to_dict()
    )
    reply = client.post("/tool-calls/execute", body={"tool_calls": message["tool_calls"]}, cast_to=object)
    result = reply["results"][0]["message"]
    assert "PHONE_NUMBER_" in result["content"]
    last = client.chat.completions.create(model="m", messages=[*messages, message, result], tools=tools)
    assert PHONE in last.choices[0].message.content


def test_the_tool_that_the_prompt_names_gets_only_its_types(client):
    tools = [tool("crm_lookup"), tool("send_sms", phone=TEXT, card=TEXT)]
    reply = client.chat.completions.create(model="m", messages=user(f"send_sms {PHONE}: {CARD}"), tools=tools)
    arguments = json.loads(reply.choices[0].message.tool_calls[0].function.arguments)
    assert arguments["phone"] == PHONE
    assert arguments["card"].startswith("CREDIT_CARD_")


@pytest.mark.parametrize(
    ("key", "prompt", "called"),
    [
        ("demo-finance", "Refund my card", "refund"),
        ("demo-finance", [{"type": "text", "text": "refund it, then use crm_lookup"}], "refund"),
        ("demo-support", "Use send_sms, not crm_lookup", "send_sms"),
        ("demo-support", "refund my card", None),
        ("demo-support", "Hello", "crm_lookup"),
    ],
)
def test_no_other_tool_is_called_than_the_one_asked_for(client, key, prompt, called):
    tools = [tool("crm_lookup"), tool("send_sms"), tool("refund")]
    reply = client.with_options(api_key=key).chat.completions.create(
        model="m", messages=user(prompt), tools=tools
    )
    calls = reply.choices[0].message.tool_calls
    assert (calls and calls[0].function.name) == called


def test_tool_choice_goes_before_the_prompt(client):
    reply = client.responses.create(
        model="m",
        input="Use find",
        tools=[{"type": "function", "name": name} for name in ("find", "find_order")],
        tool_choice={"type": "function", "name": "find_order"},
    )
    assert reply.output[0].name == "find_order"


@pytest.mark.parametrize(
    ("prompt", "called"),
    [
        ("Text Maria Keller, then look her up", ["send_sms", "crm_lookup"]),
        ("Use send_sms to tell Maria Keller about her refund", ["send_sms"]),
        ("Send her an SMS. Don't use the crm_lookup tool.", ["send_sms"]),
        ("Call the REFUND tool and find Maria Keller", ["refund"]),
        ("I want a refund", ["refund"]),
        ("Find refund@fernpost.example", ["crm_lookup"]),
    ],
)
def test_a_dry_run_calls_what_the_prompt_asks_for_in_its_order(demo, prompt, called):
    body, headers = {"scenario": "denied", "prompt": prompt}, {"authorization": "Bearer demo-support"}
    shown = httpx.post(f"{demo.address}/inspector/run", json=body, headers=headers).json()
    assert [card["tool"] for card in shown["model"] if card["kind"] == "call"] == called


@pytest.mark.parametrize("wrong", [{"n": 10**9}, {"n": "two"}, {"response_format": "json"}])
def test_a_request_that_a_provider_would_refuse_gets_400(client, wrong):
    with pytest.raises(openai.BadRequestError):
        client.chat.completions.create(model="m", messages=user(NAME), extra_body=wrong)


def test_the_command_shows_every_example_with_default_detection(upstream):
    # Settings in the environment are meant for `serve`.
    env = os.environ | {
        "COATCHECK_UPSTREAM__BASE_URL": upstream.base_url,
        "COATCHECK_PRIVACY__ENABLED": "false",
    }
    command = [sys.executable, "-m", "coatcheck_proxy", "demo", "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, env=env
    ) as process:
        try:
            page = next(
                found[0] for line in process.stderr if (found := re.search(r"http\S+/inspector", line))
            )
            assert "Coatcheck" in httpx.get(page, timeout=60).text

            def found(scenario):
                headers = {"authorization": "Bearer demo-support"}
                shown = httpx.post(
                    f"{page}/run", json={"scenario": scenario}, headers=headers, timeout=60
                ).json()
                return {p["text"]: p["type"] for c in shown["sent"] for p in c.get("text", ()) if "type" in p}

            maria = {"Maria Keller": "PERSON", "maria.keller@fernpost.example": "EMAIL_ADDRESS"}
            assert found("tools") == maria
            assert found("chat") == maria | {CARD: "CREDIT_CARD", PHONE: "PHONE_NUMBER"}
            assert found("denied") == {"Daniel Okafor": "PERSON", "5555 5555 5555 4444": "CREDIT_CARD"}
            assert list(found("rag").values()) == ["PERSON", "IBAN_CODE", "PERSON", "EMAIL_ADDRESS"]
            with openai.OpenAI(base_url=page.replace("/inspector", "/v1"), api_key="demo-guest") as client:
                assert MAIL in client.responses.create(model="m", input=MAIL).output_text
            assert upstream.requests == []
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=30)[1]
        finally:
            process.kill()
