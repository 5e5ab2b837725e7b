"""Times a PDF against its own text as a prompt, and how soon a hostile file is refused."""

import argparse
import sys
import textwrap
from contextlib import closing

import psutil

from benchmarks.harness.client import BenchmarkError
from benchmarks.harness.launch import LASTING_KEY, Launcher
from benchmarks.harness.prompts import as_caller, chat
from benchmarks.harness.report import Report, Target, number, parser_for, run
from benchmarks.harness.texts import Json, Texts
from benchmarks.harness.timing import Contender, Sample, Timing
from coatcheck_proxy.documents.job import File
from coatcheck_proxy.documents.reader import DocumentReader
from coatcheck_proxy.settings.documents import DocumentSettings
from tests.documents.samples import data_url, drawn, pdf, zip_bomb

_PAGES, _CHARACTERS_ON_A_PAGE, _CHARACTERS_IN_A_LINE = 50, 3000, 95
_SMALLEST_CAP = 128 * 2**20


def _report(texts: Texts) -> bytes:
    def page() -> str:
        paragraphs = texts.prose(_CHARACTERS_ON_A_PAGE).split("\n")
        lines = [line for one in paragraphs for line in textwrap.wrap(one, _CHARACTERS_IN_A_LINE) or [""]]
        commands = drawn(*[(50, 50 + 12 * index, line) for index, line in enumerate(lines)])
        return commands.encode("cp1252", "replace").decode("cp1252")

    return pdf(*[page() for _ in range(_PAGES)])


def _attached(data: bytes) -> list[Json]:
    part = {"type": "file", "file": {"filename": "report.pdf", "file_data": data_url(data)}}
    return [{"role": "user", "content": [part]}]


async def _turns(args: argparse.Namespace, launcher: Launcher, report: Report) -> None:
    mock, texts = launcher.mock(), Texts("documents")
    server = launcher.coatcheck(mock, LASTING_KEY)
    proxy = Contender(mock, server)
    first = await proxy.added(chat(_attached(pdf(drawn((50, 50, "Hello"))))))
    server.became_ready(server.ready_seconds)  # so that the reading process counts towards its CPU time
    samples: dict[str, list[Sample]] = {"Its text as a prompt": [], "The PDF": [], "The next turn": []}
    with closing(DocumentReader(DocumentSettings(), sys.maxsize)) as reader:
        for index in range(args.rounds):
            data = _report(texts)
            text, messages = reader.read(File(data)), _attached(data)
            later = [{"role": "assistant", "content": "Done."}, {"role": "user", "content": texts.prose(200)}]
            # Each of the two callers has a cache and a memory of its own.
            requests = [as_caller(chat(text), f"text-{index}")]
            requests += [as_caller(chat(sent), f"file-{index}") for sent in (messages, messages + later)]
            for found, request in zip(samples.values(), requests, strict=True):
                found.append(await proxy.added(request))
    timings = {name: Timing.of(found) for name, found in samples.items()}
    rows = [[name, number(timing.ms), number(timing.cpu_ms)] for name, timing in timings.items()]
    rows.append(["A one-line PDF that starts the reading process", number(first.seconds * 1000), ""])
    report.table(f"{_PAGES} pages, {len(text):,} characters", ["", "Added ms", "CPU ms"], rows)
    prompt, document, again = (timing.cpu_ms if args.cpu else timing.ms for timing in timings.values())
    report.targets.append(Target("The PDF, against its text as a prompt", document / prompt, "×", 2))
    report.targets.append(Target("The next turn, against that prompt", again / prompt, "×", 0.1))


async def _refusals(launcher: Launcher, report: Report) -> None:
    mock = launcher.mock()
    server = launcher.coatcheck(mock, {"documents": {"memory_bytes": _SMALLEST_CAP}})
    proxy, before = Contender(mock, server), psutil.Process(server.process.pid).memory_info().rss
    files = {"A zip bomb of 1 GiB": zip_bomb(1024), "10,000 pages": pdf(*[drawn((50, 50, "Hello"))] * 10_000)}
    for name, data in files.items():
        reply = await proxy.client.send(chat(_attached(data)), check=False)
        if b"payload_limit_exceeded" not in reply.body or b"memory_bytes" in reply.body:
            raise BenchmarkError(f"{name} did not meet its own limit")
        grown = (psutil.Process(server.process.pid).memory_info().rss - before) / 2**20
        basis = f"parser capped at 128 MiB; the proxy grew by {grown:.0f} MiB"
        report.targets.append(Target(f"{name}: refused after", reply.seconds, " s", 2, basis=basis))


async def _measure(args: argparse.Namespace, launcher: Launcher, report: Report) -> None:
    await _turns(args, launcher, report)
    await _refusals(launcher, report)


if __name__ == "__main__":
    parser = parser_for(__doc__, rounds=7)
    parser.add_argument("--cpu", action="store_true", help="judge by CPU time, for a busy machine")
    sys.exit(run("documents", parser, _measure))
