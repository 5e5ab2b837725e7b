"""Times what tool policy, the callback, inspection rules, Responses, Messages, embeddings and the memory cost."""

import argparse
import sys
from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

from benchmarks.compare.measures import fresh_prompt
from benchmarks.harness.client import API_KEY, BenchmarkError, encode
from benchmarks.harness.launch import LASTING_KEY, PATTERNS_ONLY, Launcher
from benchmarks.harness.messages import MessagesPrompt, messages
from benchmarks.harness.mock import TOOL
from benchmarks.harness.prompts import (
    Conversation,
    agent_history,
    as_caller,
    chat,
    embeddings,
    prompt,
    responses,
)
from benchmarks.harness.report import Report, Target, add_selection, number, parser_for, run
from benchmarks.harness.texts import Json, Texts
from benchmarks.harness.timing import FAILURES, Contender, Sample, Sampler, interleave
from benchmarks.harness.tools import DISCLOSE, MAILER, callback_for, executed, with_executor

_ROWS = ("tools", "callback", "rules", "turn20", "agent", "responses", "messages", "embeddings", "memory")
# What "about the cost of its new text" is taken to allow.
_ABOUT = 1.5
_FORBIDDEN = "project heron"


def _inspection() -> Json:
    """Half phrases and half patterns, made of the text's own words, so that many begin to match."""
    texts = Texts("rules")
    rules: list[Json] = [{"name": "codename", "phrases": [_FORBIDDEN]}]
    for index in range(1, 200):
        rule: Json = {"phrases": [texts.fill("{act} the {thing} {noun}"), texts.fill("{team} {noun} {verb}")]}
        if index % 2:
            rule = {
                "pattern": texts.fill(r"(?i)\b(?:{act}|{changed})\s+(?:\w+\s+){{0,2}}{verb}[-_ ]{noun}\d*\b")
            }
        rules.append({"name": f"rule_{index}"} | rule)
    return {"inspection": {"inspectors": {"house": {"kind": "rules", "rules": rules}}, "input": ["house"]}}


class Features:
    """Each of `_ROWS` is a method that measures, and adds its targets to the report."""

    def __init__(self, args: argparse.Namespace, launcher: Launcher, report: Report) -> None:
        self._args, self._launcher, self._report = args, launcher, report
        self._mock = launcher.mock()

    def _start(self, name: str, settings: Json) -> Contender:
        return Contender(self._mock, self._launcher.coatcheck(self._mock, settings, name))

    @cached_property
    def _plain(self) -> Contender:
        return self._start("Coatcheck", LASTING_KEY)

    async def _inspecting(self, name: str, settings: Json) -> Contender:
        proxy = self._start(name, settings | _inspection())
        reply = await proxy.client.send(chat(f"{Texts().prose(4000)} {_FORBIDDEN}"), check=False)
        if b"input_blocked" not in reply.body:
            raise BenchmarkError("the rules did not block a forbidden phrase")
        return proxy

    async def _medians(self, label: str, samplers: Mapping[str, Sampler], rounds: int = 0) -> list[float]:
        for sampler in samplers.values() if not rounds else ():
            await sampler()
        # Short turns, because the differences are small.
        rounds = rounds or 8 * self._args.rounds
        timings = await interleave(self._report, label, samplers, rounds, 0.02 if self._args.quick else 0.05)
        if len(timings) < len(samplers):
            raise BenchmarkError("one side of the comparison is missing")
        self._report.data.setdefault("timings", {})[label] = {
            name: t._asdict() for name, t in timings.items()
        }
        return [timing.cpu_ms if self._args.cpu else timing.ms for timing in timings.values()]

    def _difference(self, label: str, ms: float, base: float, at_most: float) -> None:
        basis = f"{number(ms)} ms with, {number(base)} ms without"
        self._report.targets.append(Target(label, ms - base, " ms", at_most, basis=basis))

    def _ratio(self, label: str, ms: float, base: float, at_most: float) -> None:
        basis = f"{number(ms)} ms against {number(base)} ms"
        self._report.targets.append(Target(label, ms / base, "×", at_most, basis=basis))

    async def tools(self) -> None:
        """The same request over and over, so that no analysis hides the policy's cost."""
        texts = Texts("tools")
        tools, sent = [*texts.tools(99), MAILER], prompt(texts, 300)
        settings = {
            "callers": {"api_keys": [{"name": "benchmark", "key": API_KEY, "roles": ["support"]}]},
            "upstream": {"api_key": "sk-for-the-mock"},
            "tools": {
                "policies": {tool["function"]["name"]: DISCLOSE | {"roles": ["support"]} for tool in tools}
            },
        }
        governed, request = (
            self._start("With a tool policy", settings),
            chat(sent.text, "mock-tool", tools=tools),
        )
        for proxy in (governed, self._plain):
            if (sent.email.encode() in (await proxy.client.send(request)).body) != (proxy is governed):
                raise BenchmarkError("the tool must get the original with the policy, and only with it")
        samplers = {proxy.name: partial(proxy.added, request) for proxy in (governed, self._plain)}
        ms, base = await self._medians("100 tools", samplers)
        self._difference("Authorization and disclosure, 100 tools already seen", ms, base, 1)

    async def callback(self) -> None:
        policy = {"tools": {"policies": {TOOL: DISCLOSE | {"restore": "callback"}}}}
        discloser = self._start("With a callback", policy)
        runner, texts = self._start("With an executor", with_executor(self._mock)), Texts("callback")

        async def disclose() -> Sample:
            sent = prompt(texts)
            sample, reply = await discloser.timed(await callback_for(discloser, sent))
            if sent.email.encode() not in reply.body:
                raise BenchmarkError("the callback did not disclose the original")
            return sample

        async def execute() -> Sample:
            return await executed(runner, prompt(texts), texts.fill('{{"status": "sent", "id": "{uuid}"}}'))

        medians = await self._medians("Callback", {"discloses": disclose, "runs an HTTP tool": execute})
        for what, ms in zip(("discloses", "runs an HTTP tool with a short result"), medians, strict=True):
            self._report.targets.append(Target(f"A callback that {what}, memory vault", ms, " ms", 2))

    async def rules(self) -> None:
        """Both sides run without the tagger, whose time varies by more than the rules take."""

        async def sample(proxy: Contender, texts: Texts) -> Sample:
            return await proxy.added(chat(texts.prose(4000)))

        proxies = (
            await self._inspecting("Patterns and 200 rules", PATTERNS_ONLY),
            self._start("Patterns", PATTERNS_ONLY),
        )
        ms, base = await self._medians("Rules", {p.name: partial(sample, p, Texts("ruled")) for p in proxies})
        self._difference("200 rules on 4,000 characters", ms, base, 1)

    async def turn20(self) -> None:
        proxy, conversation = await self._inspecting("With 200 rules", {}), Conversation(Texts("turn 20"))

        async def sample(earlier: list[Json]) -> Sample:
            new, sent = conversation.new_turn()
            return await proxy.added(chat([*earlier, *new]), sent)

        samplers = {"whole": partial(sample, conversation.earlier), "new text": partial(sample, [])}
        ms, base = await self._medians("Turn 20", samplers)
        proxy.verify()
        self._ratio("Turn 20 against its new text alone, with 200 rules", ms, base, _ABOUT)

    async def agent(self) -> None:
        texts = Texts("agent")

        async def sample(earlier: list[Json]) -> Sample:
            sent = prompt(texts, 4000)
            return await self._plain.added(chat([*earlier, {"role": "user", "content": sent.text}]), sent)

        for kind in ("code", "prose"):
            samplers = {"whole": partial(sample, agent_history(texts, kind)), "new text": partial(sample, [])}
            ms, base = await self._medians(f"An agent's turn after {kind}", samplers)
            self._difference(f"500,000 characters of {kind} seen before, beside 4,000 new", ms, base, 5)
        self._plain.verify()

    async def responses(self) -> None:
        async def sample(api: str, texts: Texts, size: int, stream: bool) -> Sample:
            sent = prompt(texts, size)
            request = (chat if api == "chat" else responses)(sent.text, stream=stream)
            return await self._plain.added(as_caller(request, api), sent)

        for size, stream in ((300, False), (300, True), (4000, False), (4000, True)):
            label = f"Responses against chat, {size:,} characters{', streamed' if stream else ''}"
            samplers = {
                api: partial(sample, api, Texts(label), size, stream) for api in ("Responses", "chat")
            }
            ms, base = await self._medians(label, samplers)
            self._ratio(label, ms, base, 1.2)
        self._plain.verify()

    async def messages(self) -> None:
        """Each has a proxy of its own, so that neither's failures can hide among the other's successes."""
        proxies = {"Messages": self._start("Messages", LASTING_KEY), "chat": self._start("Chat", LASTING_KEY)}

        async def sample(api: str, texts: Texts, size: int, earlier: list[Json], **fields: Any) -> Sample:
            sent = prompt(texts, size)
            turns = [*earlier, {"role": "user", "content": sent.text}]
            if api == "chat":
                return await proxies[api].added(chat(turns, **fields), sent)
            return await proxies[api].added(messages(turns, **fields), MessagesPrompt(*sent))

        history, tools = Conversation(Texts("turn 20")).earlier[:-1], Texts("tools").tools(20)
        for what, size, earlier, fields in (
            ("300 characters", 300, [], {}),
            ("300 characters, streamed", 300, [], {"stream": True}),
            ("4,000 characters", 4000, [], {}),
            ("500 chunks", 300, [], {"stream": True, "model": "mock-500"}),
            ("turn 19 with 20 tools, streamed", 300, history, {"stream": True, "tools": tools}),
        ):
            label = f"Messages against chat, {what}"
            samplers = {api: partial(sample, api, Texts(label), size, earlier, **fields) for api in proxies}
            ms, base = await self._medians(label, samplers)
            self._ratio(label, ms, base, 1.1)
        for proxy in proxies.values():
            proxy.verify()

    async def embeddings(self) -> None:
        count, length = 256 if self._args.quick else 2048, 150

        async def sample(batch: bool, texts: Texts) -> Sample:
            text = texts.prose(count * length)
            inputs = [text[at : at + length] for at in range(0, len(text), length)]
            return await self._plain.added(as_caller(embeddings(inputs), "batch") if batch else chat(text))

        samplers = {name: partial(sample, name == "batch", Texts("batch")) for name in ("batch", "prompt")}
        ms, base = await self._medians("Embeddings", samplers, self._args.rounds)
        self._ratio(f"{count:,} embedding inputs of {length} characters against one prompt", ms, base, 1.2)

    async def memory(self) -> None:
        count = 5000 if self._args.quick else 100_000
        shared = {"vault": {"url": self._launcher.redis().url}}
        for store, settings in (("SQLite", {}), ("Redis", shared)):
            full = self._start(f"Memory in {store}", LASTING_KEY | settings)
            none = Contender(self._mock, self._launcher.forgetful(self._mock, LASTING_KEY))
            texts = Texts("remembered")
            for first in range(0, count // 2, 2500):
                lines = (
                    f"account number: {10**7 + 811 * n}, {n}{texts['email']}"
                    for n in range(first, first + 2500)
                )
                await full.client.send(chat("\n".join(lines)))
            await full.client.send(chat("See 10000811."))
            if b"10000811" in (await full.mock.send(encode("/last"))).body:
                raise BenchmarkError("the first value was not remembered")
            samplers = {p.name: partial(fresh_prompt, p, Texts(store), 4000) for p in (full, none)}
            ms, base = await self._medians(f"Memory in {store}", samplers)
            self._ratio(
                f"4,000 characters with {count:,} values in {store}, against no memory", ms, base, 1.1
            )


async def _measure(args: argparse.Namespace, launcher: Launcher, report: Report) -> None:
    features = Features(args, launcher, report)
    report.data["clock"] = "cpu" if args.cpu else "wall"
    for row in args.rows:
        try:
            await getattr(features, row)()
        except FAILURES as error:
            report.fail(row, error)


if __name__ == "__main__":
    parser = parser_for(__doc__, rounds=5)
    add_selection(parser, "--rows", _ROWS)
    parser.add_argument("--cpu", action="store_true", help="judge by CPU time, for a busy machine")
    sys.exit(run("features", parser, _measure))
