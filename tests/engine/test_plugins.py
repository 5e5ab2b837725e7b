import sys

import pytest

from coatcheck.detection.analysis import Analysis
from coatcheck.detection.provider import Provider
from coatcheck.errors import AnalyzerError, BlockedError, ConfigurationError, InspectorError
from coatcheck.inspection.base import Content
from coatcheck.inspection.runner import Check, Inspection
from coatcheck.plugins import load_analyzer, load_inspector
from coatcheck.spans import Passage

MODULE = """
import time
from coatcheck.analyzers.base import Analyzer
from coatcheck.inspection.base import Inspector
from coatcheck.spans import Evidence

class Badges(Analyzer):
    types = frozenset({"BADGE"})
    instant = True

    def __init__(self, length, delay=0):
        self.length, self.delay = int(length), delay

    def analyze(self, passages):
        time.sleep(self.delay)
        return [[Evidence(0, self.length, "BADGE")] for _ in passages]

class Shouting(Inspector):
    instant = True

    def __init__(self, delay=0):
        self.delay = delay

    def inspect(self, contents, direction):
        time.sleep(self.delay)
        return ["shouting" if content.text.isupper() else None for content in contents]

class Unfinished(Analyzer):
    pass
"""
ENTRY_POINTS = """
[coatcheck.analyzers]
badges = house_plugins:Badges
confused = house_plugins:Shouting
unfinished = house_plugins:Unfinished
broken = house_plugins_missing:Badges

[coatcheck.inspectors]
shouting = house_plugins:Shouting
"""


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    (tmp_path / "house_plugins.py").write_text(MODULE)
    info = tmp_path / "house_plugins-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: house-plugins\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(ENTRY_POINTS)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("house_plugins", None)


def spans(analyzer):
    found, _ = Analysis([Provider("house", analyzer)]).run([Passage("B-17 entered")], {"BADGE"}, "", None)
    return [span[:3] for span in found[0]]


def test_an_installed_analyzer_gets_its_options_and_keeps_its_own_types():
    assert spans(load_analyzer("badges", {"length": 4})) == [(0, 4, "BADGE")]


def test_an_installed_analyzer_has_a_deadline():
    with pytest.raises(AnalyzerError) as caught:
        spans(load_analyzer("badges", {"length": 4, "delay": 0.5}, timeout=0.01))
    assert caught.value.code == "analyzer_timeout"


async def test_an_installed_inspector_blocks_and_has_a_deadline():
    contents = [Content("user", "NOW")]
    with pytest.raises(BlockedError, match="shouting"):
        await Inspection([Check("house", load_inspector("shouting"))]).check(contents, "input")
    slow = Check("house", load_inspector("shouting", {"delay": 0.5}), timeout=0.01)
    with pytest.raises(InspectorError, match="timeout"):
        await Inspection([slow]).check(contents, "input")


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("badge", {}, "Installed: badges"),
        ("confused", {}, "subclass"),
        ("unfinished", {}, "`analyze`"),
        ("broken", {}, "house_plugins_missing"),
        ("badges", {"length": 4, "lenght": "hunter2"}, "lenght"),
        ("badges", {"length": "hunter2"}, "ValueError"),
    ],
)
def test_an_unusable_plugin_stops_start_up_with_the_cause_but_no_option_value(name, options, cause):
    with pytest.raises(ConfigurationError, match=cause) as caught:
        load_analyzer(name, options)
    assert "hunter2" not in str(caught.value)
