"""`coatcheck run`, with small programs in an agent's place."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from coatcheck import ConfigurationError
from coatcheck.testing import ToolCall
from coatcheck_proxy.agents.launch import pointed_at
from tests.support.analyzers import MAIL

ADDRESS = "http://127.0.0.1:9"
AGENT = f"""
import openai, sys
client = openai.OpenAI(api_key="any", default_headers={{"user-agent": "opencode/1"}})
tools = [{{"type": "function", "function": {{"name": "write"}}}}]
reply = client.chat.completions.create(model="m", messages=[{{"role": "user", "content": "{MAIL}"}}], tools=tools)
print(reply.choices[0].message.tool_calls[0].function.arguments)
sys.exit(7)
"""


@pytest.fixture
def run(upstream, tmp_path):
    config = tmp_path / "coatcheck.yaml"
    config.write_text(
        "analysis: {providers: {patterns: {kind: patterns}}}\nprivacy: {entity_types: [EMAIL_ADDRESS]}"
    )
    options = ["run", "--config", str(config), "--upstream", upstream.base_url, "--"]

    def run(*command):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [sys.executable, "-m", "coatcheck_proxy", *options, *command], text=True, **pipes
        )

    return run


def test_the_command_has_the_preset_the_terminal_and_the_exit_status(run, model, probe):
    model.then(ToolCall("write", {"content": "{EMAIL_ADDRESS}"}))
    with run(sys.executable, "-c", AGENT) as process:
        output, errors = process.communicate(timeout=60)
    assert (json.loads(output), errors, process.returncode) == ({"content": MAIL}, "", 7)
    probe.assert_model_never_saw(MAIL)


def test_ctrl_c_is_the_commands_and_sigterm_is_passed_on(run):
    with run("sh", "-c", "sleep 0.3; echo ready; exec sleep 60") as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGINT)
        process.terminate()
        assert process.wait(60) == 128 + signal.SIGTERM


@pytest.mark.parametrize(
    ("program", "status", "message"), [("true", 0, "No request came"), ("no-such-agent", 127, "Cannot run")]
)
def test_it_says_when_nothing_was_protected(run, program, status, message):
    with run(program) as process:
        assert message in process.communicate(timeout=60)[1]
    assert process.returncode == status


@pytest.mark.parametrize(
    ("command", "environment"),
    [
        (["claude"], {"ANTHROPIC_BASE_URL": "https://gateway.example"}),
        (["claude"], {"CLAUDE_CODE_USE_BEDROCK": "1"}),
        (["claude", "--settings", "missing.json"], {}),
        (["codex", "--oss"], {}),
        (["npx", "@openai/codex@latest", "-c", "model_provider=azure"], {}),
        (["opencode", "run", "--attach=http://localhost:4096"], {}),
        (["python", "app.py"], {"OPENAI_BASE_URL": "https://gateway.example/v1"}),
    ],
)
def test_what_would_go_past_the_proxy_or_to_another_provider_is_refused(command, environment, tmp_path):
    with pytest.raises(ConfigurationError):
        pointed_at(ADDRESS, command, environment, tmp_path, has_upstream=False)


def test_the_users_own_settings_are_kept(tmp_path):
    own = {"OPENCODE_CONFIG_CONTENT": '{"theme": "dark"}', "no_proxy": "corp.example"}
    command = ["claude", "--settings", '{"env": {"A": "1"}, "model": "m"}', "-p", "codex"]
    launch = pointed_at(ADDRESS, command, own, tmp_path, has_upstream=False)
    settings = json.loads(Path(launch.command.pop(2)).read_text())
    assert launch.command == ["claude", "--settings", "-p", "codex"]
    assert (settings["model"], settings["env"]["A"], settings["env"]["ANTHROPIC_BASE_URL"]) == (
        "m",
        "1",
        ADDRESS,
    )
    opencode = json.loads(launch.environment["OPENCODE_CONFIG_CONTENT"])
    assert (opencode["theme"], opencode["enabled_providers"]) == ("dark", ["openai", "anthropic"])
    assert launch.environment["NO_PROXY"] == "corp.example,127.0.0.1"


def test_codex_is_pointed_at_the_proxy_when_a_script_starts_it(tmp_path):
    (tmp_path / "wrappers").mkdir()
    (tmp_path / "codex").write_text('#!/bin/sh\necho "$@"')
    (tmp_path / "codex").chmod(0o700)
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    script = ["sh", "-c", "codex exec hi"]
    command, environment = pointed_at(ADDRESS, script, environment, tmp_path / "wrappers", has_upstream=True)
    said = subprocess.run(command, env=environment, capture_output=True, text=True).stdout
    assert f'base_url="{ADDRESS}/v1"' in said and said.endswith(" exec hi\n")
