"""A file as a request spells it: base64, or a data URL."""

import base64
from urllib.parse import unquote_to_bytes

from coatcheck_proxy.documents.job import File, Unreadable


def decode(data: str, name: str, media_type: str) -> File:
    if data.startswith("data:"):
        head, _, data = data.removeprefix("data:").partition(",")
        media_type = head.removesuffix(";base64")
        if media_type == head:
            return File(unquote_to_bytes(data.encode(errors="replace")), name, media_type)
    # Clients wrap lines, leave out the padding, and use the alphabet for URLs.
    data = "".join(data.split()).rstrip("=")
    try:
        return File(base64.b64decode(data + "=" * (-len(data) % 4), b"-_", validate=True), name, media_type)
    except ValueError:
        raise Unreadable("is not valid base64") from None
