"""Ways in which a value could reach the provider, or the wrong value the caller, beside the message's text."""

import json
import re

import httpx
import openai
import pytest

from coatcheck.schemas.admitting import without_tokens
from coatcheck.testing import ToolCall, fill
from coatcheck.text.decoded import View
from tests.support.analyzers import MAIL, NAME, Words, engine_of
from tests.support.loop import ask
from tests.support.replies import chunk, completion, streamed, text_of, tool, user, whole

pytestmark = pytest.mark.without_note
both_ways = pytest.mark.parametrize("stream", [False, True], ids=["plain", "streamed"])
IBAN, CARD_NUMBER = "DE89370400440532013000", 4111111111111111
BLOB = "CpcBAdHtim9-88231907-Zx8kQ2mVw7Lp4sTy/4111111111111111/aB="


@pytest.fixture
def sent(start, model, probe):
    """What the model gets for a chat request with these fields."""

    def sent(config=None, **body):
        model.then("ok")
        start(config).post(
            "/chat/completions", body={"model": "m", "messages": user("Hi")} | body, cast_to=object
        )
        return probe.model_requests[-1]

    return sent


def refusal(sent, probe, **body):
    with pytest.raises(openai.BadRequestError) as refused:
        sent(**body)
    probe.assert_model_not_called()
    return refused.value.body["message"]


def test_a_token_in_an_address_that_the_provider_fetches_stays_a_token(start, model, probe):
    client, messages = start({"privacy": {"media": "pass"}}), user("My password: Tr0ub4dor-xyz9!")
    model.then(ToolCall("view", {"url": "https://img.example/a.png?k={SECRET}&u=bob@fernpost.example"}), "ok")
    call = ask(client, messages, tools=[tool("view")])["tool_calls"][0]
    url = json.loads(call["function"]["arguments"])["url"]
    ask(client, [*messages, *user([{"type": "image_url", "image_url": {"url": url}}])])
    got = probe.model_requests[1]["messages"][1]["content"][0]["image_url"]["url"]
    assert re.fullmatch(re.escape(url.split("bob")[0]) + r"EMAIL_ADDRESS_\w{8}", got)
    probe.assert_model_never_saw("Tr0ub4dor")


@pytest.mark.parametrize(
    "more", [{}, {"signature": "none"}, {"type": "x.encrypted"}, {"a": {"signature": BLOB}}]
)
def test_a_key_named_signature_exempts_only_its_own_string(sent, more):
    got = sent(vendor={"id": IBAN, "card": CARD_NUMBER, "format": MAIL, **more})["vendor"]
    assert [got.pop(key)[:4] for key in ("id", "card", "format")] == ["IBAN", "CRED", "EMAI"]
    assert got == more


@pytest.mark.parametrize("value", [NAME, IBAN, MAIL, str(CARD_NUMBER)])
def test_personal_data_under_the_key_signature_is_replaced(sent, probe, value):
    sent(vendor={"signature": value}, signature=value, other={"thought_signatures": [BLOB, value]})
    assert value not in json.dumps(probe.model_requests).replace(BLOB, "")
    assert probe.model_requests[0]["other"]["thought_signatures"][0] == BLOB


def test_a_number_in_an_unknown_field_is_replaced_and_a_setting_is_not(sent):
    parts = [{"type": "text", "text": "account number: 88231907, PIN: 4096", "card": CARD_NUMBER}]
    got = sent(messages=user(parts), account=88231907, nested={"ref": [88231907]}, max_tokens=4096, top_a=0.5)
    token = fill("{ACCOUNT_NUMBER}", got["messages"])
    assert (got["account"], got["nested"], got["max_tokens"], got["top_a"]) == (
        token,
        {"ref": [token]},
        4096,
        0.5,
    )
    assert got["messages"][0]["content"][0]["card"].startswith("CREDIT_CARD_")


@pytest.mark.parametrize(
    "name",
    ["pay_88231907", "pay88231907", "payTo88231907Now", "ask_marisol_okonkwo_hale", "askMarisolOkonkwoHale"],
)
def test_a_tool_named_after_a_masked_value_is_refused(sent, probe, name):
    messages = user(f"{NAME}, account number: 88231907")
    assert "name of a tool" in refusal(sent, probe, messages=messages, tools=[tool(name)])


def test_a_tool_whose_name_is_an_ordinary_word_is_not_refused(sent):
    tools = [tool("get_weather"), tool("call_marisol"), tool("password_reset2")]
    got = sent(messages=user(f'{NAME} has password: "weather"'), tools=tools)
    assert [entry["function"]["name"] for entry in got["tools"]] == [
        "get_weather",
        "call_marisol",
        "password_reset2",
    ]


def test_a_masked_number_is_found_with_a_fraction_or_glued_to_a_word(sent, probe):
    sent(messages=user("account number: 88231907"), ref=88231907.0, user="cust88231907")
    probe.assert_model_never_saw("88231907")


def test_only_a_schema_has_exempt_keywords(sent):
    data = {"type": "marisol_okonkwo_hale", "maximum": CARD_NUMBER}
    result = {"role": "tool", "tool_call_id": "a", "content": json.dumps(data)}
    tools = [tool("pay", amount={"type": "integer", "maximum": CARD_NUMBER})]
    got = sent(messages=[*user(NAME), result], tools=tools)
    assert [value[:6] for value in json.loads(got["messages"][1]["content"]).values()] == ["PERSON", "CREDIT"]
    assert without_tokens(got["tools"]) == tools


def test_json_lines_stay_valid(sent):
    lines = '{"phone": 4915112345678}\r\n\r\nTraceback, C:\\x\n{"to": "ilse\\u0040fernpost.example"}\n'
    first, _, trace, last = sent(messages=user(lines))["messages"][0]["content"].splitlines()
    assert (json.loads(first)["phone"][:5], trace, json.loads(last)["to"][:5]) == (
        "PHONE",
        "Traceback, C:\\x",
        "EMAIL",
    )


def test_words_in_field_names_are_not_guessed_from_their_letters(start, upstream):
    upstream.override = whole(
        completion({"content": "ok"}) | {"problem": "{PERSON}", "probe_note": "{PERSON}"}
    )
    parts = [{"type": "user_profile", "text": NAME}, {"type": "file_summary", "text": "short"}]
    reply = start().chat.completions.create(model="m", messages=user(parts))
    assert (reply.problem, reply.probe_note) == (NAME, NAME)


@pytest.mark.parametrize("field", [{"images": []}, {"audio": {}}, {"images": ""}])
def test_an_empty_list_of_images_is_no_media(sent, field):
    assert sent(messages=[user("Hi")[0] | field])["messages"] == [user("Hi")[0] | field]


def test_azure_signs_in_to_its_search_index(sent):
    secret = "mongodb+srv://app:Vq7-lantern-44@db.example/?tls=true; User ID=app"
    authentication = {"type": "connection_string", "connection_string": secret}
    embedder = {"type": "endpoint", "authentication": {"type": "api_key", "key": "4012888888881881"}}
    parameters = {"authentication": authentication, "embedding_dependency": embedder}
    sources = [{"type": "azure_cosmos_db", "parameters": parameters}]
    assert sent(data_sources=sources)["data_sources"] == sources


def test_a_search_filter_with_personal_data_is_refused(start, sent, model, probe):
    sources = [{"type": "azure_search", "parameters": {"filter": f"owner eq '{MAIL}'"}}]
    assert "privacy.allow" in refusal(sent, probe, data_sources=sources)
    search = {
        "type": "file_search",
        "vector_store_ids": ["v"],
        "filters": {"type": "eq", "key": "to", "value": MAIL},
    }
    with pytest.raises(openai.BadRequestError, match=r"privacy\.allow"):
        start().responses.create(model="m", input="Hi", tools=[search])
    model.then("ok")
    start(
        {"privacy": {"allow": [MAIL]}}, engine=engine_of(Words({MAIL: "EMAIL_ADDRESS"}), allow=[MAIL])
    ).responses.create(model="m", input="Hi", tools=[search])
    assert probe.model_requests[0]["tools"] == [search]


@both_ways
@pytest.mark.parametrize("said", ["password: {}", 'My password is "{}"', "PASSWORD={}"])
@pytest.mark.parametrize("password", ["Kp4!x7q\\bWz!8", "Ab3\\/zz!9", 'p@ss"w0rd9', "x\\u0041\\\\9!"])
def test_a_password_comes_back_exactly_at_any_depth_of_json(start, model, stream, said, password):
    client = start(engine=engine_of(Words({View(password).text: "SECRET"})))
    inner = json.dumps({"password": "{SECRET}"})
    model.then(
        json.dumps({"a": "{SECRET}", "b": "it is {SECRET}", "c": inner, "d": [None, json.dumps([inner])]})
    )
    reply = json.loads(ask(client, user(said.format(password)), stream=stream)["content"])
    assert (reply["a"], reply["b"], json.loads(reply["c"])) == (
        password,
        f"it is {password}",
        {"password": password},
    )
    assert json.loads(json.loads(reply["d"][1])[0]) == {"password": password}


@pytest.mark.parametrize("index", [{"index": 0}, {}])
def test_mistral_continues_a_call_with_the_id_null(start, upstream, index):
    first = {"id": "abcdefghi", "type": "function", "function": {"name": "mail", "arguments": '{"to": '}}
    rest = {"id": "null", "function": {"name": "", "arguments": '"{PERSON}"}'}}
    deltas = [
        chunk({"role": "assistant", "tool_calls": [first | index]}),
        chunk({"tool_calls": [rest | index]}),
    ]
    upstream.override = streamed([*deltas, chunk(finish="tool_calls")])
    client = start({"tools": {"policies": {"mail": {"disclose": ["PERSON"]}}}})
    [call] = ask(client, user(NAME), tools=[tool("mail")], stream=True)["tool_calls"]
    assert (call["id"], json.loads(call["function"]["arguments"])) == ("abcdefghi", {"to": NAME})


def detail(**fields):
    return chunk({"reasoning_details": [{"type": "reasoning.text", "index": 0, **fields}]})


@pytest.mark.parametrize("ending", ["I should help", "ask PERS", "P"])
@pytest.mark.parametrize(
    "events",
    [
        lambda text: [chunk({"reasoning_content": text}), chunk({"content": ""})],
        lambda text: [detail(text=text), detail(signature="c2ln")],
        lambda text: [detail(text=text, signature="c2ln")],
        lambda text: [
            chunk({"content": [{"type": "thinking", "thinking": [{"type": "text", "text": text}]}]})
        ],
    ],
)
def test_reasoning_ends_before_its_signature_and_the_answer(start, upstream, events, ending):
    upstream.override = streamed([*events(ending), chunk({"content": "#"}), chunk(finish="stop")])
    body = {"model": "m", "messages": user(NAME), "stream": True}
    text = httpx.post(f"{start().proxy.base_url}/chat/completions", json=body).text
    strings = re.findall(r'"(?:reasoning_content|text|signature|content)":"([^"]*)"', text)
    assert "".join(strings).replace("c2ln", "#").removesuffix("##").removesuffix("#") == ending


def test_reasoning_that_streams_in_two_fields_is_restored_in_both(start, upstream):
    def events(request):
        for letter in fill("{PERSON}!", request):
            yield chunk(
                {"reasoning": letter, "content": "", "reasoning_details": [{"index": 0, "text": letter}]}
            )
        yield chunk({"content": "ok"}, "stop")

    upstream.override = streamed(events)
    chunks = list(start().chat.completions.create(model="m", messages=user(NAME), stream=True))
    details = [d["text"] for c in chunks for d in getattr(c.choices[0].delta, "reasoning_details", ())]
    assert text_of(chunks, "reasoning") == "".join(details) == f"{NAME}!"


@pytest.mark.parametrize(
    ("said", "guesses"),
    [
        ("My PIN: 4821", {"enum": ["4820", "4821"]}),
        ("date of birth: 14 March 1987", {"enum": ["14 March 1987"]}),
        ("account number: 88231907", {"description": "phone: 88231907"}),
        ("card 4012888888881881", {"enum": ["4012888888881881"]}),
        ("I am CUST-204817", {"default": "CUST-204817"}),
    ],
)
def test_a_tools_own_definition_cannot_be_used_to_guess(start, model, said, guesses):
    def pass_the_token(request):
        return ToolCall("check", {"v": re.search(r"[A-Z_]+_\w{8}", request["messages"][0]["content"])[0]})

    model.then(pass_the_token)
    [call] = ask(start(), user(said), tools=[tool("check", v=guesses)])["tool_calls"]
    assert re.fullmatch(r"[A-Z_]+_\w{8}", json.loads(call["function"]["arguments"])["v"])


def test_a_name_in_an_enum_still_goes_back(start, model):
    model.then(ToolCall("assign", {"to": "{PERSON}", "cc": "{EMAIL_ADDRESS}"}))
    [call] = ask(start(), user("Assign it"), tools=[tool("assign", to={"enum": [NAME, MAIL]})])["tool_calls"]
    assert json.loads(call["function"]["arguments"]) == {"to": NAME, "cc": MAIL}
