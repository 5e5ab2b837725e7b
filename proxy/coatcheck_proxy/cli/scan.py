"""`coatcheck scan`: what the model would see."""

import argparse
import codecs
import os
import re
import sys
from collections.abc import Sequence
from contextlib import closing

from coatcheck import Engine, InvalidInputError, LimitError, Passage
from coatcheck.text.edits import Edit, apply_edits
from coatcheck.tokenizer import count_types
from coatcheck_proxy.codec import encode
from coatcheck_proxy.documents.job import File, Unreadable
from coatcheck_proxy.documents.reader import DocumentReader
from coatcheck_proxy.pipeline.dry_scan import describe
from coatcheck_proxy.settings.documents import DocumentSettings

FOUND = 1

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", default="-", metavar="FILE", help="a text or a document; standard input if absent"
    )
    parser.add_argument("--json", action="store_true", help="print the text and its spans as JSON")
    parser.epilog = "Exit status: 0 if nothing was found, 1 if something was, 2 on an error."


def run(args: argparse.Namespace, engine: Engine, documents: DocumentSettings | None = None) -> int:
    source = _read(args.file, documents or DocumentSettings(), engine.limits.characters)
    with closing(engine.tokenizer("scan")) as tokenizer:
        [result] = tokenizer.tokenize(tokenizer.look_up([Passage(source)]), "model")
    text, tokens = result.text, result.tokens
    if args.json:
        sys.stdout.buffer.write(encode(describe(result)) + b"\n")
    elif sys.stdout.isatty():
        sys.stdout.buffer.write(_for_terminal(source, result.edits).encode() + b"\n")
        sys.stdout.flush()
        counts = ", ".join(f"{type_} {count}" for type_, count in sorted(count_types(tokens).items()))
        print(f"\nReplaced: {counts}" if counts else "\nNothing to replace.", file=sys.stderr)
    else:
        sys.stdout.buffer.write(text.encode())
    sys.stdout.flush()
    return FOUND if tokens else 0


def _read(name: str, documents: DocumentSettings, characters: int) -> str:
    source = "standard input" if name == "-" else name
    if name == "-" and os.isatty(0):
        print("Type or paste the text, then press Ctrl-D on a line of its own.", file=sys.stderr)
    try:
        with open(0 if name == "-" else name, "rb", closefd=name != "-") as file:
            data = file.read(documents.file_bytes + 1)
    except OSError as error:
        raise InvalidInputError(f"{source}: {error.strerror}") from None
    if not data.removeprefix(codecs.BOM_UTF8).strip():
        return data.decode("utf-8-sig")
    try:
        with closing(DocumentReader(documents, characters)) as reader:
            return reader.read(File(data, name))
    except Unreadable as why:
        raise (LimitError if why.is_limit else InvalidInputError)(f"{source} {why.cause}.") from None


def _for_terminal(source: str, edits: Sequence[Edit]) -> str:
    # A file's own escape codes must not drive the terminal.
    source = _CONTROL.sub("\ufffd", source)
    if not (os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"):
        edits = [(start, end, f"\x1b[1;30;43m{spelling}\x1b[0m") for start, end, spelling in edits]
    return apply_edits(source, edits).rstrip("\n")
