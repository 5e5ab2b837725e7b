"""Chat completions through the real SDK."""

import json

import openai
import pytest
from pydantic import BaseModel

from coatcheck.testing import Turn
from tests.support.analyzers import AWKWARD_NAME, CARD, MAIL, NAME, OTHER_NAME
from tests.support.replies import chunk, completion, streamed, text_of, tool, user, whole


class Contact(BaseModel):
    name: str
    mail: str


def test_the_model_gets_tokens_and_the_caller_originals(start, model, probe):
    model.then("Dear {PERSON}, we wrote to {EMAIL_ADDRESS}.")
    raw = start().chat.completions.with_raw_response.create(
        model="m", messages=user(f"{NAME}, {MAIL}, {OTHER_NAME}")
    )
    assert raw.parse().choices[0].message.content == f"Dear {NAME}, we wrote to {MAIL}."
    assert raw.headers["x-coatcheck-protected"] == "EMAIL_ADDRESS=1,PERSON=2"
    probe.assert_model_never_saw(NAME, MAIL, OTHER_NAME)
    probe.assert_no_open_sessions()


def test_a_stream_restores_content_and_reasoning(start, model, probe):
    model.then(Turn("Hello {PERSON}", reasoning="I should greet {PERSON}"))
    chunks = list(start().chat.completions.create(model="m", messages=user(NAME), stream=True))
    assert text_of(chunks) == f"Hello {NAME}"
    assert text_of(chunks, "reasoning_content") == f"I should greet {NAME}"
    assert chunks[-1].choices[0].finish_reason == "stop"
    probe.assert_model_never_saw(NAME)
    probe.assert_no_open_sessions()


@pytest.mark.parametrize("helper", ["parse", "stream"])
def test_structured_output_stays_valid_whatever_a_value_holds(start, model, probe, helper):
    client = start()
    model.then('{"name": "{PERSON}", "mail": "{EMAIL_ADDRESS}"}', "ok")
    request = {"model": "m", "messages": user(f"{AWKWARD_NAME} <{MAIL}>"), "response_format": Contact}
    if helper == "parse":
        message = client.chat.completions.parse(**request).choices[0].message
    else:
        with client.chat.completions.stream(**request) as stream:
            message = stream.get_final_completion().choices[0].message
    assert message.parsed == Contact(name=AWKWARD_NAME, mail=MAIL)
    # The SDK's message holds the restored values once more, under `parsed`.
    client.chat.completions.create(
        model="m", messages=[*request["messages"], message.model_dump(warnings=False), *user("Go on")]
    )
    probe.assert_model_never_saw("Jojo", MAIL)


@pytest.mark.parametrize("stream", [False, True])
def test_every_choice_is_restored(start, model, stream):
    model.then("To {PERSON}")
    client = start()
    if stream:
        with client.chat.completions.stream(model="m", messages=user(NAME), n=3) as events:
            reply = events.get_final_completion()
    else:
        reply = client.chat.completions.create(model="m", messages=user(NAME), n=3)
    assert [choice.message.content for choice in reply.choices] == [f"To {NAME}"] * 3


def test_no_field_of_a_request_carries_a_value(start, model, probe):
    model.then("ok")
    call = {"id": "a", "type": "function", "function": {"name": "f", "arguments": json.dumps({MAIL: [MAIL]})}}
    custom = {"id": "b", "type": "custom", "custom": {"name": "g", "input": f"to {MAIL}"}}
    start().chat.completions.create(
        model="m",
        messages=[
            {"role": "developer", "content": [{"type": "text", "text": MAIL, "vendor": {"note": MAIL}}]},
            {"role": "user", "content": "hi", "name": MAIL},
            {"role": "assistant", "refusal": MAIL, "reasoning_content": MAIL, "tool_calls": [call, custom]},
            {"role": "assistant", "function_call": {"name": "f", "arguments": '{"to": "' + MAIL}},
            {"role": "tool", "tool_call_id": "a", "content": json.dumps({"inner": json.dumps({"to": MAIL})})},
        ],
        tools=[tool("f", to={"enum": [MAIL], "description": f"like {MAIL}"})],
        prediction={"type": "content", "content": MAIL},
        stop=[MAIL],
        metadata={MAIL: MAIL},
        user=MAIL,
        safety_identifier=MAIL,
        prompt_cache_key=MAIL,
        web_search_options={"user_location": {"type": "approximate", "approximate": {"city": MAIL}}},
        extra_body={"documents": [{"text": MAIL}], "novel": {"deep": [MAIL], "signature": f"Yours, {MAIL}"}},
        extra_headers={"x-user": MAIL, "cookie": f"who={MAIL}"},
        extra_query={"who": MAIL},
    )
    probe.assert_model_never_saw(MAIL, "fernpost")


def test_headers_and_queries_are_not_passed_on(start, model, upstream):
    model.then("ok")
    start().chat.completions.create(
        model="m",
        messages=user("hi"),
        extra_headers={"x-user": MAIL, "openai-project": "p1"},
        extra_query={"q": MAIL},
    )
    [request] = upstream.requests
    assert (request.headers["authorization"], request.headers["openai-project"]) == ("Bearer sk-test", "p1")
    assert "fernpost" not in f"{request.headers} {request.url}"


def test_what_is_not_replaced_arrives_as_it_was_sent(start, model, probe):
    model.then("ok")
    signature = "c2VjcmV0/4012888888881881/sk-abcdefghijklmnopqrstuvwxyz012345+=="
    call = {"id": "4012888888881881", "type": "function", "function": {"name": "f", "arguments": "{ }"}}
    details = [
        {"type": "reasoning.encrypted", "data": signature},
        {"type": "reasoning.text", "signature": signature},
    ]
    messages = [
        {
            "role": "system",
            "content": [{"type": "text", "text": "Be kind \ud83d", "cache_control": {"type": "x"}}],
        },
        {
            "role": "assistant",
            "content": None,
            "reasoning_details": details,
            "tool_calls": [call | {"extra_content": {"google": {"thought_signature": signature}}}],
        },
        {"role": "tool", "tool_call_id": "4012888888881881", "content": '{"z": 12.50, "a": 1e3}'},
    ]
    body = {
        "model": "m",
        "messages": messages,
        "seed": 2**70,
        "logit_bias": {"4012": 1},
        "zeta": 1,
        "alpha": None,
    }
    start().post("/chat/completions", content=json.dumps(body).encode(), cast_to=object)
    assert json.dumps(probe.model_requests[0]) == json.dumps(body)


@pytest.mark.without_note
def test_json_in_a_result_keeps_its_spelling_around_a_replaced_number(start, model, probe):
    model.then("ok")
    result = '{"price": 12.50,  "card": 4012888888881881, "n": 123456789012345678901234567890}'
    start().chat.completions.create(
        model="m", messages=[{"role": "tool", "tool_call_id": "a", "content": result}]
    )
    sent = probe.model_requests[0]["messages"][0]["content"]
    assert sent == result.replace("4012888888881881", json.dumps(json.loads(sent)["card"]))
    assert json.loads(sent)["card"].startswith("CREDIT_CARD_")


@pytest.mark.parametrize(
    ("scope", "headers", "same_in_one", "same_across"),
    [
        ("conversation", {}, True, False),
        ("conversation", {"x-coatcheck-conversation": "7"}, True, True),
        ("request", {}, False, False),
        ("caller", {}, True, True),
    ],
)
@pytest.mark.without_note
def test_the_scope_decides_where_a_value_keeps_its_token(
    start, model, probe, scope, headers, same_in_one, same_across
):
    client = start({"privacy": {"token_scope": scope}}).with_options(default_headers=headers)
    model.then(*["ok"] * 4)
    for opening, caller in (
        ("Hi", client),
        ("Hi", client),
        ("Hello", client),
        ("Hi", client.with_options(api_key="b")),
    ):
        caller.chat.completions.create(model="m", messages=user(opening) + user(NAME))
    first, again, other, foreign = (request["messages"][1]["content"] for request in probe.model_requests)
    assert (first == again, first == other, first == foreign) == (same_in_one, same_across, False)


def test_citations_follow_the_restored_text(start, upstream):
    citation = {"start_index": 21, "end_index": 26, "title": "About {PERSON}", "url": "https://a.example"}
    message = {
        "content": "{PERSON} says hello",
        "annotations": [{"type": "url_citation", "url_citation": citation}],
    }
    client = start()
    upstream.override = whole(completion(message))
    replies = [client.chat.completions.create(model="m", messages=user(NAME))]
    upstream.override = streamed([chunk({"role": "assistant", **message}), chunk(finish="stop")])
    with client.chat.completions.stream(model="m", messages=user(NAME)) as stream:
        replies.append(stream.get_final_completion())
    for reply in replies:
        cited = reply.choices[0].message.annotations[0].url_citation
        assert reply.choices[0].message.content[cited.start_index : cited.end_index] == "hello"
        assert cited.title == f"About {NAME}"


def test_refusals_and_echoed_metadata_are_restored(start, upstream):
    upstream.override = whole(completion({"refusal": "Not for {PERSON}"}) | {"metadata": {"who": "{PERSON}"}})
    reply = start().chat.completions.create(model="m", messages=user(NAME))
    assert (reply.choices[0].message.refusal, reply.metadata) == (f"Not for {NAME}", {"who": NAME})


def test_upstream_errors_keep_status_body_and_rate_limits(start, upstream, probe):
    headers = {"retry-after": "7", "x-ratelimit-remaining-tokens": "0", "set-cookie": "a=b"}
    upstream.override = whole({"error": {"message": "Slow down", "code": "rate_limit"}}, 429, headers)
    with pytest.raises(openai.RateLimitError) as caught:
        start().chat.completions.create(model="m", messages=user(CARD))
    assert caught.value.body == {"message": "Slow down", "code": "rate_limit"}
    assert [caught.value.response.headers.get(name) for name in headers] == ["7", "0", None]
    probe.assert_no_open_sessions()


def test_a_redirect_is_not_handed_to_the_sdk_which_would_resend_the_originals(start, upstream, probe):
    upstream.override = whole({}, 307, {"location": f"{upstream.base_url}/chat/completions"})
    with pytest.raises(openai.InternalServerError) as caught:
        start().chat.completions.create(model="m", messages=user(CARD))
    assert caught.value.code == "upstream_invalid_response"
    probe.assert_model_never_saw(CARD)


def test_a_client_that_offers_http_2_as_javas_does_is_served(start, model):
    model.then("{PERSON}", "{PERSON}")
    client = start().with_options(default_headers={"connection": "Upgrade, HTTP2-Settings", "upgrade": "h2c"})
    for _ in range(2):
        assert (
            client.chat.completions.create(model="m", messages=user(NAME)).choices[0].message.content == NAME
        )


def test_models_are_listed(start):
    assert [entry.id for entry in start().models.list()] == ["scripted"]


@pytest.mark.without_note
def test_media_passes_only_when_allowed_and_its_names_are_still_scanned(start, model, probe):
    model.then("ok")
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,4012888888881881"}}
    link = {"type": "image_url", "image_url": {"url": f"https://cdn.example/a.png?for={MAIL}"}}
    file = {
        "type": "file",
        "file": {"filename": f"{NAME}.pdf", "file_data": "data:application/pdf;base64,AAAA"},
    }
    start({"privacy": {"media": "pass"}}).chat.completions.create(
        model="m", messages=user([picture, link, file])
    )
    assert probe.model_requests[0]["messages"][0]["content"][0] == picture
    probe.assert_model_never_saw(MAIL, NAME)


def test_a_dry_run_shows_tokens_and_spans_in_code_points(start, probe):
    text = f"🙂 Mail {MAIL}"
    result = start().post("/scan", body={"text": text}, cast_to=object)
    [span] = result["spans"]
    assert (text[span["start"] : span["end"]], span["type"], span["providers"]) == (
        MAIL,
        "EMAIL_ADDRESS",
        ["patterns"],
    )
    assert result["text"].startswith("🙂 Mail EMAIL_ADDRESS_")
    probe.assert_model_not_called()
