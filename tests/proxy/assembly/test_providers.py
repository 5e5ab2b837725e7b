"""Each kind of analyzer, from the configuration to the model's request."""

import pytest

from tests.support.analyzers import MAIL
from tests.support.loop import ask
from tests.support.onnx_models import lookup_model
from tests.support.replies import user


@pytest.fixture
def assert_finds_the_name(start, model, probe):
    def check(provider):
        client = start(
            {"analysis": {"providers": {"patterns": {"kind": "patterns"}, "own": provider}}}, engine=None
        )
        model.then("{PERSON}, {EMAIL_ADDRESS}")
        assert ask(client, user(f"I told Margaret to write to {MAIL}"))["content"] == f"Margaret, {MAIL}"
        probe.assert_model_never_saw("Margaret", MAIL)

    return check


def test_an_onnx_export(assert_finds_the_name, tmp_path):
    folder = lookup_model(tmp_path, ["O", "B-PER", "I-PER"], {"Margaret": "B-PER"}, per_token=True)
    assert_finds_the_name({"kind": "onnx", "model": str(folder), "labels": {"PER": "PERSON"}})


def test_a_plugin_with_options_and_an_alias(assert_finds_the_name, tmp_path, monkeypatch):
    distribution = tmp_path / "own-1.dist-info"
    distribution.mkdir()
    (distribution / "METADATA").write_text("Name: own\nVersion: 1\n")
    (distribution / "entry_points.txt").write_text(
        "[coatcheck.analyzers]\nwords = tests.support.analyzers:Words\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    options = {"words": {"Margaret": "STAFF"}}
    assert_finds_the_name(
        {"kind": "plugin", "entry_point": "words", "options": options, "entity_aliases": {"STAFF": "PERSON"}}
    )


@pytest.mark.models
def test_presidio_in_process(assert_finds_the_name):
    pytest.importorskip("en_core_web_sm")
    assert_finds_the_name({"kind": "presidio", "spacy_model": "en_core_web_sm"})
