"""Several workers on one socket, under a supervisor that restarts them and passes on signals."""

import asyncio
import logging
import os
import signal
import socket
import tempfile
from functools import partial
from multiprocessing import get_context
from multiprocessing.connection import Connection

from fastapi import FastAPI
from prometheus_client import multiprocess
from uvicorn.supervisors import Multiprocess

from coatcheck import CoatcheckError, ConfigurationError
from coatcheck_proxy.assembly.engine import findable_types
from coatcheck_proxy.errors import reported
from coatcheck_proxy.pipeline.policy import with_policy_of
from coatcheck_proxy.runtime import Runtime
from coatcheck_proxy.serving.server import Load, address_of, reloaded, tuned_app, uvicorn_config
from coatcheck_proxy.settings import Settings
from coatcheck_proxy.telemetry.logs import configure_logging

log = logging.getLogger("coatcheck")


def supervise(settings: Settings, load: Load, listener: socket.socket) -> None:
    with _metrics_folder() as folder:
        findable = _trial(settings)
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        workers, address = settings.server.workers, address_of(listener)
        log.info("Starting %d workers. Set your client's base_url to %s/v1", workers, address)
        _Supervisor(settings, load, listener, findable).run()


class _Supervisor(Multiprocess):
    def __init__(
        self, settings: Settings, load: Load, listener: socket.socket, findable: frozenset[str]
    ) -> None:
        super().__init__(uvicorn_config(partial(_worker_app, settings, load), settings), [listener])
        self._settings, self._load, self._findable = settings, load, findable

    def handle_hup(self) -> None:
        reloaded(self._pass_on, self._load)

    def _pass_on(self, new: Settings) -> None:
        # A worker that is started later must begin with the policy in force, whatever the file holds then.
        self.config.app = partial(
            _worker_app, with_policy_of(new, self._settings, self._findable), self._load
        )
        for process in self.processes:
            if process.pid and process.exitcode is None:
                os.kill(process.pid, signal.SIGHUP)

    def keep_subprocess_alive(self) -> None:
        before = {process.pid for process in self.processes}
        super().keep_subprocess_alive()
        for pid in before - {process.pid for process in self.processes}:
            multiprocess.mark_process_dead(pid)  # type: ignore[no-untyped-call]
            log.warning("Worker %s ended, and another takes its place.", pid)

    def terminate_all(self) -> None:
        # While any process holds it, new connections would wait for an answer that never comes.
        self.sockets[0].close()
        super().terminate_all()


def _worker_app(settings: Settings, load: Load) -> FastAPI:
    configure_logging(settings.server.log_level)
    return tuned_app(Runtime.build(settings), load)


def _metrics_folder() -> tempfile.TemporaryDirectory[str]:
    # A container with a read-only file system still has this one.
    memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) and "TMPDIR" not in os.environ else None
    try:
        return tempfile.TemporaryDirectory(prefix="coatcheck-metrics-", dir=memory)
    except OSError:
        raise ConfigurationError(
            "Several workers share their metrics through files. Set TMPDIR to a writable folder."
        ) from None


def _trial(settings: Settings) -> frozenset[str]:
    """Builds a worker's parts once, so that a wrong setting gets one message instead of endless restarts.

    It does so in another process, or this one would keep the models' memory for good.
    """
    spawn = get_context("spawn")
    answer, writer = spawn.Pipe(duplex=False)
    process = spawn.Process(target=_try, args=(settings, writer), daemon=True)
    process.start()
    writer.close()
    try:
        result: frozenset[str] | CoatcheckError = answer.recv()
    except EOFError:
        result = CoatcheckError("A worker was killed as it started; it may lack memory.")
    process.join()
    if isinstance(result, CoatcheckError):
        raise result
    return result


def _try(settings: Settings, answer: Connection) -> None:
    configure_logging("error")
    try:
        runtime = Runtime.build(settings)
        asyncio.run(runtime.close())
        answer.send(findable_types(runtime.engine))
    except Exception as error:
        answer.send(reported(error))
