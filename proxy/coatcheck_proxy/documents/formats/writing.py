"""How tables, links and blocks are spelled, whatever the file was."""

import re
from collections.abc import Iterable, Sequence

# What makes the engine take a header for a line of code or prose, unless it is quoted.
_NEEDS_QUOTES = re.compile(r'^"|[{}]| = |: [\d"\']|\w\([a-z_]*\)|^.{100}|^[^(]*\)|\([^)]*$')
_OTHER_DELIMITERS = "|;,"
_BLANK_LINES = re.compile(r"\n{3,}")


def table(rows: Iterable[Sequence[str]]) -> str:
    """Cells are separated by tabs: the form in which the engine best finds a header below a title."""
    return "\n" + "\n".join(map(row, rows)) + "\n"


def row(cells: Sequence[str]) -> str:
    cells = [" ".join(cell.split()) for cell in cells]
    if len(cells) < 2 or not any(cells):
        return "".join(cells)
    # The engine takes the most frequent delimiter for the table's.
    rivals = [mark for mark in _OTHER_DELIMITERS if sum(cell.count(mark) for cell in cells) >= len(cells) - 1]
    return "\t".join(_quoted(cell, rivals) for cell in cells)


def _quoted(cell: str, rivals: list[str]) -> str:
    if _NEEDS_QUOTES.search(cell) or any(mark in cell for mark in rivals):
        return '"' + cell.replace('"', '""') + '"'
    return cell


def link(text: str, address: str) -> str:
    bare = address.removeprefix("mailto:").removeprefix("tel:")
    if bare.rstrip("/") in text or address.startswith(("#", "data:", "javascript:")):
        return text
    return f"{text} ({bare})"


def section(title: str, text: str) -> str:
    return f"\n[{title}]\n{text.strip(chr(10))}" if text.strip() else ""


def lines(blocks: Iterable[str]) -> str:
    return _BLANK_LINES.sub("\n\n", "\n".join(blocks)).strip("\n")
