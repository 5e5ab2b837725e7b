"""Cuts a byte stream into the data of its server-sent events."""

from coatcheck_proxy.errors import broken_off, reply_too_large


class EventReader:
    def __init__(self, max_bytes: int, failure_lines: tuple[bytes, ...]) -> None:
        self._failure_lines = failure_lines
        self._max_bytes = max_bytes
        self._line: list[bytes] = []
        self._data: list[bytes] = []
        self._size = 0
        self._after_return = False

    def feed(self, chunk: bytes) -> list[bytes]:
        """The data of each event that this chunk completes."""
        if not chunk:
            return []
        cut_line_break = self._after_return and chunk.startswith(b"\n")
        self._after_return = chunk.endswith(b"\r")
        if cut_line_break:
            chunk = chunk[1:]
        if b"\r" in chunk:
            chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        *lines, rest = chunk.split(b"\n")
        if lines and self._line:
            lines[0] = b"".join([*self._line, lines[0]])
            self._line = []
        if rest:
            self._line.append(rest)
        events = []
        self._size += len(chunk)
        for line in lines:
            if not line:
                if data := b"\n".join(self._data).strip():
                    events.append(data)
                self._data = []
                self._size = len(rest)
            elif line.startswith((b"data:", b"\xef\xbb\xbfdata:")):
                self._data.append(line.partition(b":")[2])
            elif line.startswith(self._failure_lines):
                raise broken_off()
        if self._size > self._max_bytes:
            raise reply_too_large("limits.body_bytes")
        return events

    def finish(self) -> list[bytes]:
        """Some servers leave out the blank line after their last event."""
        return self.feed(b"\n\n\n")
