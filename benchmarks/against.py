"""Times this checkout beside another one, such as the last release, in one run."""

import argparse
import sys
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from benchmarks.harness.launch import LASTING_KEY, PATTERNS_ONLY, Launcher
from benchmarks.harness.mock import TOOL
from benchmarks.harness.prompts import Conversation, agent_history, chat, embeddings, prompt, responses
from benchmarks.harness.report import Report, Target, add_selection, number, parser_for, run
from benchmarks.harness.texts import Texts
from benchmarks.harness.timing import Contender, Sample, Sampler, interleave
from benchmarks.harness.tools import MAILER, callback_for, executed, with_executor

# Medians of two equal proxies differ by about this much.
_NOISE = 1.03

Row = Callable[[Contender, Texts], Sampler]


def _fresh(request: Callable[..., bytes], size: int, **more: bool) -> Row:
    def sample(proxy: Contender, texts: Texts) -> Awaitable[Sample]:
        sent = prompt(texts, size)
        return proxy.added(request(sent.text, **more), sent, first_chunk=bool(more))

    return lambda proxy, texts: partial(sample, proxy, texts)


def _turn_20(proxy: Contender, texts: Texts) -> Sampler:
    conversation = Conversation(texts)
    return lambda: proxy.added(chat([*conversation.earlier, *conversation.new_turn()[0]]))


def _agent(proxy: Contender, texts: Texts) -> Sampler:
    earlier = agent_history(texts)
    return lambda: proxy.added(chat([*earlier, {"role": "user", "content": texts.prose(4000)}]))


def _tools(proxy: Contender, texts: Texts) -> Sampler:
    request = chat(prompt(texts, 300).text, "mock-tool", tools=[*texts.tools(99), MAILER])
    return partial(proxy.added, request)


def _chunks(proxy: Contender, texts: Texts) -> Sampler:
    return lambda: proxy.added(chat(prompt(texts).text, "mock-5000", stream=True))


def _batch(proxy: Contender, texts: Texts) -> Sampler:
    return lambda: proxy.added(embeddings([texts.prose(150) for _ in range(256)]))


def _disclose(proxy: Contender, texts: Texts) -> Sampler:
    async def sample() -> Sample:
        return (await proxy.timed(await callback_for(proxy, prompt(texts))))[0]

    return sample


def _execute(proxy: Contender, texts: Texts) -> Sampler:
    return lambda: executed(proxy, prompt(texts), texts.fill('{{"status": "sent", "id": "{uuid}"}}'))


_ROWS: dict[str, Row] = {
    "300": _fresh(chat, 300),
    "4000": _fresh(chat, 4000),
    "40000": _fresh(chat, 40_000),
    "responses": _fresh(responses, 300),
    "first-token": _fresh(chat, 300, stream=True),
    "turn20": _turn_20,
    "agent": _agent,
    "tools": _tools,
    "chunks": _chunks,
    "embeddings": _batch,
    "disclose": _disclose,
    "execute": _execute,
}


async def _measure(args: argparse.Namespace, launcher: Launcher, report: Report) -> None:
    mock = launcher.mock()
    special = {
        "disclose": {"tools": {"policies": {TOOL: {"disclose": ["EMAIL_ADDRESS"], "restore": "callback"}}}},
        "execute": with_executor(mock),
    }
    started: dict[str, list[Contender]] = {}
    for row in args.rows:
        if args.patterns and row == "execute":
            continue  # its tool is given names, which patterns do not find
        kind = row if row in special else "plain"
        if kind not in started:
            settings = special.get(kind, LASTING_KEY) | (PATTERNS_ONLY if args.patterns else {})
            sides = (("this", None), ("other", args.checkout.resolve()))
            started[kind] = [Contender(mock, launcher.coatcheck(mock, settings, *side)) for side in sides]
        samplers = {proxy.name: _ROWS[row](proxy, Texts(row)) for proxy in started[kind]}
        for sampler in samplers.values():
            await sampler()
        timings = await interleave(report, row, samplers, 8 * args.rounds, 0.02 if args.quick else 0.05)
        this, other = (timing.ms for timing in timings.values())
        basis = f"{number(this)} ms against {number(other)} ms"
        report.targets.append(Target(row, this / other, "×", _NOISE, basis=basis))


if __name__ == "__main__":
    parser = parser_for(__doc__, rounds=5)
    parser.add_argument(
        "checkout", type=Path, help="another clone, whose dependencies are installed here too"
    )
    add_selection(parser, "--rows", _ROWS)
    parser.add_argument("--patterns", action="store_true", help="without the tagger, which hides small gaps")
    sys.exit(run("against", parser, _measure))
