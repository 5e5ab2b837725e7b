"""In a tool's result, a public figure passes only if they have in this conversation."""

import json

import pytest

from tests.support.replies import user

QUESTION = "How many titles did Michael Jordan win?"
FACT = "Michael Jordan won six titles with Chicago."


def seen_result(start, model, question, result, privacy=None):
    call = {"id": "c1", "type": "function", "function": {"name": "search", "arguments": "{}"}}
    messages = [
        *user(question),
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": result},
    ]
    model.then("ok")
    start({"privacy": privacy or {}}, engine=None).chat.completions.create(model="m", messages=messages)
    return model.probe.model_requests[-1]["messages"][-1]["content"]


@pytest.mark.parametrize("result", [FACT, json.dumps([{"snippet": FACT}])])
def test_the_answer_to_a_question_about_them_passes(start, model, result):
    assert seen_result(start, model, QUESTION, result) == result


@pytest.mark.parametrize(
    ("question", "result"),
    [
        ("Look it up.", FACT),
        ("Look it up.", QUESTION),
        ("Why did our customer Michael Jordan cancel?", FACT),
        (QUESTION, '{"customer": "Michael Jordan", "plan": "basic"}'),
        (QUESTION, "Michael Jordan, mjordan77@example.org"),
    ],
)
def test_any_other_result_is_masked(start, model, question, result):
    assert "Jordan" not in seen_result(start, model, question, result)


def test_a_rule_or_a_pattern_outranks_the_list(start, model):
    rules = [{"entity_type": "PERSON", "pattern": "Michael Jordan"}]
    seen_result(start, model, QUESTION, FACT, {"rules": rules})
    seen_result(start, model, "Why is /Users/michael.jordan so large?", "12 GB")
    model.probe.assert_model_never_saw("Jordan", "jordan")
