"""What fifty profiles add to a process's memory, and what a list of 200,000 terms adds to start-up and to a text."""

import argparse
import random
import statistics
import sys
from functools import partial
from itertools import combinations
from typing import Any

from benchmarks.harness.client import API_KEY, BenchmarkError, Client
from benchmarks.harness.launch import LASTING_KEY, PATTERNS_ONLY, Launcher
from benchmarks.harness.prompts import as_caller, chat, prompt
from benchmarks.harness.report import Report, Target, number, parser_for, run
from benchmarks.harness.texts import Texts
from benchmarks.harness.timing import in_process
from coatcheck import Engine
from coatcheck.entities import DEFAULT_TYPES
from coatcheck_proxy.assembly.engine import build_engine
from coatcheck_proxy.settings import load_settings

_PROFILES = 50
_TERMS = 200_000
_CHARACTERS = 4000


def _profiles() -> dict[str, Any]:
    """No two have the same types, rules, tools or inspectors, so they share only the tagger."""
    left_out = combinations(sorted(DEFAULT_TYPES - {"PERSON", "EMAIL_ADDRESS"}), 2)
    profiles = {}
    for index, types in zip(range(_PROFILES), left_out, strict=False):
        name, rule = f"team{index}", {"entity_type": "TICKET", "pattern": rf"\bT{index}-\d{{6}}\b"}
        house = {"kind": "rules", "rules": [{"name": "plans", "phrases": [f"project {name}"]}]}
        profiles[name] = {
            "roles": [name],
            "privacy": {"entity_types": sorted(DEFAULT_TYPES - set(types)), "allow": [name], "rules": [rule]},
            "tools": {"policies": {f"mail_{name}": {"disclose": ["EMAIL_ADDRESS"]}}},
            "inspection": {"inspectors": {"house": house}, "input": ["house"]},
        }
    return profiles


async def _measure_profiles(launcher: Launcher, report: Report) -> None:
    mock, profiles, sizes = launcher.mock(), _profiles(), []
    keys = [{"name": name, "key": f"{API_KEY}-{name}", "roles": [name]} for name in profiles]
    for more in ({}, {"profiles": profiles}):
        proxy = launcher.coatcheck(mock, LASTING_KEY | {"callers": {"api_keys": keys}} | more)
        client, texts = Client(proxy.port), Texts("profiles")
        for name in profiles:
            await client.send(as_caller(chat(prompt(texts, _CHARACTERS).text), name))
        sizes.append(proxy.memory())
    basis = f"{number(sizes[1])} MiB against {number(sizes[0])} MiB, after a request of each"
    report.targets.append(Target(f"{_PROFILES} profiles", sizes[1] - sizes[0], " MiB", 20, basis=basis))


def _terms(texts: Texts) -> list[str]:
    """Made-up firms of two to four words. One in ten begins with a word of the texts that are searched."""
    chance, common = random.Random(0), texts.prose(20_000).split()

    def word() -> str:
        return "".join(chance.choice("bdfgklmnprst") + chance.choice("aeiouéü") for _ in range(3)).title()

    firsts = (chance.choice(common) if index % 10 == 0 else word() for index in range(_TERMS))
    return [f"{first} {word()} {chance.choice(('', 'GmbH', '& Co'))}".strip() for first in firsts]


def _analyze(engine: Engine, text: str) -> set[str]:
    with engine.session() as session:
        return {span.type for span in session.analyze(text)}


def _measure_terms(args: argparse.Namespace, launcher: Launcher, report: Report) -> None:
    texts, path = Texts("terms"), launcher.folder / "terms.txt"
    terms = _terms(texts)
    path.write_text("\n".join(terms), "utf-8")
    # Without the tagger, whose time varies by more than the terms take.
    engines = [build_engine(load_settings(launcher.write(PATTERNS_ONLY)))]
    config = launcher.write(PATTERNS_ONLY | {"privacy": {"terms": {"CUSTOMER": str(path)}}})
    loading = in_process(lambda: engines.append(build_engine(load_settings(config))))
    report.targets.append(Target(f"Loading {_TERMS:,} terms", loading.cpu, " s", 3, basis="CPU time"))
    for label, endings in (("no term", [""] * len(terms)), ("a term", terms)):
        added = []
        for ending in endings[: 100 * args.rounds]:
            text = f"{texts.prose(_CHARACTERS - len(ending))} {ending.upper()}"
            without, with_terms = (in_process(partial(_analyze, engine, text)) for engine in engines)
            added.append(with_terms.less(without).cpu * 1000)
        if ending and "CUSTOMER" not in _analyze(engines[1], text):
            raise BenchmarkError("A term was not found.")
        measure = f"{_CHARACTERS:,} characters with {label}"
        report.targets.append(Target(measure, statistics.median(added), " ms", 0.3, basis="CPU time"))


async def _measure(args: argparse.Namespace, launcher: Launcher, report: Report) -> None:
    await _measure_profiles(launcher, report)
    _measure_terms(args, launcher, report)


if __name__ == "__main__":
    sys.exit(run("gateway", parser_for(__doc__, rounds=5), _measure))
