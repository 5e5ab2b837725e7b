"""The manual's examples run, and its links lead somewhere."""

import pkgutil
import re
from pathlib import Path

import pytest

from coatcheck_proxy.settings import load_settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize("name", ["tools", "testing", "library"])
def test_examples_run_and_their_assertions_hold(name):
    examples = blocks(ROOT / "docs" / f"{name}.md", "python")
    assert any("assert" in example for example in examples)
    exec("\n".join(examples), {})


@pytest.mark.parametrize("name", ["README.md", "docs/getting-started.md"])
def test_the_first_example_makes_a_round_trip(name, start, default_engine, model, probe, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
    model.then("Welcome, {PERSON}!")
    [example] = blocks(ROOT / name, "python")
    default, local = "http://127.0.0.1:8787/v1", start(engine=default_engine).proxy.base_url
    assert default in example
    exec(example.replace(default, local), {})
    assert "Welcome, Marisol Okonkwo-Hale!" in capsys.readouterr().out
    probe.assert_model_never_saw("Marisol", "Okonkwo")


def test_every_path_that_the_manual_shows_can_be_imported():
    text = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
    paths = set(re.findall(r"`(coatcheck(?:_proxy)?(?:\.\w+)+)`", text))
    for module, names in re.findall(r"^from (coatcheck\S*) import (.*)", text, re.MULTILINE):
        paths.update(f"{module}.{name}" for name in names.split(", "))
    # A file, and the two groups of entry points.
    paths -= {"coatcheck.yaml", "coatcheck.analyzers", "coatcheck.inspectors"}
    assert len(paths) > 20
    assert all(pkgutil.resolve_name(path) for path in paths)


def test_configurations_load(tmp_path, monkeypatch):
    examples = [example for page in PAGES for example in blocks(page, "yaml") if "apiVersion" not in example]
    assert examples
    for example in examples:
        for variable in re.findall(r"\$\{(\w+)\}", example):
            monkeypatch.setenv(
                variable, "http://127.0.0.1:9" if re.search("URL|PROXY", variable) else variable * 32
            )
        (tmp_path / "example.yaml").write_text(example, encoding="utf-8")
        load_settings(tmp_path / "example.yaml")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
