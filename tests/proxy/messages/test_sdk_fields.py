"""Walks the request types of Anthropic's SDK, and sends a value in each string that they have."""

import json

import httpx
import pytest
from anthropic.types.beta.message_count_tokens_params import MessageCountTokensParams
from anthropic.types.beta.message_create_params import MessageCreateParamsNonStreaming as BetaParams
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming as Params

from tests.proxy.test_sdk_fields import samples
from tests.support.analyzers import MAIL
from tests.support.messages import message
from tests.support.replies import whole

CARD = "4012888888881881"
# These cannot hold a token, so the right answer is this refusal. Any other refusal fails the test.
REFUSALS = {
    "name of a tool": {
        *("name", "server_name", "mcp_server_name", "toolset_name", "tool_name", "configs"),
        *("allowed_tools", "exclude_tools", "clear_tool_inputs"),
    },
    "search filter": {"allowed_domains", "blocked_domains"},
    "thread has expired": {"previous_message_id"},
}
# Ids and settings pass unless they hold an @. No field for text may be among them.
MAY_PASS = {
    *("id", "tool_use_id", "tool_id", "file_id", "skill_id", "tab_id", "download_id", "previous_message_id"),
    *("model", "container", "version", "inference_geo", "retrieved_at", "stop_reason"),
}


def outcomes(client, upstream, route, params, value):
    """For each string: its path, the request, the reply, and what the model got."""
    upstream.override = whole(message())
    sent = upstream.model.probe.model_requests
    with httpx.Client(base_url=client.proxy.base_url, trust_env=False) as http:
        for path, body in samples(params):
            sent.clear()
            reply = http.post(route, content=json.dumps(body).replace(MAIL, value))
            yield path, body, reply, json.dumps(sent)


@pytest.mark.parametrize(
    ("route", "params"),
    [("messages", Params), ("messages", BetaParams), ("messages/count_tokens", MessageCountTokensParams)],
    ids=["stable", "beta", "count"],
)
def test_no_string_in_the_sdks_request_types_reaches_the_model(start, upstream, route, params):
    faults, paths = [], []
    for path, body, reply, got in outcomes(
        start({"privacy": {"media": "pass"}}), upstream, route, params, MAIL
    ):
        paths.append(".".join(path))
        if MAIL in got:
            # The provider picks its model by this, and some models' names have an @ in them.
            if path[-1] != "model":
                faults.append(f"leaked: {body}")
        elif reply.status_code != 200:
            if not any(words in reply.text and path[-1] in keys for words, keys in REFUSALS.items()):
                faults.append(f"refused: {body}: {reply.text}")
        elif "EMAIL_ADDRESS_" not in got:
            faults.append(f"lost: {body}")
    assert faults == []
    assert {"messages.content.content.source.data", "system.citations.cited_text"} <= set(paths)


def test_only_ids_and_settings_pass_a_card_number(start, upstream):
    found = outcomes(start({"privacy": {"media": "pass"}}), upstream, "messages", BetaParams, CARD)
    passed = {path[-1] for path, _, _, got in found if CARD in got}
    assert "model" in passed and passed <= MAY_PASS, " ".join(sorted(passed))
