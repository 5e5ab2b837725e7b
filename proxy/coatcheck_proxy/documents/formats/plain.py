"""Text and CSV, which stay as they are."""

import re
from contextlib import suppress

from charset_normalizer import from_bytes

from coatcheck_proxy.documents.job import File, Unreadable

# A file that says it is Unicode or Latin-1 and is not UTF-8 comes from Windows.
_CODE_PAGE = re.compile(
    r"""charset\s*=\s*["']?(?!utf|us-ascii|iso-8859-1\b|latin-?1\b)([\w-]+)""", re.IGNORECASE
)
# A word as Cyrillic, Greek, Chinese or Korean code pages spell it, or as Shift JIS does. One such name in a
# Western file is too little for the library, and read as Windows-1252 it would pass undetected.
_ANOTHER_SCRIPT = re.compile(
    rb"(?=.{0,3}[\xc0-\xfe])[\xa1-\xfe]{3} ?[\xa1-\xfe]|(?:[\x81-\x9f][\x40-\xfc] ?){3}"
)
# The library's own limit refuses French with many accents.
_MOST_NOISE = 1.0
_HEAD_BYTES = 2048


def read_plain(file: File) -> str:
    text = _decoded(file)
    if text is None or "\0" in text:
        raise Unreadable(
            "is not a PDF, DOCX, XLSX, PPTX or EML file, nor text in a known encoding; save text as UTF-8"
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decoded(file: File) -> str | None:
    # The library takes some UTF-8 for a code page. Japanese mail in ISO-2022 only looks like UTF-8.
    if "iso-2022" not in file.media_type.lower():
        with suppress(UnicodeDecodeError):
            return file.data.decode("utf-8-sig")
    declared = _CODE_PAGE.search(f"{file.media_type} {file.data[:_HEAD_BYTES].decode('latin-1')}")
    # Left to choose among all code pages, it takes a short Western file for a Baltic or Arabic one.
    code_pages = ["utf_16", "utf_32", declared[1] if declared else "cp1252"]
    best = from_bytes(file.data, cp_isolation=code_pages, threshold=_MOST_NOISE).best()
    if best is None or (best.encoding == "cp1252" and _ANOTHER_SCRIPT.search(file.data)):
        return None
    return str(best)
