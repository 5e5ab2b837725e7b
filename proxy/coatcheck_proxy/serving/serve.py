"""Serves in this process, or in several workers."""

import os
import socket

from coatcheck_proxy.runtime import Runtime
from coatcheck_proxy.serving.server import Load, listen, run, take_early_signals
from coatcheck_proxy.serving.workers import supervise
from coatcheck_proxy.settings import Settings


def serve(settings: Settings, load: Load) -> None:
    """`load` reads the settings again, for SIGHUP."""
    # These libraries would start a thread for each of the host's cores, whatever the container's limit.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    with listen(settings.server.host, settings.server.port) as listener:
        if hasattr(socket, "TCP_USER_TIMEOUT"):
            # Closing a connection waits until the client has read everything, which may be never.
            patience = min(int(settings.limits.upstream_silence * 1000) + 10_000, 2**31 - 1)
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, patience)
        if settings.server.workers > 1:
            return supervise(settings, load, listener)
        take_early_signals()
        run(Runtime.build(settings), listener, load)
