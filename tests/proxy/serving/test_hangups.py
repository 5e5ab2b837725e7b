"""SIGHUP at each moment of a start. A plug-in holds the start up until the test lets it go on."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from coatcheck import Analyzer
from tests.support.process import until


class Gate(Analyzer):
    """Notes its process in `folder`, and waits there for a file named `open`."""

    def __init__(self, folder):
        Path(folder, f"{os.getpid()}.waiting").touch()
        until(Path(folder, "open").exists, 60)

    def analyze(self, passages):
        return [[] for _ in passages]


class Starting:
    def __init__(self, folder, upstream, workers):
        self.folder, self.upstream, self.workers = folder, upstream, workers
        (plugin := folder / "gate-1.dist-info").mkdir()
        (plugin / "METADATA").write_text("Name: gate\nVersion: 1\n")
        (plugin / "entry_points.txt").write_text("[coatcheck.analyzers]\ngate = test_hangups:Gate\n")
        # Bound but not listening: a vault that is down.
        self.vault = socket.socket()
        self.vault.bind(("127.0.0.1", 0))
        self.config, self.log = folder / "coatcheck.yaml", folder / "log"
        self.accept_only("first")
        paths = os.pathsep.join(map(str, [folder, Path(__file__).parent, Path(__file__).parents[3]]))
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "coatcheck_proxy", "serve", "--config", self.config],
                stdout=log,
                stderr=log,
                env={"PYTHONPATH": paths, "TMPDIR": str(folder)},
                start_new_session=True,
            )

    def accept_only(self, key):
        gate = {"kind": "plugin", "entry_point": "gate", "options": {"folder": str(self.folder)}}
        config = {
            "server": {"workers": self.workers, "port": 0, "log_level": "debug"},
            "upstream": {"base_url": self.upstream.base_url},
            "callers": {"api_keys": [{"name": "app", "key": key * 8}]},
            "privacy": {"key": "k" * 32},
            "analysis": {"providers": {"gate": gate}},
            "vault": {"url": f"redis://127.0.0.1:{self.vault.getsockname()[1]}"},
        }
        self.config.write_text(json.dumps(config))

    def reload_with(self, key):
        self.accept_only(key)
        self.process.send_signal(signal.SIGHUP)

    def arrived(self):
        return {int(path.stem) for path in self.folder.glob("*.waiting")}

    def logged(self, pattern):
        assert self.process.poll() is None, self.log.read_text()
        return re.findall(pattern, self.log.read_text())

    def status(self, key):
        [base_url] = self.logged(r"base_url to (\S+)")
        headers = {"authorization": f"Bearer {key * 8}"}
        with httpx.Client(trust_env=False, verify=False, timeout=30) as client:
            return client.post(f"{base_url}/scan", json={"text": "a"}, headers=headers).status_code

    def stop(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.vault.close()


@pytest.fixture
def proxy(request, tmp_path, upstream):
    starting = Starting(tmp_path, upstream, request.param)
    yield starting
    starting.stop()


@pytest.mark.parametrize("proxy", [1], indirect=True)
def test_one_process_starts_with_the_policy_of_the_signal(proxy):
    until(proxy.arrived)
    proxy.reload_with("second")
    (proxy.folder / "open").touch()
    until(lambda: proxy.logged("is serving"))
    assert (proxy.status("first"), proxy.status("second")) == (401, 200)


@pytest.mark.parametrize("proxy", [2], indirect=True)
def test_the_supervisor_its_workers_and_a_restarted_one_start_with_the_policy_of_the_signal(proxy):
    gate = proxy.folder / "open"
    until(proxy.arrived)
    proxy.reload_with("second")
    gate.touch()
    until(lambda: len(proxy.logged("Reloaded")) == 2, 60)
    workers = [int(pid) for pid in until(lambda: proxy.logged(r"(?s)Process (\d+) is.*Process (\d+) is"))[0]]
    assert not proxy.logged("takes its place")
    assert (proxy.status("first"), proxy.status("second")) == (401, 200)

    gate.unlink()
    before = proxy.arrived()
    os.kill(workers[0], signal.SIGKILL)
    [restarted] = until(lambda: proxy.arrived() - before, 60)
    proxy.reload_with("third")
    until(lambda: len(proxy.logged("Reloaded")) == 3)
    # What the file holds by the time that the worker is up must not matter.
    proxy.config.write_text("broken: [")
    gate.touch()
    until(lambda: proxy.logged(f"Process {restarted} is serving"))
    os.kill(workers[1], signal.SIGSTOP)
    assert (proxy.status("second"), proxy.status("third")) == (401, 200)
    assert b"third" not in b"".join(path.read_bytes() for path in proxy.folder.glob("coatcheck-*/*"))


def test_the_signal_is_held_back_before_the_slow_imports():
    program = """
import os, signal, sys
def hang_up(event, args):
    if event == "import" and args[0] == "coatcheck":
        os.kill(os.getpid(), signal.SIGHUP)
sys.addaudithook(hang_up)
from coatcheck_proxy.cli import main
main(["serve", "--help"])
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 0
