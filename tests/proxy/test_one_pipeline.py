"""Properties that hold across the whole pipeline, whatever a reply says and however it is cut."""

import itertools
import json

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coatcheck.events import Crossing, UnresolvedTokens
from coatcheck.testing import fill
from coatcheck_proxy.wire.base import Reader
from coatcheck_proxy.wire.formats import WIRES
from coatcheck_proxy.wire.parts import Call, ReplyParts, Step
from tests.support.analyzers import AWKWARD_NAME, KEY, MAIL, OTHER_NAME
from tests.support.replies import chunk, completion, streamed, text_chunks, text_of, user, whole

RECORD = {"role": "system", "content": f"account number: 88231907, cvv 417, {AWKWARD_NAME}, {MAIL}"}
VALUES = ("88231907", "417", "Neil", MAIL)
SPELLINGS = [str, str.lower, str.upper, lambda token: token.replace("_", "\\_")]
TYPES = ["{ACCOUNT_NUMBER}", "{CREDIT_CARD}", "{PERSON}", "{EMAIL_ADDRESS}"]
WORDS = [" ", "s", "\n", '{"a": "', '"}', "![](//e/", ")", "PERS", "PERSON_zzzzzzzz", OTHER_NAME, "x" * 1985]
replies = st.lists(
    st.sampled_from(WORDS) | st.tuples(st.sampled_from(TYPES), st.sampled_from(SPELLINGS)), max_size=8
)


def spelled(words, request):
    return "".join(word if isinstance(word, str) else word[1](fill(word[0], request)) for word in words)


@pytest.mark.parametrize("output", [{}, {"action": "redact", "restore": ["ACCOUNT_NUMBER", "PERSON"]}])
@pytest.mark.without_note
def test_streamed_and_plain_give_the_same_text_counts_and_next_request(start, upstream, probe, output):
    # Two proxies with one key, so that neither's memory can stand in for the other's.
    clients, names = [start({"output": output, "privacy": {"key": KEY}}) for _ in range(2)], itertools.count()

    def exchange(client, words, cuts, name):
        def events(request):
            text = spelled(words, request)
            return text_chunks(text[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True))

        async def plain(request):
            return await whole(completion({"content": spelled(words, request)}))({})

        request = {
            "model": "m",
            "messages": [RECORD, *user("Go")],
            "extra_headers": {"x-coatcheck-conversation": name},
        }
        upstream.override = plain if cuts is None else streamed(events)
        probe.events.clear()
        reply = client.chat.completions.create(**request, stream=cuts is not None)
        text = reply.choices[0].message.content if cuts is None else text_of(reply)
        counts = [event for event in probe.events if isinstance(event, Crossing | UnresolvedTokens)]
        written = spelled(words, probe.model_requests[-1])
        upstream.override = whole(completion({"content": "ok"}))
        client.chat.completions.create(
            **request | {"messages": [*user("Go"), {"role": "assistant", "content": text}]}
        )
        return text, counts, probe.model_requests[-1], written

    @settings(max_examples=40)
    @given(replies, st.lists(st.integers(0, 60) | st.integers(1980, 2030), max_size=30).map(sorted))
    def check(words, cuts):
        name = str(next(names))
        as_plain = exchange(clients[0], words, None, name)
        assert exchange(clients[1], words, cuts, name) == as_plain
        _, _, next_request, written = as_plain
        assert output or next_request["messages"][1]["content"] == written

    check()


keys = st.sampled_from(
    ["signature", "type", "id", "format", "maximum", "data", "url", "encrypted_content", "text"]
)
extras = st.dictionaries(
    keys, st.sampled_from(["none", "thinking", "x.encrypted", "c2lnbmF0dXJlIG9mIHRoZSBtb2RlbA", 1])
)


def test_adding_a_key_never_unmasks_a_value_and_the_way_in_adds_no_original(start, upstream, probe):
    client = start({"privacy": {"media": "pass"}})
    upstream.override = whole(completion({"content": "ok"}))
    headers = {"x-coatcheck-conversation": "one"}
    client.chat.completions.create(model="m", messages=[RECORD], extra_headers=headers)
    tokens = fill(" ".join(TYPES), probe.model_requests[0]).split()

    @settings(max_examples=40)
    @given(extras, keys, st.sampled_from([88231907, "88231907", MAIL]), st.sampled_from(tokens))
    def check(extra, key, value, token):
        data = extra | {key: value, "note": token}
        image = {"type": "image_url", "image_url": {"url": f"https://h.example/{token}?u={MAIL}"}}
        messages = [RECORD, {"role": "user", "content": [image], "vendor": data}, *user(json.dumps(data))]
        client.chat.completions.create(
            model="m", messages=messages, extra_body={"x": data}, extra_headers=headers
        )
        probe.assert_model_never_saw("88231907", "Neil", MAIL)

    check()


class Forgetful(Reader):
    """A format that says where a call is, and nothing about holding it."""

    def read(self, data, nesting):
        event = json.loads(data)
        parts = ReplyParts(calls=[Call(event["call"])] if "call" in event else [])
        return [Step(event, parts=parts)]

    def finish(self):
        return []

    def encode(self, event):
        return b"data: %b\n\n" % json.dumps(event).encode()


def test_the_pipeline_holds_a_call_whatever_the_format_does(start, upstream, monkeypatch):
    monkeypatch.setattr(WIRES["chat/completions"], "stream", Forgetful)
    upstream.override = streamed([chunk(), {"call": "mail"}, {"after": 1}, {"call": "refund"}], done=False)
    client = start({"tools": {"unlisted": "deny", "policies": {"mail": {}}}})
    body = {"model": "m", "messages": user("Hi"), "stream": True}
    text = httpx.post(f"{client.proxy.base_url}/chat/completions", json=body).text
    assert "tool_not_authorized" in text and "mail" not in text and '"after"' not in text
