"""`coatcheck scan`: what the model would see."""

import argparse
import io
import itertools
import json
import os
import re
import sys
from collections.abc import Sequence

from coatcheck import Engine, InvalidInputError, LimitError, Passage
from coatcheck.session import Tokenized, count_types
from coatcheck_proxy.codec import Json, encode
from coatcheck_proxy.pipeline.dry_scan import describe

FOUND = 1

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", default="-", metavar="FILE", help="UTF-8 text; standard input if absent"
    )
    parser.add_argument("--json", action="store_true", help="print the text and its spans as JSON")
    parser.epilog = "Exit status: 0 if nothing was found, 1 if something was, 2 on an error."


def run(args: argparse.Namespace, engine: Engine) -> int:
    pieces = _pieces(_read(args.file, engine.limits.characters))
    with engine.session("scan") as session:
        results = session.tokenize_scan(session.look_up([Passage(piece) for piece in pieces]), "model")
    text = "".join(result.text for result in results)
    tokens = [token for result in results for token in result.tokens]
    if args.json:
        sys.stdout.buffer.write(encode({"text": text, "spans": _spans(pieces, results)}) + b"\n")
    elif sys.stdout.isatty():
        sys.stdout.buffer.write(_for_terminal(text, tokens).encode() + b"\n")
        sys.stdout.flush()
        counts = ", ".join(f"{type_} {count}" for type_, count in sorted(count_types(tokens).items()))
        print(f"\nReplaced: {counts}" if counts else "\nNothing to replace.", file=sys.stderr)
    else:
        sys.stdout.buffer.write(text.encode())
    sys.stdout.flush()
    return FOUND if tokens else 0


def _pieces(text: str) -> list[str]:
    """Cuts JSON Lines into their records, so that each is read as JSON. Any other text stays whole."""
    # `splitlines` would also cut at U+2028 and the like, which may stand inside a JSON string.
    lines = io.StringIO(text).readlines()
    if not _is_record(next((line for line in lines if line.strip()), "")):
        return [text]
    pieces: list[str] = []
    for are_records, group in itertools.groupby(lines, _is_record):
        run_of_lines = list(group)
        # What stands between records, such as a stack trace or a private key, can span lines.
        pieces += run_of_lines if are_records else ["".join(run_of_lines)]
    return pieces


def _is_record(line: str) -> bool:
    try:
        # Python refuses to convert very long integers, and their values do not matter here.
        return isinstance(json.loads(line, parse_int=lambda digits: 0), dict | list | str)
    except (ValueError, RecursionError):
        return False


def _spans(pieces: Sequence[str], results: Sequence[Tokenized]) -> list[Json]:
    """The spans of all pieces, in offsets of the whole text."""
    spans = []
    offset = 0
    for piece, result in zip(pieces, results, strict=True):
        for span in describe(result)["spans"]:
            spans.append(span | {"start": offset + span["start"], "end": offset + span["end"]})
        offset += len(piece)
    return spans


def _read(name: str, limit: int) -> str:
    source = "standard input" if name == "-" else name
    if name == "-" and os.isatty(0):
        print("Type or paste the text, then press Ctrl-D on a line of its own.", file=sys.stderr)
    try:
        with open(0 if name == "-" else name, encoding="utf-8-sig", closefd=name != "-") as file:
            text = file.read(limit + 1)
    except OSError as error:
        raise InvalidInputError(f"{source}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InvalidInputError(f"{source} is not UTF-8 text; save it as UTF-8.") from None
    if len(text) > limit:
        raise LimitError(f"{source} has more than {limit:,} characters; see `limits.characters`.")
    if "\0" in text:
        raise InvalidInputError(f"{source} holds NUL bytes, as UTF-16 and binary files do; save it as UTF-8.")
    return text


def _for_terminal(text: str, tokens: Sequence[str]) -> str:
    # A file's own escape codes must not drive the terminal.
    text = _CONTROL.sub("\ufffd", text).rstrip("\n")
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text
    parts: list[str] = []
    position = 0
    for token in tokens:
        start = text.index(token, position)
        parts += (text[position:start], f"\x1b[1;30;43m{token}\x1b[0m")
        position = start + len(token)
    return "".join(parts) + text[position:]
