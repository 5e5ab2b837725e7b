"""Tools in the Responses API: what is offered, what may be called, and who gets originals."""

import json
import re

import openai
import pytest

from coatcheck.events import Crossing
from coatcheck.testing import ToolCall
from tests.support.analyzers import AWKWARD_NAME, CARD, MAIL, NAME, Words, engine_of
from tests.support.responses import answers, ask, call, function, item, message, raw_events

both_ways = pytest.mark.parametrize("stream", [False, True], ids=["plain", "streamed"])
CALLERS = {"api_keys": [{"name": "app", "key": "sk-test", "roles": ["support"]}]}
FINANCE = {"roles": ["finance"]}
CRM = {"type": "mcp", "server_label": "crm", "server_url": "https://crm.example/mcp"}


def policies(listed, unlisted="allow"):
    return {"callers": CALLERS, "tools": {"unlisted": unlisted, "policies": listed}}


def namespace(name, *tools):
    return {"type": "namespace", "name": name, "description": "Tools", "tools": list(tools)}


@both_ways
def test_a_tool_gets_the_listed_types_and_nothing_else(start, upstream, stream):
    arguments = {"to": "{EMAIL_ADDRESS}", "name": "{PERSON}", "card": "{CREDIT_CARD}"}
    upstream.override = answers(
        call("send", arguments),
        call("log", arguments),
        call("never_offered", arguments),
        item("custom_tool_call", call_id="c", name="note", input="For {PERSON}, {EMAIL_ADDRESS}"),
    )
    listed = {name: {"disclose": ["EMAIL_ADDRESS", "PERSON"]} for name in ("send", "never_offered")}
    client = start(policies(listed | {"note": {"disclose": ["PERSON"]}}))
    tools = [function("send"), function("log"), {"type": "custom", "name": "note"}]
    sent, logged, other, note = ask(client, stream, input=f"{AWKWARD_NAME}, {MAIL}, {CARD}", tools=tools)[
        "output"
    ]
    tokens = json.loads(logged["arguments"])
    assert all(re.fullmatch(r"[A-Z_]+_\w{8}", token) for token in tokens.values())
    assert json.loads(sent["arguments"]) == {"to": MAIL, "name": AWKWARD_NAME, "card": tokens["card"]}
    assert other["arguments"] == logged["arguments"]
    assert note["input"] == f"For {AWKWARD_NAME}, {tokens['to']}"


def test_the_stream_helper_parses_disclosed_arguments_which_go_back_as_tokens(start, model, probe):
    model.then(ToolCall("send", {"to": "{EMAIL_ADDRESS}"}), "Done")
    client = start(policies({"send": {"disclose": ["EMAIL_ADDRESS"]}}))
    items, tools = [{"role": "user", "content": MAIL}], [function("send") | {"strict": True}]
    with client.responses.stream(model="m", input=items, tools=tools) as stream:
        [made] = stream.get_final_response().output
    assert made.parsed_arguments == {"to": MAIL}
    items += [made.model_dump(), {"type": "function_call_output", "call_id": made.call_id, "output": MAIL}]
    client.responses.create(model="m", input=items, tools=tools)
    probe.assert_model_never_saw(MAIL)


@pytest.mark.parametrize(
    ("name", "tool"),
    [
        ("refund", function("refund")),
        ("refund", {"type": "custom", "name": "refund"}),
        ("refund", namespace("billing", function("refund"))),
        ("billing.refund", namespace("billing", function("refund"))),
        ("mcp.crm", CRM),
        ("web_search", {"type": "web_search_preview_2025_03_11"}),
        ("web_search", {"type": "web_search_2025_08_26"}),
        ("computer", {"type": "computer_use_preview"}),
        ("code_interpreter", {"type": "code_interpreter", "container": "cntr_1"}),
        ("file_search", {"type": "file_search", "vector_store_ids": ["vs_1"]}),
        ("shell", {"type": "shell"}),
        ("time_machine", {"type": "time_machine"}),
    ],
)
@pytest.mark.without_note
def test_a_tool_that_the_caller_may_not_use_is_removed_wherever_it_is_offered(
    start, model, probe, name, tool
):
    def request(tools):
        changes = [{"definition": tool} for tool in tools]
        items = [
            {"type": "additional_tools", "role": "developer", "tools": tools},
            {"type": "tool_search_output", "call_id": "c", "tools": tools},
            {"type": "configuration_update", "tools": {"add": changes}},
            {"type": "configuration_update", "tools": {"replace": changes}},
        ]
        return {"model": "m", "tools": tools, "input": items}

    model.then("ok", "ok")
    offered = [tool, function("other")]
    start(policies({name: FINANCE})).responses.create(**request(offered))
    start(policies({name: {"roles": ["support"]}})).responses.create(**request(offered))
    assert probe.model_requests == [request(offered[1:]), request(offered)]


def test_a_reference_cannot_bring_back_a_removed_tool(start, model, probe):
    model.then("ok")
    add = [{"reference": {"type": "function", "name": name}} for name in ("refund", "other")]
    update = {"type": "configuration_update", "tools": {"add": add}}
    start(policies({"refund": FINANCE})).responses.create(model="m", input=[update])
    assert probe.model_requests[0]["input"][0]["tools"] == {"add": add[1:]}


def test_an_mcp_server_cannot_borrow_a_functions_policy(start, model, probe):
    model.then("ok")
    tools = [function("crm"), CRM]
    start(policies({"crm": {}}, "deny")).responses.create(model="m", input="Hi", tools=tools)
    assert probe.model_requests[0]["tools"] == tools[:1]


def test_tool_settings_go_with_the_last_tool(start, model, probe):
    model.then("ok")
    start(policies({}, "deny")).responses.create(
        model="m", input="Hi", tools=[function("a")], tool_choice="required", parallel_tool_calls=True
    )
    assert probe.model_requests == [{"model": "m", "input": "Hi"}]


@pytest.mark.parametrize(
    ("name", "tool", "choice"),
    [
        ("refund", function("refund"), {"type": "function", "name": "refund"}),
        ("billing.refund", namespace("billing", function("refund")), {"type": "function", "name": "refund"}),
        ("mcp.crm", CRM, {"type": "mcp", "server_label": "crm", "name": "find"}),
        ("web_search", {"type": "web_search"}, {"type": "web_search_preview"}),
        (
            "billing.refund",
            namespace("billing", function("refund")),
            {
                "type": "allowed_tools",
                "mode": "required",
                "tools": [{"type": "namespace", "name": "billing"}],
            },
        ),
    ],
)
@pytest.mark.without_note
def test_a_forced_tool_needs_authorization(start, model, probe, name, tool, choice):
    request = {"model": "m", "input": "Hi", "tools": [tool], "tool_choice": choice}
    with pytest.raises(openai.PermissionDeniedError, match=name):
        start(policies({name: FINANCE})).responses.create(**request)
    model.then("ok")
    start(policies({name: {}}, "deny")).responses.create(**request)
    assert probe.model_requests == [request]


@pytest.mark.parametrize(("listed", "left"), [(["refund", "a"], ["a"]), (["refund"], None)])
def test_allowed_tools_narrow_with_the_tool_list(start, model, probe, listed, left):
    def choice(names):
        return {
            "type": "allowed_tools",
            "mode": "auto",
            "tools": [{"type": "function", "name": n} for n in names],
        }

    model.then("ok")
    start(policies({"refund": FINANCE})).responses.create(
        model="m", input="Hi", tools=[function("refund"), function("a")], tool_choice=choice(listed)
    )
    assert probe.model_requests[0]["tool_choice"] == (choice(left) if left else "none")


@both_ways
@pytest.mark.parametrize(
    ("name", "denied"),
    [
        ("refund", call("refund", {})),
        ("billing.refund", call("refund", {}, namespace="billing")),
        ("shell", item("shell_call", call_id="c", action={"commands": ["ls"]})),
        ("web_search", item("web_search_call", action={"type": "search", "query": "q"})),
        ("mcp.crm", item("mcp_approval_request", server_label="crm", name="find", arguments="{}")),
        ("time_machine", item("time_machine_call", call_id="c")),
    ],
)
def test_one_denied_call_refuses_them_all(start, upstream, stream, name, denied):
    upstream.override = answers(call("send", {"to": "{EMAIL_ADDRESS}"}), denied)
    client = start(policies({name: FINANCE, "send": {"disclose": ["EMAIL_ADDRESS"]}}))
    request = {"model": "m", "input": MAIL, "tools": [function("send")]}
    seen = []
    with pytest.raises(openai.APIError) as refused:
        seen.extend(event.type for event in client.responses.create(**request, stream=stream))
    assert refused.value.code == "tool_not_authorized"
    assert set(seen) <= {"response.created"}


@both_ways
def test_disclosure_in_a_namespace_goes_by_the_full_name(start, upstream, stream):
    upstream.override = answers(
        *(call("send", {"to": "{EMAIL_ADDRESS}"}, namespace=n) for n in ("mail", "web"))
    )
    client = start(policies({name: {"disclose": ["EMAIL_ADDRESS"]} for name in ("mail.send", "send")}))
    tools = [namespace(name, function("send")) for name in ("mail", "web")]
    output = ask(client, stream, input=MAIL, tools=tools)["output"]
    assert [MAIL in entry["arguments"] for entry in output] == [True, False]


def test_a_tool_keeps_a_name_that_an_analyzer_takes_for_a_persons(start, model, probe):
    model.then(ToolCall("jenkins", {"job": "{PERSON}"}))
    tool = function("jenkins", job={"enum": [NAME]})
    client = start(engine=engine_of(Words({"jenkins": "PERSON", NAME: "PERSON"})))
    [made] = client.responses.create(model="m", input="Build", tools=[tool]).output
    assert probe.model_requests[0]["tools"][0]["name"] == "jenkins"
    assert json.loads(made.arguments) == {"job": NAME}
    probe.assert_model_never_saw(NAME)


@both_ways
def test_tools_that_the_provider_runs_only_ever_get_tokens(start, upstream, probe, stream):
    container = {"type": "container_reference", "container_id": "cntr_1"}
    upstream.override = answers(
        item("web_search_call", action={"type": "search", "query": "{PERSON}"}),
        item("mcp_call", server_label="crm", name="find", arguments='{"who": "{PERSON}"}', output="none"),
        item("code_interpreter_call", code='print("{PERSON}")', container_id="cntr_1"),
        item("shell_call", call_id="c", action={"commands": ["grep {PERSON}"]}, environment=container),
        message("Nothing on {PERSON}"),
    )
    names = ["web_search", "mcp.crm", "code_interpreter", "shell"]
    tools = [
        {"type": "web_search"},
        CRM,
        {"type": "code_interpreter"},
        {"type": "shell", "environment": container},
    ]
    client = start(policies({name: {"disclose": ["PERSON"]} for name in names}, "deny"))
    *hosted, answer = ask(client, stream, input=NAME, tools=tools)["output"]
    assert all("PERSON_" in json.dumps(entry) and NAME not in json.dumps(entry) for entry in hosted)
    assert answer["content"][0]["text"] == f"Nothing on {NAME}"
    crossings = [e for e in probe.events if isinstance(e, Crossing) and e.boundary == "tool_input"]
    assert [(e.tool, e.outcome) for e in crossings] == [(name, "protected") for name in names]


def test_a_hosted_tools_credentials_reach_the_provider_but_no_personal_data(start, model, probe):
    model.then("ok")
    key = "ghp_" + "Zx81mQpL0vT3nB7cY2wR5uH9jK4dF6gS1aE8"
    headers = {"Authorization": f"Bearer {key}", "Cookie": f"token={key}; theme=dark"}
    network = {
        "type": "allowlist",
        "domain_secrets": [{"domain": "a.example", "name": "API_KEY", "value": key}],
    }
    tools = [
        CRM | {"authorization": key, "headers": headers | {"X-User": MAIL, "X-Card": CARD.replace(" ", "")}},
        {"type": "code_interpreter", "container": {"type": "auto", "network_policy": network}},
    ]
    start().responses.create(model="m", input="Hi", tools=tools)
    server, interpreter = probe.model_requests[0]["tools"]
    assert (server["authorization"], interpreter) == (key, tools[1])
    assert headers.items() <= server["headers"].items()
    probe.assert_model_never_saw(MAIL, CARD.replace(" ", ""))


@both_ways
@pytest.mark.parametrize("disclosed", [False, True])
def test_built_in_tools_that_the_client_runs_follow_their_policy(start, upstream, probe, stream, disclosed):
    upstream.override = answers(
        item("shell_call", call_id="a", action={"commands": ["grep {EMAIL_ADDRESS} log"]}),
        item(
            "apply_patch_call", call_id="b", operation={"type": "create_file", "diff": "+{EMAIL_ADDRESS}\n"}
        ),
        item(
            "local_shell_call", call_id="c", action={"type": "exec", "command": ["echo", "{EMAIL_ADDRESS}"]}
        ),
        item("computer_call", call_id="d", action={"type": "type", "text": "{EMAIL_ADDRESS}"}),
    )
    names = ["shell", "apply_patch", "local_shell", "computer"]
    client = start(policies({name: {"disclose": ["EMAIL_ADDRESS"]} for name in names if disclosed}))
    request = {"input": [{"role": "user", "content": MAIL}], "tools": [{"type": name} for name in names]}
    output = ask(client, stream, **request)["output"]
    assert [MAIL in json.dumps(entry) for entry in output] == [disclosed] * 4
    request["input"] += [*output, {"type": "shell_call_output", "call_id": "a", "output": [{"stdout": MAIL}]}]
    ask(client, stream, **request)
    probe.assert_model_never_saw(MAIL)


def test_a_streamed_shell_command_agrees_with_its_item(start, upstream):
    def with_command(events):
        [command] = events[1]["item"]["action"]["commands"]
        at = {"output_index": 0, "command_index": 0}
        pieces = [{"type": "response.shell_call_command.delta", **at, "delta": letter} for letter in command]
        return [
            *events[:2],
            *pieces,
            {"type": "response.shell_call_command.done", **at, "command": command},
            *events[2:],
        ]

    shell = item("shell_call", call_id="a", action={"commands": ["echo {PERSON} {EMAIL_ADDRESS}"]})
    upstream.override = answers(shell, edit=with_command)
    client = start(policies({"shell": {"disclose": ["PERSON"]}}))
    events = raw_events(client, input=f"{AWKWARD_NAME} {MAIL}", tools=[{"type": "shell"}])
    [command] = events[-1]["response"]["output"][0]["action"]["commands"]
    assert command.startswith(f"echo {AWKWARD_NAME} EMAIL_ADDRESS_")
    assert "".join(event.get("delta", "") for event in events) == events[-3]["command"] == command


@both_ways
def test_the_callback_takes_items_and_answers_with_items(start, upstream, probe, stream):
    upstream.tools["lookup"] = lambda mail: {"owner": NAME}
    listed = {
        "billing.refund": {"disclose": ["CREDIT_CARD"], "restore": "callback"},
        "lookup": {"disclose": ["EMAIL_ADDRESS"], "executor": {"url": upstream.tool_url("lookup")}},
    }
    client = start(policies(listed))
    tools = [namespace("billing", function("refund")), function("lookup")]
    # Every copy of a call in a stream must carry the same id, also when a repeated one is made unique.
    upstream.override = answers(
        call("refund", {"card": "{CREDIT_CARD}"}, namespace="billing", call_id="call_0"),
        call("lookup", {"mail": "{EMAIL_ADDRESS}"}, call_id="call_0"),
    )
    reply = ask(client, stream, input=f"{CARD} {MAIL}", tools=tools)
    assert CARD not in str(reply) and MAIL not in str(reply)
    done = client.post("/tool-calls/execute", body={"tool_calls": reply["output"]}, cast_to=object)
    refund, lookup = done["results"]
    assert json.loads(refund["arguments"]) == {"card": CARD}
    probe.assert_tool_got("lookup", mail=MAIL)
    assert lookup["message"]["type"] == "function_call_output"

    upstream.override = answers(message("It is {PERSON}'s"))
    answer = ask(client, stream, previous_response_id=reply["id"], input=[lookup["message"]], tools=tools)
    assert answer["output"][0]["content"][0]["text"] == f"It is {NAME}'s"
    assert probe.model_requests[1]["input"][0]["call_id"] == "call_0"
    probe.assert_model_never_saw(CARD, MAIL, NAME)

    edited = reply["output"][0] | {"namespace": "other"}
    with pytest.raises(openai.NotFoundError):
        client.post("/tool-calls/execute", body={"tool_calls": [edited]}, cast_to=object)
