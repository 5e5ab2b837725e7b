"""uvicorn's HTTP/1.1, made to decline an offer of HTTP/2 without losing the request's body."""

import re

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_OFFER = re.compile(rb"\r\nupgrade: *h2c(?=\r\n)", re.IGNORECASE)


class Protocol(HttpToolsProtocol):
    def data_received(self, data: bytes) -> None:
        # Java's client makes the offer by default, and the parser would take the body for another protocol.
        if self.cycle is None or not self.cycle.more_body:
            head = data.find(b"\r\n\r\n") + 2
            if offer := _OFFER.search(data, 0, head):
                data = data[: offer.start()] + data[offer.end() :]
        super().data_received(data)
