"""Serves in this process, or in several workers."""

import os
import socket

from coatcheck_proxy.runtime import Runtime
from coatcheck_proxy.serving import hangups
from coatcheck_proxy.serving.reloading import Load
from coatcheck_proxy.serving.server import check_tls, exit_on_sigterm, listen, run
from coatcheck_proxy.serving.workers import supervise
from coatcheck_proxy.settings import Settings
from coatcheck_proxy.vault import refuse_cluster

# The kernel gives up on a client that reads nothing a little later than the proxy itself does.
_GRACE_SECONDS = 10
_MOST_MILLISECONDS = 2**31 - 1


def serve(settings: Settings, load: Load) -> None:
    """`load` reads the settings again, for SIGHUP."""
    hangups.hold_back()
    # These libraries would start a thread for each of the host's cores, whatever the container's limit.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    check_tls(settings.server)
    refuse_cluster(settings.vault)
    with listen(settings.server.host, settings.server.port) as listener:
        if hasattr(socket, "TCP_USER_TIMEOUT"):
            # Closing a connection waits until the client has read everything, which may be never.
            patience = min(
                int((settings.limits.upstream_silence + _GRACE_SECONDS) * 1000), _MOST_MILLISECONDS
            )
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, patience)
        if settings.server.workers > 1:
            return supervise(settings, load, listener)
        exit_on_sigterm()
        run(Runtime.build(settings), listener, load)
