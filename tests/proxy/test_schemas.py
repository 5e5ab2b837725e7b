"""Strict schemas, before a model that can only write what the schema that it was sent admits."""

import json

import jsonschema
import openai
import pytest

from coatcheck.testing import ToolCall, fill
from tests.support import responses
from tests.support.analyzers import MAIL, NAME
from tests.support.customers import EXPECTED, RECORD, WRITTEN, Customer
from tests.support.replies import code_is, streamed, text_chunks, tool, user, whole


def within(schema, request):
    text = fill(json.dumps(WRITTEN), request)
    jsonschema.validate(json.loads(text), schema, format_checker=jsonschema.FormatChecker())
    return text


def obedient(request):
    return within(
        (request.get("text", {}).get("format") or request["response_format"]["json_schema"])["schema"],
        request,
    )


def test_parse_returns_the_true_values_and_the_reply_goes_back_as_written(start, model, probe):
    client, messages = start(), user(RECORD)
    model.then(obedient, obedient, "ok")
    reply = (
        client.chat.completions.parse(model="m", messages=messages, response_format=Customer)
        .choices[0]
        .message
    )
    assert reply.parsed == EXPECTED
    assert client.responses.parse(model="m", input=RECORD, text_format=Customer).output_parsed == EXPECTED
    client.chat.completions.create(
        model="m", messages=[*messages, {"role": "assistant", "content": reply.content}]
    )
    assert probe.model_requests[-1]["messages"][-1]["content"] == obedient(probe.model_requests[0])
    probe.assert_model_never_saw("Okonkwo", MAIL, "1985", "88231907", "7946")


def test_a_stream_that_is_cut_after_every_character_gives_them_too(start, upstream):
    upstream.override = streamed(lambda request: text_chunks(obedient(request)))
    with start().chat.completions.stream(
        model="m", messages=user(RECORD), response_format=Customer
    ) as events:
        assert events.get_final_completion().choices[0].message.parsed == EXPECTED


@pytest.mark.parametrize("restore", ["inline", "callback"])
def test_a_tool_gets_them_in_its_own_form(start, model, restore):
    types = ["PERSON", "EMAIL_ADDRESS", "DATE_OF_BIRTH", "ACCOUNT_NUMBER", "PHONE_NUMBER"]
    client = start({"tools": {"policies": {"Customer": {"disclose": types, "restore": restore}}}})
    model.then(lambda r: ToolCall("Customer", json.loads(within(r["tools"][0]["function"]["parameters"], r))))
    reply = client.chat.completions.create(
        model="m", messages=user(RECORD), tools=[openai.pydantic_function_tool(Customer)]
    )
    [call] = reply.choices[0].message.tool_calls
    arguments = call.function.arguments
    if restore == "callback":
        done = client.post("/tool-calls/execute", body={"tool_calls": [call.to_dict()]}, cast_to=object)
        arguments = done["results"][0]["arguments"]
    assert Customer.model_validate_json(arguments, strict=True) == EXPECTED


def test_the_schema_that_is_sent_does_not_depend_on_the_values(start, model, probe):
    client = start()
    model.then("ok", "ok")
    for text in ("Hi", RECORD):
        client.chat.completions.create(
            model="m", messages=user(text), tools=[tool("f", n={"type": "integer"})]
        )
    first, second = (request["tools"] for request in probe.model_requests)
    assert first == second != [tool("f", n={"type": "integer"})]


@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize(
    ("said", "field"),
    [
        ("date of birth: 03/04/1985", {"type": "string", "format": "date"}),
        ("phone: (415) 555-0132", {"type": "string", "pattern": r"^\+[1-9]\d{1,14}$"}),
        ("account number: 08823190", {"type": "integer"}),
    ],
)
def test_a_value_that_would_have_to_be_guessed_fails_the_request(start, model, said, field, streaming):
    model.then(lambda request: json.dumps({"x": request["messages"][-1]["content"].split(": ")[1]}))
    schema = {"type": "json_schema", "json_schema": {"name": "n", "schema": {"properties": {"x": field}}}}
    with pytest.raises(openai.APIError, check=code_is("value_does_not_fit")) as refused:
        list(
            start().chat.completions.create(
                model="m", messages=user(said), response_format=schema, stream=streaming
            )
        )
    assert said[-6:] not in str(refused.value)


def test_a_withheld_value_stays_a_token_and_does_not_show_whether_it_fits(start, model):
    model.then(ToolCall("f", {"born": "{DATE_OF_BIRTH}", "year": "{DATE_OF_BIRTH}_YEAR"}))
    tools = [tool("f", born={"type": "string", "format": "date"})]
    reply = start().chat.completions.create(
        model="m", messages=user("date of birth: 03/04/1985"), tools=tools
    )
    born, year = json.loads(reply.choices[0].message.tool_calls[0].function.arguments).values()
    assert born.startswith("DATE_OF_BIRTH_") and year == f"{born}_YEAR"


@pytest.mark.parametrize("instructions", [None, "Be brief."])
def test_a_reply_echoes_the_request_as_the_client_sent_it(start, upstream, instructions):
    async def echo(request):
        echoed = {key: request[key] for key in ("instructions", "tools")}
        return await whole(responses.response([responses.message("ok")], **echoed))(request)

    upstream.override, tools = echo, [responses.function("f", n={"type": "integer"})]
    reply = start().responses.create(model="m", input=NAME, instructions=instructions, tools=tools)
    assert (reply.instructions, [one.to_dict() for one in reply.tools]) == (instructions, tools)
