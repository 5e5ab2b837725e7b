"""Coatcheck's default detection beside Presidio's, on public data, against the project's targets.

    python -m benchmarks.accuracy DATA_FOLDER

The folder holds `eval/*.jsonl`, `clean/*.jsonl` and `public-figures.txt`. Every third row of each is held
out: figures are reported on those rows, and nobody reads their errors. `--development` measures the others.
Presidio needs spaCy's `en_core_web_lg` on the path. The exit status is 1 if a target is missed.
"""

import argparse
import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatch
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from benchmarks.accuracy_sets import Rows, sets_in
from coatcheck.detection.overlaps import merge
from coatcheck.engine import Engine
from coatcheck.errors import CoatcheckError
from coatcheck.evaluation import Report, evaluate
from coatcheck.spans import Span

Analyze = Callable[[str], Sequence[Span]]

SPACY_MODEL = "en_core_web_lg"
SYNTHETIC_RECALL = {
    "PERSON": 0.95,
    "STREET_ADDRESS": 0.85,
    "PHONE_NUMBER": 0.90,
    "NATIONAL_ID": 0.90,
    "EMAIL_ADDRESS": 0.99,
    "CREDIT_CARD": 0.99,
    "IBAN_CODE": 0.99,
    "IP_ADDRESS": 0.99,
}
# Recall and precision for PERSON, by the start of a set's name.
NAME_TARGETS = {
    ("germeval", "uner-pt"): (0.92, 0.90),
    ("factru", "idner", "kpwr", "uner-da", "uner-hr", "wikiner"): (0.90, 0.90),
    ("uner-zh", "stockmark", "klue", "thainer", "hiner", "btc"): (0.87, 0.85),
    ("learnt",): (0.85, None),
    ("origins/full", "origins/start"): (0.99, None),
    ("origins/lower",): (0.90, None),
    ("figures/private",): (0.98, None),
}
# The share of rows that may be altered, by the start of a set's name.
MOST_ALTERED = {
    "ud-nameless/": 0.05,
    "ud-nameless": 0.02,
    "humaneval": 0.02,
    "natural-questions": 0.07,
    "arena": 0.04,
    "figures/questions": 0.10,
}
# Coatcheck leaves these to the model by default, so Presidio is not asked for them either.
UNPROTECTED = {"LOCATION", "ORGANIZATION", "DATE_TIME", "URL", "NRP"}
# A token may stand in these, because what a tool's own definition holds goes back to that tool.
FREE_TEXT = {"description", "title", "enum", "const", "default", "example", "examples"}


class Figure(NamedTuple):
    measure: str
    value: float
    at_least: float | None = None
    at_most: float | None = None
    unit: str = ".3f"

    @property
    def met(self) -> bool:
        return self.value >= (self.at_least or 0) and (self.at_most is None or self.value <= self.at_most)


def coatcheck_analyzer() -> Analyze:
    engine = Engine()

    def analyze(text: str) -> Sequence[Span]:
        with engine.session() as session:
            return session.analyze(text)

    return analyze


def presidio_analyzer() -> Analyze:
    # Without these two precautions, Presidio would download a model and a list of domain endings.
    if not find_spec(SPACY_MODEL):
        sys.exit(f"Install spaCy's {SPACY_MODEL} or put it on PYTHONPATH, or pass --no-presidio.")
    os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""
    from presidio_analyzer import AnalyzerEngine

    engine = AnalyzerEngine()
    entities = sorted(set(engine.get_supported_entities("en")) - UNPROTECTED)

    def analyze(text: str) -> Sequence[Span]:
        return merge(Span(r.start, r.end, r.entity_type) for r in engine.analyze(text, "en", entities))

    return analyze


def figures(name: str, rows: Rows, analyze: Analyze, who: str) -> list[Figure]:
    masks = {row.text: analyze(row.text) for row in tqdm(rows, f"{name}, {who}", leave=False, disable=None)}
    report = evaluate(rows, masks.__getitem__)
    if report.total_recall.whole:
        return list(labelled_figures(name, report))
    most = next((most for start, most in MOST_ALTERED.items() if name.startswith(start)), None)
    found = [Figure("Rows altered", report.altered.ratio or 0, at_most=most, unit=".1%")]
    if name == "source":
        size = sum(len(row.text.encode()) for row in rows)
        found.append(
            Figure("Masks in 50 kB", len(report.false_alarms) * 50_000 / size, at_most=1, unit=".1f")
        )
    if name == "gsm8k":
        numbers = sum(bool(re.search(r"\d", alarm.value)) for alarm in report.false_alarms)
        found.append(Figure("Numbers masked", numbers, at_most=0, unit=",.0f"))
    if name == "bfcl-tools":
        damage = [tool_damage(text, spans) for text, spans in masks.items()]
        found.append(Figure("Property names altered", sum(d[0] for d in damage), at_most=0, unit=",.0f"))
        found.append(Figure("Tools broken", sum(d[1] for d in damage), at_most=0, unit=",.0f"))
    return found


def labelled_figures(name: str, report: Report) -> Iterator[Figure]:
    yield Figure("Misses", len(report.misses), unit=",.0f")
    recall, precision = report.total_recall.ratio or 0, report.total_precision.ratio or 0
    if name == "presidio-synth":
        for type_, target in SYNTHETIC_RECALL.items():
            yield Figure(f"`{type_}` recall", report.recall[type_].ratio or 0, target)
        yield Figure("Precision", precision, 0.95)
    elif report.people_only:
        targets = next((t for starts, t in NAME_TARGETS.items() if name.startswith(starts)), (None, None))
        yield Figure("`PERSON` recall", recall, targets[0])
        yield Figure("`PERSON` precision", precision, targets[1])
    else:
        yield Figure("Recall", recall, 0.97 if name.startswith("piianon") else None)
        if name.startswith("meddocan"):
            yield Figure("`PERSON` precision", report.precision["PERSON"].ratio or 0, 0.90)


def tool_damage(text: str, masks: Sequence[Span]) -> tuple[int, int]:
    """How many keys were altered, and how many tools had anything but free text altered."""
    keys = 0

    def intact(before: Any, after: Any, free: bool) -> bool:
        nonlocal keys
        if isinstance(before, dict):
            keys += sum(key not in after for key in before)
            return all([k in after and intact(v, after[k], k in FREE_TEXT) for k, v in before.items()])  # noqa: C419
        if isinstance(before, list):
            return all([intact(b, a, free) for b, a in zip(before, after, strict=True)])  # noqa: C419
        return bool(before == after or (free and isinstance(before, str)))

    tools = json.loads(text)
    for mask in reversed(masks):
        # One digit for a token keeps the JSON valid, wherever the mask lay.
        text = f"{text[: mask.start]}7{text[mask.end :]}"
    try:
        broken = sum(not intact(b, a, False) for b, a in zip(tools, json.loads(text), strict=True))
    except ValueError:
        broken = len(tools)
    return keys, broken


def table_row(name: str, ours: Figure, theirs: Figure | None) -> str:
    target = result = ""
    if ours.at_least is not None or ours.at_most is not None:
        bound = ours.at_most if ours.at_least is None else ours.at_least
        target = f"{'≤' if ours.at_least is None else '≥'} {bound:{ours.unit}}"
        result = "met" if ours.met else "**missed**"
    peer = f"{theirs.value:{theirs.unit}}" if theirs else ""
    return f"| `{name}` | {ours.measure} | {ours.value:{ours.unit}} | {peer} | {target} | {result} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--only", default="*", metavar="GLOB", help="the sets to run, such as 'piianon-*'")
    parser.add_argument(
        "--no-presidio", action="store_true", help="skip Presidio, which takes most of the time"
    )
    parser.add_argument("--development", action="store_true", help="measure the rows that are not held out")
    args = parser.parse_args()
    try:
        sets = [
            one for one in sets_in(args.data, held_out=not args.development) if fnmatch(one[0], args.only)
        ]
    except CoatcheckError as error:
        parser.error(error.message)
    if not sets:
        parser.error(f"no set in {args.data} is called {args.only}")
    presidio = None if args.no_presidio else presidio_analyzer()
    coatcheck = coatcheck_analyzer()

    print("| Set | Measure | Coatcheck | Presidio | Target | |\n|---|---|--:|--:|--:|---|")
    missed = 0
    for name, rows in sets:
        theirs = {f.measure: f for f in figures(name, rows, presidio, "Presidio")} if presidio else {}
        for figure in figures(name, rows, coatcheck, "Coatcheck"):
            if figure.measure == "Misses" and theirs:
                figure = figure._replace(at_most=theirs["Misses"].value // 2)
            missed += not figure.met
            print(table_row(name, figure, theirs.get(figure.measure)), flush=True)
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
