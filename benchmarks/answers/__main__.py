"""Runs the tasks directly and through the real proxy, and prints a table of right answers.

python -m benchmarks.answers [--base-url URL --model NAME] [--against CHECKOUT]
"""

import argparse
import asyncio
import os
import re
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import aiohttp
from aiohttp import web

from benchmarks.answers.local import MODEL, MOST_TOKENS, LocalModel
from benchmarks.answers.tasks import KINDS, Task, tasks
from benchmarks.harness.client import BenchmarkError
from benchmarks.harness.launch import LASTING_KEY, Launcher, free_port

_TOKEN = re.compile(r"\b(?:[A-Z]+\\?_)+[a-z0-9]{5,}")
_DISCLOSED = {"tools": {"policies": {"add_contact": {"disclose": ["PERSON", "EMAIL_ADDRESS"]}}}}
_AT_ONCE_REMOTELY, _AT_ONCE_LOCALLY = 4, 120

Handler = Callable[[web.Request], Awaitable[web.Response]]


class Result(NamedTuple):
    task: Task
    answer: str
    seen: str
    """The request as the model got it."""

    @property
    def is_right(self) -> bool:
        return self.task.is_right(self.answer)

    @property
    def leaks(self) -> bool:
        return any(value in self.seen for value in (*self.task.a.values, *self.task.b.values))


class Bench:
    """Stands between the proxy and the model, to see what the model is sent."""

    def __init__(self, session: aiohttp.ClientSession, args: argparse.Namespace) -> None:
        self._session = session
        self._args = args
        self._model: Handler = self._forward if args.base_url else LocalModel().answer
        self._room = asyncio.Semaphore(_AT_ONCE_REMOTELY if args.base_url else _AT_ONCE_LOCALLY)
        self._seen: dict[str, str] = {}

    async def serve(self, request: web.Request) -> web.Response:
        self._seen[request.headers["x-client-request-id"]] = await request.text()
        return await self._model(request)

    async def _forward(self, request: web.Request) -> web.Response:
        url = f"{self._args.base_url.rstrip('/')}/chat/completions"
        headers = {"authorization": f"Bearer {os.environ.get('OPENAI_API_KEY', 'none')}"}
        async with self._session.post(url, json=await request.json(), headers=headers) as reply:
            return web.Response(body=await reply.read(), status=reply.status, content_type="application/json")

    async def run(self, address: str, chosen: Sequence[Task]) -> list[Result]:
        return await asyncio.gather(*(self._ask(address, str(n), task) for n, task in enumerate(chosen)))

    async def _ask(self, address: str, number: str, task: Task) -> Result:
        body: dict[str, Any] = {
            "model": self._args.model,
            "messages": [{"role": "user", "content": task.prompt}],
        }
        if not self._args.model_defaults:
            body |= {"temperature": 0, "max_tokens": MOST_TOKENS}
        if tool := KINDS[task.kind].tool:
            body |= {"tools": [tool], "tool_choice": "required"}
        headers = {"x-client-request-id": number}
        async with (
            self._room,
            self._session.post(f"{address}/v1/chat/completions", json=body, headers=headers) as got,
        ):
            if got.status != 200:
                raise BenchmarkError(f"The request failed with {got.status}: {await got.text()}")
            message = (await got.json())["choices"][0]["message"]
        calls = message.get("tool_calls")
        return Result(
            task, calls[0]["function"]["arguments"] if calls else message["content"], self._seen[number]
        )


async def measure(args: argparse.Namespace) -> dict[str, list[Result]]:
    port = free_port()
    address = f"http://127.0.0.1:{port}"
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0), timeout=aiohttp.ClientTimeout()
    ) as session:
        bench, app = Bench(session, args), web.Application()
        app.router.add_post("/v1/chat/completions", bench.serve)
        runner = web.AppRunner(app)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", port).start()
        direct = await bench.run(address, list(tasks(args.people, held_out=not args.tuning)))
        columns = {"Direct": [result for result in direct if result.is_right]}
        contenders = [("Defaults", {}, None), ("`pronounceable`", {"names": "pronounceable"}, None)]
        if args.against:
            contenders.insert(0, ("The other checkout", {}, args.against))
        for name, privacy, checkout in contenders:
            settings = _DISCLOSED | {
                "privacy": LASTING_KEY["privacy"] | privacy,
                "limits": {"upstream_silence": 7200},
            }
            with Launcher() as launcher:
                proxy = launcher.coatcheck(address, settings, name, checkout)
                columns[name] = await bench.run(proxy.url, [result.task for result in columns["Direct"]])
        await runner.cleanup()
    return columns


def report(columns: dict[str, list[Result]], *, show_wrong: bool) -> None:
    def row(title: str, cell: Callable[[list[Result]], object]) -> None:
        print(f"| {title} | {' | '.join(str(cell(results)) for results in columns.values())} |")

    print(f"| Right answers | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for kind in KINDS:
        row(kind, lambda results, kind=kind: sum(r.is_right for r in results if r.task.kind == kind))
    row("**All**", lambda results: f"**{sum(r.is_right for r in results) / max(1, len(results)):.0%}**")
    row(
        "Answers with a token left in them",
        lambda results: sum(bool(_TOKEN.search(r.answer)) for r in results),
    )
    row("Requests that showed the model a value", lambda results: sum(r.leaks for r in results))
    if show_wrong:
        for name, results in columns.items():
            for result in results:
                if not result.is_right:
                    print(f"\n{name}: {result.task.prompt!r}\n  {result.answer!r}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--base-url", help="an OpenAI-compatible API, with its key in OPENAI_API_KEY")
    parser.add_argument("--model", default=MODEL, help="the model at that address")
    parser.add_argument(
        "--model-defaults", action="store_true", help="send no temperature and no limit on tokens"
    )
    parser.add_argument("--people", type=int, default=5, help="tasks for each wording")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="also through another version")
    parser.add_argument(
        "--tuning", action="store_true", help="the wordings that are not held out, and their errors"
    )
    args = parser.parse_args()
    if args.model != MODEL and not args.base_url:
        parser.error("--model needs --base-url")
    report(asyncio.run(measure(args)), show_wrong=args.tuning)


if __name__ == "__main__":
    main()
