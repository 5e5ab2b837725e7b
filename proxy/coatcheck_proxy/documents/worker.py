"""The reading process: it answers each file on standard input with its text, until that input ends."""

import math
import signal
import sys

from coatcheck_proxy.documents.formats.kinds import read_document
from coatcheck_proxy.documents.job import File, Limits, Unreadable, receive, send

# Old web pages leave hundreds of tags open, and each is a few calls deep.
_MOST_CALLS = 10_000
_GRACE_SECONDS = 5


def main() -> None:
    sys.setrecursionlimit(_MOST_CALLS)
    while True:
        _answer_one()


def _answer_one() -> None:
    try:
        job, data = receive(sys.stdin.buffer)
    except EOFError:
        sys.exit()
    limits = Limits(**job["limits"])
    _limit_memory(limits.memory_bytes)
    # The proxy keeps the time. This ends a parser that hangs after the proxy itself was killed.
    _end_after(math.ceil(limits.timeout) + _GRACE_SECONDS)
    try:
        text = read_document(File(data, job["name"], job["media_type"]), limits)
    except Unreadable as error:
        send(sys.stdout.buffer, {"cause": error.cause, "is_limit": error.is_limit})
    else:
        send(sys.stdout.buffer, {}, text.encode(errors="replace"))
    _end_after(0)


def _limit_memory(size: int) -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would put the file on the disk
        if sys.platform == "linux":
            _, allowed = resource.getrlimit(resource.RLIMIT_AS)
            size = size if allowed == resource.RLIM_INFINITY else min(size, allowed)
            resource.setrlimit(resource.RLIMIT_AS, (size, size))


def _end_after(seconds: int) -> None:
    if sys.platform != "win32":
        signal.alarm(seconds)


if __name__ == "__main__":
    main()
