"""Reads each file once, in a few processes that start when the first file comes."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from coatcheck_proxy.documents.cache import Outcome, TextCache
from coatcheck_proxy.documents.encoded import decode
from coatcheck_proxy.documents.job import File, Limits, Unreadable, past_limit
from coatcheck_proxy.documents.process import ReadingProcess
from coatcheck_proxy.settings.documents import DocumentSettings


class DocumentReader:
    def __init__(self, settings: DocumentSettings, characters: int) -> None:
        self.cache = TextCache(settings.cache_bytes)
        self._file_bytes = settings.file_bytes
        self._limits = Limits(
            settings.unpacked_bytes, settings.pages, characters, settings.timeout, settings.memory_bytes
        )
        self._threads = ThreadPoolExecutor(settings.processes, "documents")
        self._processes: dict[int, ReadingProcess] = {}
        """Each thread has its own."""
        self._reading: dict[bytes, asyncio.Future[Outcome]] = {}

    def read(self, file: File) -> str:
        """Blocks until the file is read. Raises `Unreadable`."""
        if len(file.data) > self._file_bytes:
            raise past_limit(f"is larger than {self._file_bytes:,} bytes", "documents.file_bytes")
        thread = threading.get_ident()
        process = self._processes.get(thread)
        if process and not process.is_alive:
            process.close()
            process = None
        if not process:
            process = self._processes[thread] = ReadingProcess(self._limits)
        return process.read(file)

    async def read_encoded(self, key: bytes, data: str, name: str, media_type: str) -> Outcome:
        """Requests that bring the same file share one reading, which goes on if their clients leave."""
        if key not in self._reading:
            loop = asyncio.get_running_loop()
            self._reading[key] = loop.run_in_executor(self._threads, self._keep, key, data, name, media_type)
            self._reading[key].add_done_callback(lambda _: self._reading.pop(key))
        return await asyncio.shield(self._reading[key])

    def _keep(self, key: bytes, data: str, name: str, media_type: str) -> Outcome:
        outcome: Outcome
        try:
            outcome = self.read(decode(data, name, media_type))
        except Unreadable as error:
            # A copy, since the traceback would keep the file alive.
            outcome = Unreadable(error.cause, is_limit=error.is_limit, may_pass=error.may_pass)
        self.cache.put(key, outcome)
        return outcome

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in list(self._processes.values()):
            process.kill()
        self._threads.shutdown()
        for process in self._processes.values():
            process.close()
