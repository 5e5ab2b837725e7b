"""The coding agents that Coatcheck knows, as data."""

import re
from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Agent:
    name: str
    user_agent: str
    """How that header begins."""
    telltale: str
    """A header that only this client sends, for when a gateway has replaced the user agent."""
    local_tools: frozenset[str]
    """Tools that work on the user's machine: files, the shell, sub-agents, and what the user is shown."""
    headers: re.Pattern[str]
    """Its provider may need these. They are scanned and passed on."""
    own_words: frozenset[str]
    """Names in its instructions that are no person's."""
    own_prompt: tuple[str, ...] = ()
    """How a prompt begins that it sends as it was shipped, with the user's instructions in other messages."""
    own_values: frozenset[str] = frozenset()
    """What its instructions have the model write, and is personal nowhere."""
    script_tools: frozenset[str] = frozenset()
    """Local tools that take JavaScript, which calls other tools."""
    sealing_tools: frozenset[str] = frozenset()
    """The provider encrypts what the model sends to another agent with these, tokens and all."""
    needs_failed_event: bool = False
    """It passes over a stream's `error` event, and asks again after most statuses."""
    remote_arguments: re.Pattern[str] | None = None
    """Arguments with which a local tool's call leaves the machine."""


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_CODEX_FUNCTIONS = _names(
    """exec wait exec_command write_stdin shell shell_command local_shell apply_patch view_image read_file
    list_dir grep_files update_plan request_user_input request_user_input_async send_message_to_user_async
    spawn_agent send_input"""
)

_CODEX_MESSAGES = _names("collaboration.spawn_agent collaboration.send_message collaboration.followup_task")

CODEX = Agent(
    name="Codex",
    user_agent="codex",
    telltale="x-codex-turn-metadata",
    local_tools=_CODEX_FUNCTIONS.union(
        (f"functions.{name}" for name in _CODEX_FUNCTIONS),
        _CODEX_MESSAGES,
        _names(
            "multi_agent_v1.spawn_agent multi_agent_v1.send_input message_user.request_user_input goals.create_goal"
        ),
    ),
    headers=re.compile(
        r"originator|version|session-id|thread-id|chatgpt-account-id|x-openai-[\w-]+|x-codex-(?!turn-state)[\w-]+"
    ),
    own_words=_names("Codex ChatGPT OpenAI GPT"),
    own_prompt=("You are Codex, ",),
    script_tools=_names("exec functions.exec"),
    sealing_tools=_CODEX_MESSAGES,
    needs_failed_event=True,
)

CLAUDE_CODE = Agent(
    name="Claude Code",
    user_agent="claude-cli/",
    telltale="x-claude-code-session-id",
    # SendMessage is not among them: it also reaches sessions in the cloud.
    local_tools=_names(
        """Bash PowerShell Monitor Read Edit MultiEdit Write NotebookEdit Glob Grep LS LSP Agent Task Workflow
        Skill EnterWorktree TodoWrite TaskCreate TaskUpdate ExitPlanMode AskUserQuestion ReportFindings
        CronCreate ScheduleWakeup StructuredOutput"""
    ),
    headers=re.compile(r"x-app|x-claude-code-[\w-]+"),
    own_words=_names("Claude Code Anthropic Opus Sonnet Haiku Fable Artifact Git Mac"),
    own_values=_names("noreply@anthropic.com"),
    remote_arguments=re.compile(r'"isolation"\s*:\s*"remote"|"ws"\s*:\s*\{'),
)

OPENCODE = Agent(
    name="opencode",
    user_agent="opencode/",
    telltale="x-opencode-session-id",
    local_tools=_names(
        "bash read edit multiedit write apply_patch patch glob grep list lsp task skill todowrite question"
    ),
    headers=re.compile(r"x-opencode-[\w-]+|x-session-affinity|x-(?:parent-)?session-id"),
    own_words=_names("OpenCode Claude GPT Gemini Kimi"),
)

AGENTS = (CODEX, CLAUDE_CODE, OPENCODE)


def recognize(headers: Mapping[str, str]) -> Agent | None:
    user_agent = headers.get("user-agent", "").lower()
    for agent in AGENTS:
        if user_agent.startswith(agent.user_agent) or agent.telltale in headers:
            return agent
    return None
