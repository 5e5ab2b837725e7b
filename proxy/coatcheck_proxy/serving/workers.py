"""Several workers on one socket, under a supervisor that restarts them and passes on signals."""

import asyncio
import logging
import os
import pickle
import signal
import socket
import tempfile
from functools import partial
from multiprocessing import get_context
from multiprocessing.connection import Connection
from pathlib import Path

from cryptography.fernet import Fernet
from fastapi import FastAPI
from prometheus_client import multiprocess
from uvicorn.supervisors import Multiprocess

from coatcheck import CoatcheckError, ConfigurationError
from coatcheck_proxy.assembly.engine import stand_ins
from coatcheck_proxy.assembly.parts import Part, Parts, close_parts
from coatcheck_proxy.assembly.policy import Assembler, with_policy_of
from coatcheck_proxy.errors import reported
from coatcheck_proxy.runtime import Runtime
from coatcheck_proxy.serving import hangups
from coatcheck_proxy.serving.reloading import Load, logging_failure
from coatcheck_proxy.serving.server import address_of, tuned_app, uvicorn_config
from coatcheck_proxy.settings import Settings
from coatcheck_proxy.telemetry.logs import configure_logging

log = logging.getLogger("coatcheck")


def supervise(settings: Settings, load: Load, listener: socket.socket) -> None:
    with _metrics_folder() as folder:
        analyzers = _trial(settings)
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        workers, address = settings.server.workers, address_of(listener, tls=settings.server.tls is not None)
        log.info("Starting %d workers. Set your client's base_url to %s/v1", workers, address)
        _Supervisor(settings, load, listener, analyzers, _AcceptedSettings(folder, settings)).run()


class _AcceptedSettings:
    """Hands workers the settings that the supervisor last accepted.

    A worker that is starting reloads seconds after the signal, when the operator's file may hold anything.
    Settings hold secrets, so the copy is encrypted, under a key that only these processes have.
    """

    def __init__(self, folder: str, settings: Settings) -> None:
        self._path = Path(folder, "settings")
        self._key = Fernet.generate_key()
        self.write(settings)

    def write(self, settings: Settings) -> None:
        draft = self._path.with_suffix(".new")
        draft.write_bytes(Fernet(self._key).encrypt(pickle.dumps(settings)))
        draft.replace(self._path)

    def read(self) -> Settings:
        settings: Settings = pickle.loads(Fernet(self._key).decrypt(self._path.read_bytes()))
        return settings


class _Supervisor(Multiprocess):
    """uvicorn's supervisor has no hooks, so each override here says which of its habits it works around."""

    def __init__(
        self,
        settings: Settings,
        load: Load,
        listener: socket.socket,
        analyzers: list[Part],
        accepted: _AcceptedSettings,
    ) -> None:
        super().__init__(uvicorn_config(partial(_worker_app, settings, accepted.read), settings), [listener])
        self._settings, self._load, self._analyzers, self._accepted = settings, load, analyzers, accepted

    def handle_signals(self) -> None:
        # uvicorn starts workers with no handler for SIGHUP. They inherit that it is held back, so here it
        # stays held back for good, and is asked for.
        if hangups.take_held():
            self.handle_hup()
        super().handle_signals()

    def handle_hup(self) -> None:
        # uvicorn would replace every worker, and their caches with them.
        with logging_failure():
            self._pass_on(self._load())

    def _pass_on(self, new: Settings) -> None:
        in_force, parts = with_policy_of(new, self._settings), Parts(self._analyzers)
        # Only a policy that can be built is passed on, or the next worker to be replaced could not start.
        try:
            Assembler(key=b"").policy(in_force, parts)
        finally:
            asyncio.run(close_parts(parts.used))
        self._analyzers = stand_ins(parts)
        self._accepted.write(new)
        # A worker that is started later must begin with the policy in force.
        self.config.app = partial(_worker_app, in_force, self._accepted.read)
        for process in self.processes:
            if process.pid and process.exitcode is None:
                os.kill(process.pid, signal.SIGHUP)

    def keep_subprocess_alive(self) -> None:
        # uvicorn does not say which worker it replaced, and that one's gauges must stop counting.
        before = {process.pid for process in self.processes}
        super().keep_subprocess_alive()
        for pid in before - {process.pid for process in self.processes}:
            multiprocess.mark_process_dead(pid)  # type: ignore[no-untyped-call]
            log.warning("Worker %s ended, and another takes its place.", pid)

    def terminate_all(self) -> None:
        # uvicorn keeps the socket open while workers drain, so new connections would wait in vain.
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


def _trial(settings: Settings) -> list[Part]:
    """Builds a worker's parts once, so that a wrong setting gets one message instead of endless restarts.

    uvicorn cannot pass a worker's error on. The trial runs in another process, or this one would keep the
    models' memory for good.
    """
    spawn = get_context("spawn")
    answer, writer = spawn.Pipe(duplex=False)
    process = spawn.Process(target=_try, args=(settings, writer), daemon=True)
    process.start()
    writer.close()
    try:
        result: list[Part] | CoatcheckError = answer.recv()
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
        answer.send(stand_ins(runtime.policy.parts))
    except Exception as error:
        answer.send(reported(error))
