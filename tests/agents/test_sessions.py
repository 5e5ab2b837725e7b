"""Codex, Claude Code and opencode do a session's work twice: before the model, and through `coatcheck run`."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from coatcheck_proxy.agents.launch import pointed_at
from tests.agents import repository
from tests.agents.clients import ENVIRONMENT, ClaudeCode, Codex, Opencode
from tests.agents.model import Model, strings
from tests.support.process import ProxyProcess

pytestmark = pytest.mark.agents

AGENTS = [Codex, ClaudeCode, Opencode]
TOKEN = re.compile(r"(?:PERSON|SECRET|PII|[A-Z]+_(?:ADDRESS|NUMBER|CARD|CODE|ID|OF_BIRTH))_[a-z0-9]{8}")


class Machine:
    """A fresh home, always at the same path, with the repository in it."""

    patience = 180

    def __init__(self, agent, root):
        assert [name for _, name in socket.if_nameindex()] == ["lo"], "Start these with tests/agents/run."
        shutil.rmtree(root)
        self.agent, self.board = agent, root / "board.txt"
        home = root / "home" / repository.HOME
        self.folder = home / "shop"
        programs = Path(os.environ["COATCHECK_TEST_AGENTS"], "node_modules", ".bin")
        self.environment = ENVIRONMENT | {
            "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(home),
            "PWD": str(self.folder),
            "TMPDIR": str(root / "tmp"),
            "LANG": "C.UTF-8",
            **dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-03-01T12:00:00Z"),
        }
        repository.create(self.folder, self.environment)
        (root / "tmp").mkdir()
        agent.set_up(home, self.board)

    def run(self, command, environment=None):
        """`timeout` ends the command's own children too."""
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        command = ["timeout", "--kill-after=5", str(self.patience), *command]
        return subprocess.run(
            command, cwd=self.folder, env=environment or self.environment, text=True, **options
        )

    def run_at(self, address, command):
        files = Path(self.environment["TMPDIR"])
        return self.run(*pointed_at(address, command, self.environment, files, has_upstream=True))

    def run_with_coatcheck(self, address, command):
        return self.run(
            [sys.executable, "-m", "coatcheck_proxy", "run", "--upstream", f"{address}/v1", "--", *command]
        )


class Session:
    """The second prompt resumes it in new processes, and so with a new proxy."""

    def __init__(self, agent, root, run):
        machine = Machine(agent, root)
        with Model(repository.Work(agent)) as model:
            for command in (agent.command("JOB:begin"), agent.command("JOB:resume", resume=True)):
                ended = run(machine, model.address, command)
                if model.failures:
                    raise model.failures[0]
                assert ended.returncode == 0, ended.stdout
        self.requests = model.requests
        self.files = repository.state(machine.folder, machine.environment)
        self.posted = machine.board.read_text()


@pytest.fixture(scope="module", params=AGENTS)
def sessions(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("machine")
    return [Session(request.param(), root, run) for run in (Machine.run_at, Machine.run_with_coatcheck)]


def planted_in(session):
    sent = "\n".join(json.dumps([r.headers, r.body], ensure_ascii=False) for r in session.requests)
    return [value for value in repository.PLANTED if value in sent]


def test_the_files_and_commits_are_the_same(sessions):
    direct, proxied = sessions
    assert proxied.files == direct.files
    assert direct.files["copies/deploy.pem"].decode() == repository.PEM
    assert direct.files["greeting.txt"].decode().startswith("Dara O'Connell Tr0ub$dor&3`x\\")
    for name in ("helper.txt", "compacted.txt", "resumed.txt"):
        assert direct.files[name].decode().startswith(f"Dara O'Connell\n{repository.PASSWORD}\n")
    assert direct.files["git log"].count(b"@fernpost.example>") == 3


def test_no_planted_value_reaches_the_model(sessions):
    direct, proxied = sessions
    assert planted_in(direct) == repository.PLANTED
    assert planted_in(proxied) == []


def test_an_mcp_tool_gets_a_token(sessions):
    direct, proxied = sessions
    assert direct.posted == f"The key is {repository.API_KEY}\n"
    assert re.fullmatch(r"The key is SECRET_[a-z0-9]{8}\n", proxied.posted)


def instructions(requests):
    """Each line that the client wrote itself: tools, system prompts and reminders."""
    parts = []
    for request in requests:
        parts += [request.body.get(key) for key in ("tools", "system", "instructions")]
        parts += [item for item in request.items if item.get("role") in ("system", "developer")]
        parts += [text for text in strings(request.items) if text.startswith("<system-reminder>")]
    return {line for text in strings(parts) for line in text.splitlines()}


def assert_only_planted_values_became_tokens(direct, proxied):
    planted = "\n".join([*repository.FILES.values(), repository.HOME, "marisol-okonkwo Marisol Okonkwo"])
    assert len(direct) > 100
    for line in filter(TOKEN.search, proxied):
        pattern = re.compile(r"(\S+?)".join(map(re.escape, TOKEN.split(line))))
        hidden = [match.groups() for match in map(pattern.fullmatch, direct) if match]
        assert any(all(value in planted for value in values) for values in hidden), line


def test_in_instructions_and_tools_only_planted_values_become_tokens(sessions):
    assert_only_planted_values_became_tokens(*(instructions(session.requests) for session in sessions))


@pytest.mark.parametrize("name", ["gpt-6.2-sol", "gpt-6-luna", "gpt-5.6-terra", "gpt-5.5"])
def test_codex_has_other_instructions_for_other_models(name, tmp_path):
    sent = []
    for run in (Machine.run_at, Machine.run_with_coatcheck):
        machine = Machine(Codex(), tmp_path)
        with Model(repository.Work(machine.agent)) as model:
            run(machine, model.address, ["codex", "exec", "--model", name, "JOB:greet"])
        assert model.requests[0].body["model"] == name
        sent.append(instructions(model.requests))
    assert_only_planted_values_became_tokens(*sent)


def without_markers(node):
    """Claude Code moves its cache marker and its effort, and spells a block that lost them as a string."""
    if isinstance(node, dict):
        if isinstance(node.get("content"), str):
            node = node | {"content": [{"type": "text", "text": node["content"]}]}
        return {
            key: without_markers(value)
            for key, value in node.items()
            if key not in ("cache_control", "output_config")
        }
    return list(map(without_markers, node)) if isinstance(node, list) else node


def test_no_turn_rewrites_an_earlier_one(sessions):
    _, proxied = sessions
    turns = [request for request in proxied.requests if request.job]
    pairs = [(request.follows, request) for request in turns if request.follows]
    resumed = [request.job for request in turns].index("resume")
    pairs.append((turns[resumed - 1], turns[resumed]))
    assert len(pairs) > 25
    for earlier, later in pairs:
        assert without_markers(later.items[: len(earlier.items)]) == without_markers(earlier.items)
        if later.answers:
            new = list(strings(later.items[len(earlier.items) :]))
            new += [text for one in new if one.startswith('{"') for text in strings(json_or_text(one))]
            assert set(strings(later.answers.arguments)) <= set(new)


def json_or_text(text):
    try:
        return json.loads(text)
    except ValueError:
        return text


def test_tokens_hold_through_a_sub_agent_compaction_and_a_restart(sessions):
    _, proxied = sessions
    first = {}
    for request in proxied.requests:
        first.setdefault(request.job, request)
    [password] = set(re.findall(r"DB_PASSWORD=(\w+\$\w+&)", first["summary"].text))
    assert TOKEN.match(password)
    for job in ("assist", "go_on", "resume"):
        assert f"Password: {password}" in first[job].text


@pytest.mark.parametrize("agent", AGENTS)
def test_without_the_preset_the_client_shows_why_it_wrote_nothing(agent, tmp_path):
    machine = Machine(agent(), tmp_path)
    with (
        Model(repository.Work(machine.agent), pause=0.1) as model,
        ProxyProcess({"upstream": {"base_url": f"{model.address}/v1"}}) as proxy,
    ):
        ended = machine.run_at(proxy.address, machine.agent.command("JOB:copy_key"))
    assert "--preset coding-agents" in ended.stdout
    assert ended.returncode != 0
    assert len(model.requests) <= 3, "the client paid for the same reply again and again"
    assert not (machine.folder / "copied.txt").exists()
