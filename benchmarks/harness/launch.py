"""Starts servers on free loopback ports, watches what they use, and stops them by their process ids."""

import http.client
import os
import resource
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self

import psutil
import yaml

from benchmarks.harness.client import API_KEY, BenchmarkError

ROOT = Path(__file__).parents[2]
COATCHECK = (sys.executable, "-m", "coatcheck_proxy")
PATTERNS_ONLY = {"analysis": {"providers": {"patterns": {"kind": "patterns"}}}}
LASTING_KEY = {"privacy": {"key": "a key for benchmarks, and for nothing else"}}

# Anything else in the environment could be a real provider's key, or change a contender's settings.
_INHERITED = ("PATH", "HOME", "LANG", "TMPDIR", "PYTHONPATH", "LD_LIBRARY_PATH")


def environment(more: Mapping[str, str] | None = None) -> dict[str, str]:
    return {name: os.environ[name] for name in _INHERITED if name in os.environ} | dict(more or {})


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Server:
    def __init__(self, name: str, port: int, process: subprocess.Popen[bytes], log: Path) -> None:
        self.name, self.port, self.process, self.log = name, port, process, log
        self.url = f"http://127.0.0.1:{port}"
        self.ready_seconds = 0.0
        self._members: list[psutil.Process] = []

    def _family(self) -> list[psutil.Process]:
        if self.process.poll() is not None:
            return []
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def memory(self) -> float:
        """Resident MiB, with its child processes."""
        return sum(int(process.memory_info().rss) for process in self._family()) / 2**20

    def cpu(self) -> float:
        """CPU seconds so far, of all threads, with the child processes that it had when it became ready."""
        if sys.platform == "linux":
            # clock_getcpuclockid(3) has nanoseconds, where /proc has hundredths of a second.
            return sum(time.clock_gettime(~process.pid << 3 | 2) for process in self._members)
        return sum(float(sum(process.cpu_times()[:2])) for process in self._members)

    def became_ready(self, seconds: float) -> None:
        self.ready_seconds, self._members = seconds, self._family()

    def settle(self) -> None:
        """Waits until it is idle. One worker can answer while another is still loading."""
        for _ in range(100):
            before = self.cpu()
            time.sleep(0.2)
            if self.cpu() - before < 0.01:
                return

    def stop(self) -> None:
        family = self._family()
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(3)
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()


class Launcher:
    """A context manager that stops whatever it started. Output, audit lines included, goes to files."""

    def __init__(self) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="coatcheck-benchmark-")
        self.folder = Path(self._scratch.name)
        self._servers: list[Server] = []
        # A thousand streams take two thousand sockets in the proxy.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if soft < 8192:
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(8192, hard), hard))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for server in reversed(self._servers):
            server.stop()
        self._scratch.cleanup()

    def write(self, settings: Mapping[str, Any]) -> Path:
        with tempfile.NamedTemporaryFile("w", suffix=".yaml", dir=self.folder, delete=False) as file:
            yaml.safe_dump(dict(settings), file)
        return Path(file.name)

    def start(
        self,
        name: str,
        command: Sequence[object],
        port: int,
        ready: str | None,
        variables: Mapping[str, str] | None = None,
    ) -> Server:
        """Returns once the path `ready` answers 200 or, without one, once the port accepts."""
        log = self.folder / f"{port}.log"
        started = time.perf_counter()
        with log.open("wb") as output:
            process = subprocess.Popen(
                list(map(str, command)),
                cwd=self.folder,
                env=environment(variables),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        server = Server(name, port, process, log)
        self._servers.append(server)
        while not _answers(port, ready):
            if process.poll() is not None or time.perf_counter() - started > 180:
                raise BenchmarkError(f"{name} did not start:\n{log.read_text(errors='replace')[-2000:]}")
            time.sleep(0.02)
        server.became_ready(time.perf_counter() - started)
        return server

    def mock(self) -> Server:
        port = free_port()
        command = (sys.executable, "-m", "benchmarks.harness.mock", port)
        return self.start("mock", command, port, "/stats", {"PYTHONPATH": str(ROOT)})

    def coatcheck(
        self,
        mock: Server | str,
        settings: Mapping[str, Any] | None = None,
        name: str = "Coatcheck",
        checkout: Path | None = None,
    ) -> Server:
        """Default settings, but for the upstream and `settings`, which has the shape of the YAML."""
        port = free_port()
        source = {"PYTHONPATH": f"{checkout}/engine{os.pathsep}{checkout}/proxy"} if checkout else {}
        upstream = mock if isinstance(mock, str) else mock.url
        command = [*COATCHECK, "serve", "--port", port, "--upstream", f"{upstream}/v1"]
        if settings:
            command += ("--config", self.write(settings))
        return self.start(name, command, port, "/readyz", self._own_state(port) | source)

    def forgetful(self, mock: Server, settings: Mapping[str, Any]) -> Server:
        """Coatcheck with its memory cut out, which no setting does."""
        port = free_port()
        flags = ("--port", port, "--upstream", f"{mock.url}/v1", "--config", self.write(settings))
        command = (sys.executable, "-m", "benchmarks.harness.forgetful", "serve", *flags)
        return self.start(
            "No memory", command, port, "/readyz", self._own_state(port) | {"PYTHONPATH": str(ROOT)}
        )

    def _own_state(self, port: int) -> dict[str, str]:
        return {"XDG_STATE_HOME": str(self.folder / f"state-{port}")}

    def redis(self) -> Server:
        if not (program := shutil.which("redis-server") or shutil.which("valkey-server")):
            raise BenchmarkError("Install redis-server or valkey-server.")
        port = free_port()
        server = self.start(
            "Redis", (program, "--bind", "127.0.0.1", "--port", port, "--save", ""), port, None
        )
        server.url = f"redis://127.0.0.1:{port}/0"
        return server


def _answers(port: int, path: str | None) -> bool:
    with (
        closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection,
        suppress(OSError, http.client.HTTPException),
    ):
        connection.connect()
        if path:
            connection.request("GET", path, headers={"authorization": f"Bearer {API_KEY}"})
        return not path or connection.getresponse().status == 200
    return False
