import pytest

from tests.support.replies import user

QUESTION = "How many titles did Michael Jordan win?"


def seen_by_model(start, model, text, privacy):
    model.then("ok")
    start({"privacy": privacy}, engine=None).chat.completions.create(model="m", messages=user(text))
    return model.probe.model_requests[-1]["messages"][-1]["content"]


def test_a_question_about_a_public_figure_reaches_the_model(start, model):
    assert seen_by_model(start, model, QUESTION, {}) == QUESTION


@pytest.mark.parametrize(
    ("text", "privacy"),
    [
        (QUESTION, {"public_figures": "mask"}),
        ("Why did our customer Michael Jordan cancel?", {}),
        ('{"customer": "Michael Jordan", "question": "Who is Michael Jordan?"}', {}),
    ],
)
def test_a_namesake_is_masked_and_so_is_everybody_on_request(start, model, text, privacy):
    seen = seen_by_model(start, model, text, privacy)
    assert "Jordan" not in seen and "PERSON_" in seen
