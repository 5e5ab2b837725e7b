"""The real `coatcheck serve`, in a process of its own on a free loopback port."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from http.client import HTTPConnection
from pathlib import Path

import yaml


def until(condition, seconds=30):
    """Waits for the first true result of `condition`, and returns it."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "what the test waited for never happened"
        time.sleep(0.01)
    return result


def metrics_of(address):
    """Each series, spelled as `/metrics` spells it, and its value."""
    with contextlib.closing(HTTPConnection(address.removeprefix("http://"), timeout=60)) as connection:
        connection.request("GET", "/metrics")
        lines = connection.getresponse().read().decode().splitlines()
    samples = (line.rpartition(" ") for line in lines if not line.startswith("#"))
    return {series: float(value) for series, _, value in samples}


class ProxyProcess:
    """Use it as a context manager. `config` has the shape of the YAML, and must name a mock upstream."""

    def __init__(self, config, *, env=None):
        assert config.get("upstream", {}).get("base_url"), "a test must never reach the default upstream"
        self._config = config
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("COATCHECK_")}
        inherited.pop("XDG_STATE_HOME", None)
        self._env = inherited | (env or {})

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        self.config_path = Path(self._folder.name, "coatcheck.yaml")
        self._log = Path(self._folder.name, "output")
        self._final = None
        self._env.setdefault("TMPDIR", self._folder.name)  # a killed process cannot clean up
        self._env.setdefault("XDG_STATE_HOME", self._folder.name)
        self.write_config(self._config)
        command = [sys.executable, "-m", "coatcheck_proxy", "serve", "--config", str(self.config_path)]
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = port = probe.getsockname()[1]
        self.address = f"http://127.0.0.1:{port}"
        self.base_url = f"{self.address}/v1"
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                [*command, "--port", str(port)], stdout=log, stderr=log, env=self._env, start_new_session=True
            )
        self.pid = self._process.pid
        try:
            until(self._answers)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.kill()
        self._final = self.output()
        self._folder.cleanup()

    def _answers(self):
        assert self._process.poll() is None, f"the proxy did not start:\n{self.output()}"
        with (
            contextlib.suppress(OSError),
            contextlib.closing(HTTPConnection(self.address[7:], timeout=60)) as probe,
        ):
            probe.request("GET", "/healthz")
            return probe.getresponse().status == 200

    def write_config(self, config):
        self.config_path.write_text(yaml.safe_dump(config))

    def output(self):
        """Standard output and standard error so far."""
        return self._log.read_text(errors="replace") if self._final is None else self._final

    def audit(self):
        """The audit lines so far."""
        return [json.loads(line) for line in self.output().split("\n")[:-1] if line.startswith('{"time"')]

    def signal(self, number):
        self._process.send_signal(number)

    def wait(self):
        """Its exit status, once it has ended."""
        return self._process.wait(60)

    def kill(self):
        """Ends it and its workers at once."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self._process.wait()
