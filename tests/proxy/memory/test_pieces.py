"""Arguments that a client parsed and wrote anew go back as the model wrote them."""

import json

import pytest

from coatcheck.testing import ToolCall, fill
from tests.support.analyzers import AWKWARD_NAME, OTHER_NAME, PHONE
from tests.support.replies import tool, user


@pytest.mark.parametrize(
    "respell",
    [
        lambda given: json.dumps(given, separators=(",", ":"), ensure_ascii=False),
        lambda given: json.dumps(given, indent=2, sort_keys=True).replace("/", "\\/"),
        lambda given: json.dumps({"all": False, "mode": "é"} | given),
    ],
)
def test_respelled_arguments_keep_the_models_own_words_and_tokens(start, model, probe, respell):
    def write(request):
        name, account = fill("{PERSON}", request), fill("{ACCOUNT_NUMBER}", request)
        write.input = {"text": f"é🙂/\\u {name.lower()}é {OTHER_NAME}", "id": account, "phones": [PHONE]}
        return ToolCall("edit", write.input)

    model.then(write, "Done")
    client = start({"tools": {"policies": {"edit": {"disclose": ["PERSON", "ACCOUNT_NUMBER"]}}}})
    request = {"model": "m", "tools": [tool("edit", id={"type": "integer"})]}
    history = user(f"{AWKWARD_NAME}, account number: 88231907")
    reply = client.chat.completions.create(messages=history, **request).choices[0].message.to_dict()
    function = reply["tool_calls"][0]["function"]
    given = json.loads(function["arguments"])
    assert given["id"] == 88231907 and AWKWARD_NAME in given["text"]
    function["arguments"] = respell(given)
    client.chat.completions.create(messages=[*history, reply], **request)
    sent = probe.model_requests[1]["messages"][-1]["tool_calls"][0]["function"]["arguments"]
    assert sent == respell(write.input)
