"""`coatcheck run`: a private proxy with the coding agents' preset, for as long as one command runs."""

import argparse
import logging
import os
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from logging.handlers import MemoryHandler
from pathlib import Path
from tempfile import TemporaryDirectory

from coatcheck.errors import ConfigurationError
from coatcheck_proxy.agents.launch import Launch, pointed_at
from coatcheck_proxy.agents.preset import PRESET
from coatcheck_proxy.settings import Settings

log = logging.getLogger("coatcheck")

_MOST_LOG_LINES = 10_000
_POLL_SECONDS = 0.05
# As a shell reports these.
_NOT_EXECUTABLE, _NOT_FOUND, _BY_SIGNAL = 126, 127, 128


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--upstream", metavar="URL", help="the provider's base URL (OpenAI's or Anthropic's)")
    parser.add_argument(
        "program", nargs=argparse.REMAINDER, metavar="-- COMMAND...", help="such as: -- codex"
    )
    parser.set_defaults(preset=[PRESET])


def run(args: argparse.Namespace, settings: Settings) -> int:
    """Returns the command's exit status."""
    import uvicorn

    from coatcheck_proxy.runtime import Runtime
    from coatcheck_proxy.serving.server import address_of, listen, tuned_app, uvicorn_config

    command = args.program[1:] if args.program[:1] == ["--"] else args.program
    if not command:
        raise ConfigurationError("Name the command to run, as in `coatcheck run -- codex`.")
    has_upstream = "base_url" in settings.upstream.model_fields_set or bool(settings.upstreams)
    with listen("127.0.0.1", 0) as listener, TemporaryDirectory() as folder:
        launch = pointed_at(
            address_of(listener), command, os.environ, Path(folder), has_upstream=has_upstream
        )
        # Nothing under `server` applies to a proxy that has one client.
        private = Settings.model_validate({"server": {"drain_timeout": 1}})
        server = uvicorn.Server(uvicorn_config(partial(tuned_app, Runtime.build(settings), None), private))
        serving = threading.Thread(target=server.run, args=([listener],), daemon=True)
        with _log_held_back():
            serving.start()
            status = _wait_for(launch)
            server.should_exit = True
            serving.join()
    if status == 0 and not server.server_state.total_requests:
        log.warning("No request came through Coatcheck. If %s called a model, it went past.", command[0])
    return status


def _wait_for(launch: Launch) -> int:
    program, *arguments = launch.command
    try:
        child = subprocess.Popen([shutil.which(program) or program, *arguments], env=launch.environment)
    except OSError as error:
        log.error("Cannot run %s: %s.", program, error.strerror)
        return _NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_EXECUTABLE
    # The terminal sends Ctrl-C to the command too, and agents take it to mean "stop this turn".
    handlers = {signal.SIGINT: signal.signal(signal.SIGINT, lambda *_: None)}
    for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        handlers.setdefault(number, signal.signal(number, lambda number, _: child.send_signal(number)))
    # A signal may land on one of the proxy's threads, and would not wake a wait that blocks.
    while (status := child.poll()) is None:
        time.sleep(_POLL_SECONDS)
    for number, handler in handlers.items():
        signal.signal(number, handler)
    return status if status >= 0 else _BY_SIGNAL - status


@contextmanager
def _log_held_back() -> Iterator[None]:
    """The terminal is the command's. Warnings follow when it has ended, and audit lines are left out."""
    root, audit = logging.getLogger(), logging.getLogger("coatcheck.audit")
    [shown] = root.handlers
    held = MemoryHandler(_MOST_LOG_LINES, logging.CRITICAL, shown)
    held.setLevel(logging.WARNING)
    root.handlers, audit.disabled = [held], True
    try:
        yield
    finally:
        root.handlers, audit.disabled = [shown], False
        held.close()
