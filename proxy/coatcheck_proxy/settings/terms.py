"""A file of terms, read with the settings: what a worker enforces is then what was checked."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator


@dataclass(frozen=True)
class TermList:
    digest: str
    text: str = field(repr=False, compare=False)


def _read(path: object) -> TermList:
    if isinstance(path, TermList):
        return path
    if not isinstance(path, str | Path):
        raise ValueError("must be the path of a file with one term a line")
    try:
        data = Path(path).expanduser().read_bytes()
        # This tells UTF-8 from the UTF-16 of Windows' tools, and drops a byte-order mark.
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise ValueError(f"cannot be read ({error.strerror})") from None
    except UnicodeDecodeError:
        raise ValueError("is not UTF-8 text; save it as that") from None
    text = "\n".join(text.splitlines())
    return _shared(text)


@lru_cache(8)
def _shared(text: str) -> TermList:
    """Profiles that name one file hold one copy."""
    return TermList(hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest(), text)


TermFile = Annotated[
    TermList,
    PlainValidator(_read, json_schema_input_type=str),
    PlainSerializer(lambda terms: terms.digest, return_type=str),
]
