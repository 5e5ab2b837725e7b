"""An e-mail: who wrote to whom, its body, and the files attached to it."""

import codecs
import re
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import EmailMessage
from typing import cast

from coatcheck_proxy.documents import marks
from coatcheck_proxy.documents.formats import writing
from coatcheck_proxy.documents.formats.html import read_html
from coatcheck_proxy.documents.formats.plain import read_plain
from coatcheck_proxy.documents.formats.reading import Reading
from coatcheck_proxy.documents.job import File, Unreadable

_HEADERS = ("From", "Sender", "Reply-To", "To", "Cc", "Bcc", "Date", "Subject")
_NEXT_MESSAGE = re.compile(rb"\n(?=From .*\n[!-9;-~]+:)")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


def read_mail(data: bytes, reading: Reading) -> str:
    data = data.removeprefix(codecs.BOM_UTF8).lstrip()
    # Mail programs save a selection of messages as one file.
    sources = _NEXT_MESSAGE.split(data) if data.startswith(b"From ") else [data]
    lines: list[str] = []
    for source in sources:
        message = message_from_bytes(source, policy=policy.default)
        if message.get_content_type() in _ENCRYPTED:
            raise Unreadable("is an encrypted e-mail")
        lines += [*_message(message, reading), ""]
    return writing.lines(lines)


def _message(message: EmailMessage, reading: Reading) -> Iterator[str]:
    for name in _HEADERS:
        yield from (f"{name}: {value}" for value in message.get_all(name, []))
    yield from _part(message, reading)


def _part(part: EmailMessage, reading: Reading) -> Iterator[str]:
    yield ""
    kind = part.get_content_type()
    if not part.is_multipart():
        yield _leaf(part, reading)
        return
    inner = cast(list[EmailMessage], part.get_payload())
    if part.get_content_maintype() == "message":
        yield "[Attached message]"
        for message in inner:
            yield from _message(message, reading)
        yield "[End of the attached message]"
        return
    if kind == "multipart/alternative" and part.get_body(("html",)):
        # The plain version says the same without its tables, or only that there is a better one.
        inner = [one for one in inner if one.get_content_type() != "text/plain"]
    for one in inner:
        yield from _part(one, reading)


def _leaf(part: EmailMessage, reading: Reading) -> str:
    kind, charset = part.get_content_type(), part.get_content_charset()
    data = cast(bytes, part.get_payload(decode=True))
    file = File(data, part.get_filename(""), f"{kind}; charset={charset}" if charset else kind)
    if file.name or kind not in ("text/plain", "text/html"):
        return reading.attached(file)
    try:
        text = read_plain(file)
        return read_html(text) if kind == "text/html" else text
    except Unreadable as error:
        return marks.not_read("The message's body", f"It {error.cause}")
