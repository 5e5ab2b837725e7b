"""Seeded conversations: what was protected stays protected, and what was sent stays as it was sent."""

import base64
import json
import random
import re

import pytest

from coatcheck.testing import fill
from tests.support.analyzers import NAME, OTHER_NAME
from tests.support.loop import ask
from tests.support.replies import chunk, completion, streamed, tool, user, whole

pytestmark = pytest.mark.without_note
TYPES = ["SECRET", "ACCOUNT_NUMBER", "DATE_OF_BIRTH", "PERSON"]
POLICY = {"tools": {"policies": {"save": {"disclose": TYPES}}}}
TOOLS = [tool("save")]


def record(seeded):
    """Values that only their labels give away, and the text that has the labels."""
    password = "".join(seeded.choices("abcdefghjkXYZ", k=8)) + f"{seeded.randrange(10, 99)}!q"
    account, born = (
        str(seeded.randrange(10**7, 10**8)),
        f"{seeded.randrange(10, 28)} March 19{seeded.randrange(50, 99)}",
    )
    lines = [base64.b64encode(seeded.randbytes(48)).decode() for _ in range(3)]
    marker = "PRIVATE KEY"
    key = "\n".join([f"-----BEGIN {marker}-----", *lines, f"-----END {marker}-----"])
    text = f"{NAME}\npassword: {password}\naccount number: {account}\ndate of birth: {born}\n{key}"
    return text, [password, account, born], lines


def turn(seeded):
    """A reply with signed reasoning, and tokens as models really write them."""

    def message(request):
        person, *tokens = fill(
            "{PERSON} {SECRET} {SECRET[1]} {ACCOUNT_NUMBER} {DATE_OF_BIRTH}", request
        ).split()
        said = (
            f"{person}s Konto {tokens[2].lower()}, sagt {OTHER_NAME}: {' '.join(tokens)} ({seeded.random()})"
        )
        arguments = json.dumps({"values": tokens, "n": seeded.random()})
        call = {
            "id": f"call_{seeded.random()}",
            "type": "function",
            "function": {"name": "save", "arguments": arguments},
        }
        signed = {"type": "reasoning.text", "index": 0, "text": f"Ich suche {said}", "signature": "c2ln"}
        return {"content": said, "reasoning_details": [signed], "tool_calls": [call]}

    async def answer(request):
        answer.wrote = wrote = message(answer.first or request)
        answer.first = answer.first or request
        if not request.get("stream"):
            return await whole(completion(wrote, "tool_calls"))({})
        pieces = [
            chunk({"content": wrote["content"][at : at + 9]}) for at in range(0, len(wrote["content"]), 9)
        ]
        first = chunk({"role": "assistant", "reasoning_details": wrote["reasoning_details"]})
        calls = chunk({"tool_calls": [wrote["tool_calls"][0] | {"index": 0}]}, "tool_calls")
        return await streamed([first, *pieces, calls])({})

    answer.first = None
    return answer


def result_of(reply, text):
    return {"role": "tool", "tool_call_id": reply["tool_calls"][0]["id"], "content": text}


def respaced(messages, seeded):
    for call in (call for message in messages for call in message.get("tool_calls") or ()):
        parsed = json.loads(call["function"]["arguments"])
        call["function"]["arguments"] = json.dumps(parsed, indent=seeded.choice([1, 2]), sort_keys=True)
    return messages


def with_footers(messages, seeded):
    return [
        m | {"content": f"**Bot:** {m['content']}\n-- sent"} if m["role"] == "assistant" else m
        for m in messages
    ]


def summarized(messages, seeded):
    replies = [message["content"] for message in messages if message["role"] == "assistant"]
    return user(
        seeded.choice([str, json.dumps, lambda text: json.dumps({"s": json.dumps([text])})])(
            f"So far: {replies}"
        )
    )


def trimmed(messages, seeded):
    return messages[1:] or messages


def test_no_value_that_was_once_protected_reaches_the_provider(start, upstream, probe, shared):
    config = shared | POLICY
    config["vault"] |= {"memory_entries": 600}
    workers = [start(config), start(config)]
    for seed in range(8):
        seeded = random.Random(seed)
        text, values, lines = record(seeded)
        upstream.override, messages = turn(seeded), user(text)
        reply = ask(seeded.choice(workers), messages, tools=TOOLS, stream=seed % 2 == 1)
        assert all(value in reply["content"] for value in values)
        quoted = f"bad key at {lines[1]}, near {lines[2][seed : seed + 20]}"
        messages = [*messages, reply, result_of(reply, quoted)]
        upstream.override = whole(completion({"content": "ok"}))
        noise = " ".join(f"u{seed}x{n}@noise.example" for n in range(700))
        ask(workers[0].with_options(api_key="another"), user(noise))
        if seed % 4 == 0:
            workers[1] = start(config)
        for change in [trimmed, *seeded.sample([respaced, with_footers, summarized, trimmed], 3)]:
            messages = change(messages, seeded)
            ask(seeded.choice(workers), messages, tools=TOOLS)
        probe.assert_model_never_saw(
            *values, lines[0], lines[1][:15], lines[2][seed + 3 : seed + 18], "Marisol"
        )
        probe.model_requests.clear()


@pytest.mark.parametrize(
    "opening", [[], user("Hi"), [{"role": "system", "content": "Write to help@acme.example"}]]
)
def test_each_request_is_a_prefix_of_the_next_and_replies_go_back_as_written(
    start, upstream, probe, shared, opening
):
    config, seeded = shared | POLICY, random.Random(len(str(opening)))
    workers, (text, _, _) = [start(config), start(config)], record(seeded)
    upstream.override = whole(completion({"content": "Hello"}))
    messages = [*opening, *user("My reference is 55120934")]
    messages += [ask(workers[0], messages, tools=TOOLS), *user(text)]
    before, upstream.override = probe.model_requests[-1]["messages"], turn(seeded)
    wrote = None
    for number in range(5):
        reply = ask(seeded.choice(workers), messages, tools=TOOLS, stream=number % 2 == 1)
        now = probe.model_requests[-1]["messages"]
        assert json.dumps(now).startswith(json.dumps(before)[:-1])
        if wrote:
            echoed = now[len(before)]
            assert (echoed["content"], echoed["reasoning_details"]) == (
                wrote["content"],
                wrote["reasoning_details"],
            )
            assert (
                echoed["tool_calls"][0]["function"]["arguments"]
                == wrote["tool_calls"][0]["function"]["arguments"]
            )
            assert re.fullmatch(r"account number: \w+_\w{8}, PERSON_\w{8}", now[-1]["content"])
        before, wrote = now, upstream.override.wrote
        messages += [reply, result_of(reply, f"account number: 55120934, {OTHER_NAME}")]
        workers[number % 2] = start(config)
    assert "55120934" in before[len(opening)]["content"]
