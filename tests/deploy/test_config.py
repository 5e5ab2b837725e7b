import argparse
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from coatcheck.entities import DEFAULT_TYPES
from coatcheck_proxy.cli import check
from coatcheck_proxy.settings import load_settings

ROOT = Path(__file__).parents[2]
SCHEMA = Draft202012Validator(json.loads((ROOT / "config/schema.json").read_bytes()))
SHIPPED = [*sorted(ROOT.glob("config/*.yaml")), *sorted(ROOT.glob("deploy/*/coatcheck.yaml"))]
EXAMPLES = {str(path.relative_to(ROOT)): path.read_text("utf-8") for path in SHIPPED}
EXAMPLES["manual"] = re.findall(
    r"```yaml\n(.*?)```", (ROOT / "docs/configuration.md").read_text("utf-8"), re.S
)[0]
for name in ("sidecar", "replicas"):
    manifests = yaml.safe_load_all((ROOT / f"deploy/kubernetes/{name}.yaml").read_bytes())
    EXAMPLES[name] = next(manifests)["data"]["coatcheck.yaml"]


def test_the_schema_and_the_reference_are_current():
    for path, text in runpy.run_path(str(ROOT / "scripts/generate_settings.py"))["generated"]().items():
        assert path.read_text("utf-8") == text, "run: python scripts/generate_settings.py"
    SCHEMA.check_schema(SCHEMA.schema)


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_example_matches_the_schema_and_would_start(name, variables, tmp_path, capsys):
    SCHEMA.validate(yaml.safe_load(EXAMPLES[name]))
    (path := tmp_path / "c.yaml").write_text(EXAMPLES[name], "utf-8")
    shutil.copy(ROOT / "config/customers.txt", tmp_path)
    assert check.run(argparse.Namespace(config=path, profile=None), load_settings(path)) == 0
    assert not re.search("Not protected|Note:|nobody \\(", capsys.readouterr().out)


def test_strict_protects_more_than_the_default(variables):
    assert set(load_settings(ROOT / "config/strict.yaml").privacy.entity_types) > DEFAULT_TYPES


@pytest.mark.parametrize(
    ("text", "valid"),
    [
        ("server: {port: '${PORT}', log_level: '${LEVEL}'}", True),
        ("server: {port: many}", False),
        ("privacy: {entity_typs: [PERSON]}", False),
        ("callers:", False),
        ("analysis: {providers: {a: {kind: tagger, url: b}}}", False),
    ],
)
def test_the_schema_takes_variables_and_refuses_mistakes(text, valid):
    assert SCHEMA.is_valid(yaml.safe_load(text)) is valid


def test_the_manuals_commands_print_what_it_shows(variables, tmp_path):
    def any_tokens(text):
        return re.sub(r"(?<=[A-Z]_)[a-z0-9]{8}", "", text)

    (tmp_path / "config").symlink_to(ROOT / "config")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    steps = re.findall(r"^\$ (.*)\n((?:[^$`].*\n)*)", (ROOT / "docs/cli.md").read_text("utf-8"), re.M)
    assert len(steps) >= 4
    for command, shown in steps:
        done = subprocess.run(
            command, shell=True, capture_output=True, text=True, cwd=tmp_path, env=environment
        )
        assert any_tokens(done.stdout) == any_tokens(shown), done.stderr
