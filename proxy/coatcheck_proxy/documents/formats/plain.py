"""Text and CSV, which stay as they are."""

import re

from charset_normalizer import from_bytes

from coatcheck_proxy.documents.job import File, Unreadable

_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_UNICODE = ["utf_8", "utf_16", "utf_32"]
# Left to choose among all code pages, the library takes a short Western file for a Baltic or Arabic one.
_UNLESS_DECLARED = "cp1252"
_WESTERN_OR_UNICODE = re.compile(r"utf|us-ascii|iso-8859-1$|latin-?1$", re.IGNORECASE)
_HEAD_BYTES = 2048


def read_plain(file: File) -> str:
    declared = _CHARSET.search(f"{file.media_type} {file.data[:_HEAD_BYTES].decode('latin-1')}")
    code_page = declared[1] if declared and not _WESTERN_OR_UNICODE.match(declared[1]) else _UNLESS_DECLARED
    best = from_bytes(file.data, cp_isolation=[*_UNICODE, code_page]).best()
    if best is None or "\0" in str(best):
        raise Unreadable(
            "is not a PDF, DOCX, XLSX, PPTX or EML file, nor text in a known encoding; save text as UTF-8"
        )
    return str(best).replace("\r\n", "\n").replace("\r", "\n")
