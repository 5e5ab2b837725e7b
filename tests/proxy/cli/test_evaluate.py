import argparse
import json

import pytest

from coatcheck.analyzers.patterns import Patterns
from coatcheck.detection.analysis import Analysis
from coatcheck.detection.provider import Provider
from coatcheck.engine import Engine
from coatcheck_proxy.cli import evaluate

ROWS = [
    {"text": "ana@kelp.example", "spans": [{"start": 0, "end": 16, "type": "EMAIL_ADDRESS"}]},
    {"text": "password=hunter2", "spans": [{"start": 9, "end": 16, "type": "SECRET"}]},
    {"text": "hunter2\x1b[2J", "spans": [{"start": 0, "end": 7, "type": "SECRET"}]},
    {"text": "bo@kelp.example"},
]


@pytest.fixture
def run(tmp_path, capsys):
    def run(*flags):
        (path := tmp_path / "set.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
        parser = argparse.ArgumentParser()
        evaluate.add_arguments(parser)
        engine = Engine(Analysis([Provider("patterns", Patterns())]))
        assert evaluate.run(parser.parse_args([str(path), *flags]), engine) == 0
        return capsys.readouterr().out

    return run


def test_the_table_has_a_row_per_type_and_no_values(run):
    out = run()
    rows = [line.split() for line in out.splitlines()]
    assert ["EMAIL_ADDRESS", "1", "0", "1.000", "1.000"] in rows
    assert ["SECRET", "2", "1", "0.500", "1.000"] in rows
    assert ["Total", "3", "1", "0.667", "1.000"] in rows
    assert "Altered: 100.0% of 1 " in out
    assert "hunter2" not in out


def test_mistakes_are_listed_by_line_with_control_characters_escaped(run):
    out = run("--misses", "--false-alarms")
    assert r"set.jsonl:3: missed SECRET 'hunter2' in 'hunter2\x1b[2J'" in out
    assert "set.jsonl:4: false alarm EMAIL_ADDRESS 'bo@kelp.example'" in out


def test_json_holds_the_same_figures(run):
    [result] = json.loads(run("--json", "--misses"))["files"]
    assert result["types"]["SECRET"] == {"labelled": 2, "missed": 1, "recall": 0.5, "precision": 1.0}
    assert [(miss["line"], miss["value"]) for miss in result["misses"]] == [(3, "hunter2")]
