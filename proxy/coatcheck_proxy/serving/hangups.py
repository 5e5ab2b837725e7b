"""Holds SIGHUP back while a process starts: it would end the process, and there is no policy to reload yet.

A signal that is held back is kept, and threads and child processes inherit the holding. This module is
imported before any other, so it needs the standard library alone.
"""

import signal


def hold_back() -> None:
    if hasattr(signal, "SIGHUP"):
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])


def take_held() -> bool:
    """Whether a SIGHUP has come since the last call. It then counts as handled."""
    if hasattr(signal, "SIGHUP") and signal.SIGHUP in signal.sigpending():
        signal.sigwait([signal.SIGHUP])
        return True
    return False


def let_through() -> None:
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGHUP])
