"""Endurance on loopback, with default detection: `python -m benchmarks.soak [--quick] [--only PART...]`.

    isolation   200 conversations of 20 callers at once: no value reaches another, and memory levels off
    filled      resident memory once the caches and the vault are full, at their default sizes
    fairness    how long small requests take while a 1 MB prompt is analyzed
    scaling     time and peak memory from 40,000 to 4,000,000 characters, also of awkward text

It exits with 1 if a target is missed. Peak memory needs Linux.
"""

import argparse
import asyncio
import itertools
import random
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import orjson
import uvloop

from benchmarks.harness.client import BenchmarkError, Client, Reply, encode
from benchmarks.harness.launch import LASTING_KEY, Launcher, Server
from benchmarks.harness.mock import CLOSING, OPENING, TOOL
from benchmarks.harness.prompts import CALLBACK, CHAT, RESPONSES, chat, embeddings, prompt
from benchmarks.harness.texts import Json, Texts

_CONVERSATIONS, _CALLERS, _TURNS = 200, 20, 5
_ADDRESS = re.compile(r"guest\d+@soak\.example")
_TOOLS = [{"type": "function", "function": {"name": TOOL}}]
_POLICY = {"tools": {"policies": {TOOL: {"disclose": ["EMAIL_ADDRESS"], "restore": "callback"}}}}
_SIZES = (40_000, 400_000, 4_000_000)


def _verdict(met: bool, what: str) -> bool:
    print(f"{'met   ' if met else 'MISSED'}  {what}\n", flush=True)
    return met


def _key(caller: int) -> dict[str, str]:
    return {"authorization": f"Bearer sk-soak-{caller % _CALLERS}"}


class _Isolation:
    """Each turn has an address of its own, and has the model repeat it beside another conversation's token.

    Turns alternate between chat and Responses, streamed or not, and a tool call that another caller tries to take.
    """

    def __init__(self, proxy: Server, mock: Server, requests: int) -> None:
        self._proxy, self._mock, self._requests = proxy, mock, requests
        self._texts, self._serial = Texts("soak"), itertools.count()
        self._tokens: list[str] = []
        self.sent = self.wrong = self.foreign = self.unprotected = 0
        self.memory: list[float] = []

    async def _send(self, client: Client, path: str, body: Json, caller: int, *, check: bool = True) -> Reply:
        self.sent += 1
        if self.sent % (self._requests // 20) == 0:
            self.memory.append(self._proxy.memory())
        return await client.send(encode(path, body, _key(caller)), check=check)

    async def talk(self, caller: int) -> None:
        with Client(self._proxy.port) as client:
            while self.sent < self._requests:
                messages: list[Json] = []
                for _ in range(_TURNS):
                    if self.sent < self._requests:
                        await self._turn(client, caller, messages)

    async def _turn(self, client: Client, caller: int, messages: list[Json]) -> None:
        number = next(self._serial)
        address = f"guest{number}@soak.example"
        stolen = random.choice(self._tokens[-400:]) if self._tokens else "nobody"
        text = f"{self._texts.prose(300)} Please{OPENING}{address} not {stolen}{CLOSING}"
        messages.append({"role": "user", "content": text})
        # A caller's own conversations must be apart too, and its own earlier turns are rightly restored.
        own = {found for message in messages for found in _ADDRESS.findall(message["content"])}
        kind = number % 5
        body: Json = {"model": "mock", "messages": messages, "stream": kind % 2 == 1}
        if kind == 4:
            reply = await self._send(client, CHAT, body | {"model": "mock-tool", "tools": _TOOLS}, caller)
            calls = {"tool_calls": reply.json()["choices"][0]["message"]["tool_calls"]}
            self.unprotected += bool(_ADDRESS.search(reply.body.decode()))
            self._tokens += re.findall(r"EMAIL_ADDRESS_\w{8}", reply.body.decode())[:1]
            thief = await self._send(client, CALLBACK, calls, caller + 1, check=False)
            self.foreign += thief.status != 404
            reply = await self._send(client, CALLBACK, calls, caller)
            answer = orjson.loads(reply.json()["results"][0]["arguments"])["to"]
        else:
            if kind >= 2:
                body["input"] = body.pop("messages")
            reply = await self._send(client, RESPONSES if kind >= 2 else CHAT, body, caller)
            answer = reply.text()
        self.wrong += f"{address} not " not in answer
        self.foreign += not own.issuperset(_ADDRESS.findall(f"{answer} {reply.body.decode()}"))
        messages.append({"role": "assistant", "content": answer})

    async def look_upstream(self) -> None:
        with Client(self._mock.port) as client:
            while self.sent < self._requests:
                self.unprotected += b"@soak.example" in (await client.send(encode("/last"))).body
                await asyncio.sleep(0.05)


async def isolation(launcher: Launcher, mock: Server, quick: bool) -> bool:
    requests = 2000 if quick else 20_000
    # Caches and the vault grow until they are full. Sized to fill early, they leave only a leak to grow later.
    sizes = {"analysis": {"cache_entries": requests // 4}, "vault": {"max_bytes": 4_000_000, "grant_ttl": 15}}
    print("with", sizes)
    proxy = launcher.coatcheck(mock, _POLICY | sizes)
    run, started = _Isolation(proxy, mock, requests), time.perf_counter()
    await asyncio.gather(run.look_upstream(), *map(run.talk, range(_CONVERSATIONS)))
    with Client(proxy.port) as client:
        await asyncio.sleep(0.5)
        closed = b"coatcheck_open_sessions 0.0" in (await client.send(encode("/metrics"))).body
    logged = "@soak.example" in proxy.log.read_text()
    proxy.stop()
    print(f"{run.sent:,} requests in {time.perf_counter() - started:.0f} s")
    print(f"others' values: {run.foreign}; own value missing: {run.wrong}; unprotected: {run.unprotected}")
    apart = _verdict(
        closed and not (logged or run.foreign or run.wrong or run.unprotected),
        "no value reached another conversation or the log, and no session is left",
    )
    print("MiB after each twentieth:", *(f"{size:.0f}" for size in run.memory))
    growth = run.memory[-1] / run.memory[14] - 1
    return _verdict(growth < 0.02, f"memory grew {growth:.1%} in the last quarter (under 2%)") and apart


async def filled(launcher: Launcher, mock: Server, quick: bool) -> bool:
    """Small requests would take hours to fill the default sizes, so each round also brings bulk."""
    proxy, texts, sizes = launcher.coatcheck(mock, _POLICY | LASTING_KEY), Texts("filled"), []
    stored = encode(RESPONSES, {"model": "mock", "input": _addresses(40_000)})
    for _ in range(1 if quick else 8):
        run = _Isolation(proxy, mock, 1000)
        await asyncio.gather(*map(run.talk, range(_CONVERSATIONS)))
        with Client(proxy.port) as client:
            for _ in range(500):
                await client.send(stored)
            for _ in range(6):
                await client.send(embeddings([texts.fill("{act} {noun} {uuid}") for _ in range(2048)]))
        sizes.append(proxy.memory())
    proxy.stop()
    print("MiB after each round:", *(f"{size:.0f}" for size in sizes))
    return _verdict(sizes[-1] <= 250, "with the caches and the vault full, memory stays within 250 MiB")


async def fairness(launcher: Launcher, mock: Server, quick: bool) -> bool:
    proxy, texts = launcher.coatcheck(mock), Texts("fairness")
    small = (chat(prompt(texts, 300).text) for _ in itertools.count())

    async def timed(client: Client) -> float:
        # At random moments, as from many users: a request sent right after a reply finds the proxy free.
        await asyncio.sleep(random.uniform(0, 0.02))
        return (await client.send(next(small))).seconds * 1000

    with Client(proxy.port) as client, Client(proxy.port) as other:
        rows = {"alone": [await timed(client) for _ in range(100)], "beside 1 MB": []}
        kinds = itertools.cycle(("prose", "json", "dense", "code"))
        for count in range(100):
            if count >= 4 and len(rows["beside 1 MB"]) >= (100 if quick else 1000):
                break
            huge = asyncio.ensure_future(other.send(chat(prompt(texts, 1_000_000, next(kinds)).text)))
            while not huge.done():
                rows["beside 1 MB"].append(await timed(client))
            await huge
    proxy.stop()
    for name, times in rows.items():
        cuts = statistics.quantiles(times, n=100, method="inclusive")
        print(
            f"{name:<12} {len(times):5} requests: median {cuts[49]:.1f} ms, p99 {cuts[98]:.1f}, most {max(times):.1f}"
        )
    return _verdict(cuts[98] < 100, "small requests take under 100 ms at the 99th percentile")


def _addresses(size: int) -> str:
    """50,000 different ones in 4,000,000 characters."""
    lines = (f"Row {n} goes to guest{n}@soak.example".ljust(79, ".") for n in range(size // 80))
    return "\n".join(lines)


def _awkward() -> Iterator[tuple[str, Callable[[int], str]]]:
    seeded = random.Random(0)
    yield "prose", Texts("scaling").prose
    yield "all digits", lambda size: "".join(seeded.choices("0123456789", k=size))
    yield "one word", lambda size: "".join(seeded.choices("abcdefghijklmnopqrstuvwxyz", k=size))
    yield "addresses", _addresses


def _peak(server: Server) -> float:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


async def scaling(launcher: Launcher, mock: Server, quick: bool) -> bool:
    print(f"{'':<12}{'characters':>11}{'wall s':>9}{'CPU s':>9}{'CPU µs/char':>13}{'peak MiB added':>16}")
    linear = True
    for name, make in _awkward():
        proxy, costs = launcher.coatcheck(mock), []
        with Client(proxy.port) as client:
            await client.send(chat(make(4000)))
            idle = proxy.memory()
            for size in _SIZES[: 2 if quick else 3]:
                request, cpu = chat(make(size)[: size - 100]), proxy.cpu()
                seconds = (await client.send(request)).seconds
                cpu, added = proxy.cpu() - cpu, max(_peak(proxy) - idle, 0)
                costs.append((cpu, added))
                print(
                    f"{name:<12}{size:>11,}{seconds:>9.2f}{cpu:>9.2f}{cpu / size * 1e6:>13.2f}{added:>16.0f}",
                    flush=True,
                )
        proxy.stop()
        # The allocator's slack hides a few MiB, so less than that is no base for a ratio.
        linear &= all(b[0] < 15 * a[0] and b[1] < 15 * max(a[1], 5) for a, b in itertools.pairwise(costs))
    return _verdict(linear, "ten times the text takes under fifteen times the time and memory")


async def main() -> int:
    parts = {part.__name__: part for part in (isolation, filled, fairness, scaling)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--quick", action="store_true", help="a tenth of the size, to find faults")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    args = parser.parse_args()
    random.seed(0)
    with Launcher() as launcher:
        mock = launcher.mock()
        return 0 if all([await parts[name](launcher, mock, args.quick) for name in args.only]) else 1


if __name__ == "__main__":
    try:
        sys.exit(uvloop.run(main()))
    except BenchmarkError as error:
        sys.exit(f"soak: {error}")
