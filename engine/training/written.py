"""Reads the text that was written for this recipe, in `text/`."""

from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).with_name("text")


@cache
def lines(name: str) -> list[str]:
    found = (_FOLDER / f"{name}.txt").read_text("utf-8").splitlines()
    return [line.replace("\\n", "\n").replace("\\t", "\t") for line in found if line and line[:2] != "# "]


@cache
def lists(name: str = "lists") -> dict[str, list[str]]:
    """From lines such as `day: Monday, Tuesday`."""
    return {key: values.split(", ") for key, values in (line.split(": ", 1) for line in lines(name))}


@cache
def languages() -> list[str]:
    """The languages that have templates."""
    return sorted(path.stem for path in (_FOLDER / "languages").glob("*.txt"))
