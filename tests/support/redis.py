"""A real Redis on a free loopback port."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time

import pytest


class RedisServer:
    """Use it as a context manager. `options` are further arguments for redis-server."""

    def __init__(self, *options, password="made-up-redis-password"):
        self._program = shutil.which("redis-server") or shutil.which("valkey-server")
        if self._program is None:
            give_up = pytest.fail if os.environ.get("CI") else pytest.skip
            give_up("redis-server is not installed (Debian: apt-get install redis-server)")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.password = password
        self.url = f"redis://:{password}@127.0.0.1:{self.port}/0"
        self._options = options
        self._process = None

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self._folder.cleanup()

    def start(self):
        """Starts empty, on the same port each time."""
        command = [self._program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        command += ["--dir", self._folder.name, "--requirepass", self.password, *self._options]
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        deadline = time.monotonic() + 20
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                socket.create_connection(("127.0.0.1", self.port), 1).close()
                return
            except OSError:
                time.sleep(0.01)
        self.stop()
        raise RuntimeError("redis-server did not start")

    def stop(self):
        if self._process is not None:
            self._process.kill()
            self._process.wait()
            self._process = None

    def freeze(self):
        """Keeps its connections, and answers nothing until `thaw`."""
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)

    def client(self):
        from redis import Redis

        return Redis.from_url(self.url)

    def dump(self):
        """Every entry of the vault, as bytes."""
        with self.client() as client:
            return {key: client.get(key) for key in client.scan_iter(_type="string")}

    def journals(self):
        """Every stream of the memory, with all its batches."""
        with self.client() as client:
            return {key: client.xrange(key) for key in client.scan_iter(_type="stream")}
