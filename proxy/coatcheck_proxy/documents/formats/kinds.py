"""Tells a file's kind by its content, since names and media types are often wrong, and calls its reader."""

import re

from coatcheck_proxy.documents import marks
from coatcheck_proxy.documents.formats.reading import Reading
from coatcheck_proxy.documents.job import File, Limits, Unreadable, past_limit

_PDF = re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-")
_ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_LOCKED_OFFICE = "EncryptedPackage".encode("utf-16-le")
_PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*", re.DOTALL)
_HEADERS = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:From .*\n)?(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)+")
_MAIL_HEADER = re.compile(rb"^(?:mime-version:|received:|message-id:|content-type: *multipart/)", re.I | re.M)
_HTML = re.compile(r"\s*(?:<[?!][^>]*>\s*)*<(?:!doctype html|html|head|body|table)[\s>]", re.IGNORECASE)
_LIBXML_OUT_OF_MEMORY = 2
_TAG = re.compile(r"<[a-zA-Z][a-zA-Z0-9]*[\s/>]")


def read_document(file: File, limits: Limits) -> str:
    return _read(file, Reading(limits, _read))


def _read(file: File, reading: Reading) -> str:
    try:
        text = _by_kind(file, reading)
    except Unreadable:
        raise
    except ImportError as error:
        raise Unreadable(f"needs the package {error.name}, which did not load") from None
    except Exception as error:  # Parsers raise every kind, and their messages quote the file.
        if isinstance(error, MemoryError) or getattr(error, "code", None) == _LIBXML_OUT_OF_MEMORY:
            raise past_limit("needs too much memory to read", "documents.memory_bytes") from None
        raise Unreadable("is broken, and cannot be read") from None
    reading.check_length(len(text))
    if not marks.has_text(text):
        raise Unreadable("has no readable text: it is empty, or holds only pictures, as a scan does")
    return text


def _by_kind(file: File, reading: Reading) -> str:
    """Each reader is imported when its first file comes."""
    data = file.data
    if _PDF.match(data) or (_claims(file, ".pdf", "application/pdf") and b"%PDF-" in data[:1024]):
        from coatcheck_proxy.documents.formats.pdf.pages import read_pdf

        return read_pdf(data, reading)
    if data.startswith(_ZIP):
        from coatcheck_proxy.documents.formats.office.kinds import read_office

        return read_office(data, reading)
    _refuse_other_kinds(data)
    headers = _HEADERS.match(data)
    if headers and (_claims(file, ".eml", "message/rfc822") or _MAIL_HEADER.search(headers[0])):
        from coatcheck_proxy.documents.formats.mail import read_mail

        return read_mail(data, reading)
    from coatcheck_proxy.documents.formats.plain import read_plain

    text = read_plain(file)
    if _HTML.match(text) or (_claims(file, (".html", ".htm"), "text/html") and _TAG.search(text)):
        from coatcheck_proxy.documents.formats.html import read_html

        return read_html(text)
    return text


def _claims(file: File, extension: str | tuple[str, ...], media_type: str) -> bool:
    return file.name.lower().endswith(extension) or file.media_type.lower().startswith(media_type)


def _refuse_other_kinds(data: bytes) -> None:
    if data.startswith(_OLD_OFFICE) and _LOCKED_OFFICE in data:
        raise Unreadable("is locked with a password")
    if data.startswith(_OLD_OFFICE):
        raise Unreadable("is in an old Office format; save it as DOCX, XLSX, PPTX or EML")
    if data.startswith(b"{\\rtf"):
        # It would pass for text, but its escapes hide names and its pictures are spelled out.
        raise Unreadable("is RTF; save it as DOCX")
    if _PICTURE.match(data):
        raise Unreadable("is an image, which cannot be scanned")
