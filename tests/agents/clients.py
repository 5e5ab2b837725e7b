"""Each agent: how it is set up and started, and how a model uses its tools. Methods that call one are generators."""

import json
import re
import sys
from pathlib import Path

from tests.agents.model import Call, seal

MCP_SERVER = [sys.executable, str(Path(__file__).with_name("mcp_server.py"))]

# Made-up keys, and no telemetry, updates or downloads.
ENVIRONMENT = {
    "OPENAI_API_KEY": "sk-made-up",
    "ANTHROPIC_API_KEY": "sk-ant-made-up",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_TELEMETRY": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "DISABLE_AUTOUPDATER": "1",
    **{
        f"OPENCODE_DISABLE_{what}": "1"
        for what in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    },
}


def _patch(action, path, lines):
    return "\n".join(["*** Begin Patch", f"*** {action} File: {path}", *lines, "*** End Patch", ""])


class Codex:
    """The default model has one tool, which runs JavaScript."""

    def set_up(self, home, board):
        (home / ".codex").mkdir()
        (home / ".codex/config.toml").write_text(
            'check_for_update_on_startup = false\napproval_policy = "never"\nsandbox_mode = "danger-full-access"\n'
            "[analytics]\nenabled = false\n[feedback]\nenabled = false\n"
            f"[mcp_servers.board]\ncommand = {json.dumps(MCP_SERVER[0])}\nrequired = true\n"
            f"args = {json.dumps([MCP_SERVER[1], str(board)])}\n"
        )

    def command(self, prompt, *, resume=False):
        return ["codex", "exec", "-c", "model_verbosity=low", *["resume", "--last"] * resume, prompt]

    def _script(self, source, **options):
        result = yield Call("functions.exec", source, **options)
        assert result.startswith("Script completed"), result
        return result.partition("Output:\n")[2]

    def shell(self, command, **options):
        call = f"tools.exec_command({{cmd: {json.dumps(command)}, login: false}})"
        return (yield from self._script(f"text((await {call}).output)", **options))

    def read(self, path):
        """As JSON, which is what a script shows when it prints a whole result."""
        call = f"tools.exec_command({json.dumps({'cmd': f'cat {path}', 'login': False})})"
        return json.loads((yield from self._script(f"text(await {call})")))["output"]

    def _apply(self, patch):
        escaped = re.sub(r"[\\`$]", r"\\\g<0>", patch)
        yield from self._script(f"text(await tools.apply_patch(`{escaped}`))")

    def write(self, path, text):
        yield from self._apply(_patch("Add", path, [f"+{line}" for line in text.splitlines()]))

    def edit(self, path, old, new):
        lines = [f"-{line}" for line in old.splitlines()] + [f"+{line}" for line in new.splitlines()]
        yield from self._apply(_patch("Update", path, ["@@", *lines]))

    def post(self, text):
        yield from self._script(f"text(await tools.mcp__board__post({json.dumps({'text': text})}))")

    def delegate(self, task):
        yield Call(
            "collaboration.spawn_agent", {"task_name": "helper", "message": seal(task), "fork_turns": "none"}
        )
        yield Call("collaboration.wait_agent", {"timeout_ms": 60_000})


class ClaudeCode:
    def set_up(self, home, board):
        servers = {"board": {"command": MCP_SERVER[0], "args": [MCP_SERVER[1], str(board)]}}
        (home / ".claude.json").write_text(json.dumps({"mcpServers": servers}))
        (home / ".claude").mkdir()
        allowed = ["Bash", "Read", "Edit", "Write", "Agent", "mcp__board__post"]
        # Settings win over the environment, so this address shows whether `coatcheck run` wins over them.
        settings = {"permissions": {"allow": allowed}, "env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}}
        (home / ".claude/settings.json").write_text(json.dumps(settings))

    def command(self, prompt, *, resume=False):
        return ["claude", "--permission-mode", "acceptEdits", *["--continue"] * resume, "-p", prompt]

    def shell(self, command, **options):
        return (yield Call("Bash", {"command": command}, **options))

    def read(self, path):
        lines = re.findall(r"^ *\d+\t(.*)", (yield Call("Read", {"file_path": path})), re.MULTILINE)
        return "\n".join(lines).removesuffix("\n") + "\n"

    def write(self, path, text):
        result = yield Call("Write", {"file_path": path, "content": text})
        assert "successfully" in result, result

    def edit(self, path, old, new):
        result = yield Call("Edit", {"file_path": path, "old_string": old, "new_string": new})
        assert "successfully" in result, result

    def post(self, text):
        yield Call("ToolSearch", {"query": "select:mcp__board__post", "max_results": 1})
        yield Call("mcp__board__post", {"text": text})

    def delegate(self, task):
        options = {"description": "Help", "subagent_type": "general-purpose", "run_in_background": False}
        yield Call("Agent", {"prompt": task, **options})


class Opencode:
    def set_up(self, home, board):
        model = {"limit": {"context": 200_000, "output": 8000}}
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"apiKey": "made-up"},
            "models": {"m": model},
        }
        servers = {"board": {"type": "local", "command": [*MCP_SERVER, str(board)]}}
        config = {"provider": {"scripted": provider}, "mcp": servers, "share": "disabled", "snapshot": False}
        (home / ".config/opencode").mkdir(parents=True)
        (home / ".config/opencode/opencode.json").write_text(json.dumps(config))

    def command(self, prompt, *, resume=False):
        return ["opencode", "run", "--pure", "--auto", "-m", "scripted/m", *["--continue"] * resume, prompt]

    def shell(self, command, **options):
        return (yield Call("bash", {"command": command}, **options))

    def read(self, path):
        lines = re.findall(r"^\d+: ?(.*)", (yield Call("read", {"filePath": path})), re.MULTILINE)
        return "\n".join(lines) + "\n"

    def write(self, path, text):
        result = yield Call("write", {"filePath": path, "content": text})
        assert "successfully" in result, result

    def edit(self, path, old, new):
        result = yield Call("edit", {"filePath": path, "oldString": old, "newString": new})
        assert "successfully" in result, result

    def post(self, text):
        yield Call("board_post", {"text": text})

    def delegate(self, task):
        yield Call("task", {"description": "Help", "prompt": task, "subagent_type": "general"})
