"""Which of a coding agent's tools get originals."""

import json
import re

import openai
import pytest

from coatcheck.tokens.restorer import Restored
from coatcheck.tokens.shape import Original
from coatcheck_proxy.agents.known import CODEX
from coatcheck_proxy.agents.recipients import recipients
from tests.support.analyzers import CARD, MAIL
from tests.support.replies import code_is, user

CLAUDE_CODE = {"user-agent": "claude-cli/2.1.358 (external, cli)"}
PRESET = {"presets": ["coding-agents"]}
MAIL_TOKEN = re.compile(r"EMAIL_ADDRESS_\w{8}")


def refused(match):
    return pytest.raises(openai.PermissionDeniedError, match=match, check=code_is("tool_needs_original"))


def test_local_tools_get_every_type_and_others_tokens(agent):
    opencode, file = agent(), f"{MAIL} CUST-123456 {CARD}"
    assert opencode.show(file) == {"content": file}
    assert MAIL not in opencode.seen and "123456" not in opencode.seen
    for name in ("webfetch", "crm_post", "Write"):
        assert opencode.show(file, name) == {"content": opencode.seen}


@pytest.mark.parametrize("config", [{}, {"tools": PRESET}])
def test_another_clients_tool_of_the_same_name_gets_tokens(agent, config):
    assert MAIL_TOKEN.fullmatch(agent(config, headers={}).show(MAIL)["content"])


@pytest.mark.parametrize("output", [{}, {"action": "redact"}])
def test_without_the_preset_a_token_is_refused_and_other_calls_pass(agent, output):
    opencode = agent({"output": output})
    with refused("--preset coding-agents"):
        opencode.show(MAIL)
    assert opencode.show(MAIL, answer=lambda _: {"content": "plain"}) == {"content": "plain"}


@pytest.mark.parametrize("presets", [{}, PRESET])
def test_a_policy_goes_before_the_preset(agent, presets):
    policies = {"write": {"disclose": ["EMAIL_ADDRESS"]}, "bash": {"disclose": [], "withheld": "token"}}
    opencode = agent({"tools": {**presets, "policies": policies}})
    assert opencode.show(MAIL) == {"content": MAIL}
    with refused(r"write: \{disclose: \[CREDIT_CARD, EMAIL_ADDRESS\]\}"):
        opencode.show(CARD)
    assert MAIL_TOKEN.fullmatch(opencode.show(MAIL, "bash")["content"])


def test_only_the_preset_lists_the_tools_where_unlisted_ones_are_denied(agent):
    assert agent({"tools": {**PRESET, "unlisted": "deny"}}).show(MAIL) == {"content": MAIL}
    with pytest.raises(openai.PermissionDeniedError, check=code_is("tool_not_authorized")):
        agent({"tools": {"unlisted": "deny"}}).show(MAIL)


def test_the_preset_lifts_no_roles(agent):
    config = {
        "callers": {"api_keys": [{"name": "ann", "key": "k" * 32, "roles": ["support"]}]},
        "tools": {**PRESET, "policies": {"exec": {"roles": ["admin"]}}},
    }
    codex = agent(config, {"user-agent": "codex_exec/0.177.4"}, key="k" * 32)
    with pytest.raises(openai.PermissionDeniedError, check=code_is("tool_not_authorized")):
        codex.show(MAIL, "functions.exec")


def test_a_token_that_stands_for_nothing_goes_only_where_it_came_from(agent):
    opencode, file = agent(), "The model sees PERSON_k3x9w2mb."
    assert opencode.show(file) == {"content": file}
    with refused("stands for nothing"):
        opencode.show(MAIL, answer=lambda _: {"content": file})


@pytest.mark.parametrize(
    ("name", "more"),
    [("Agent", {"isolation": "remote"}), ("Monitor", {"ws": {"url": "u"}}), ("SendMessage", {})],
)
def test_a_call_that_leaves_the_machine_gets_tokens(agent, name, more):
    claude = agent(headers=CLAUDE_CODE)
    assert MAIL_TOKEN.fullmatch(claude.show(MAIL, name, lambda seen: {"prompt": seen, **more})["prompt"])
    quoted = f"{MAIL} {json.dumps(more)}"
    assert claude.show(quoted, "Agent") == {"content": quoted}


def tools_of(script):
    """The tool that decides on each `@` of a script."""
    original = Original("SECRET_k3x9w2mb", "value")
    edits = [Restored(at.start(), at.end(), "value", original) for at in re.finditer("@", script)]
    by_tool = recipients(CODEX, "exec", script, edits)
    return [next(tool for tool, its in by_tool.items() if edit in its) for edit in edits]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ('const key = "@"; await tools.exec_command({cmd: `echo ${key}`})', ["exec"]),
        ('await tools.apply_patch("+tools[0].run(@)\\n+import tools") // tools.x()', ["exec"]),
        ('await tools["exec_command"]({cmd: "@"}); text("@")', ["exec", "exec"]),
        ('const q = "@"; await tools.web__run({q})', ["web__run"]),
        ('await tools.exec_command({cmd: f(")@")}); await tools.mcp__a__b({x: "(@"})', ["exec", "mcp__a__b"]),
        ('await tools.mcp__a__b({x: "@", y: await tools.view_image({path: "@"})})', ["mcp__a__b", "exec"]),
        ('await tools.read_mcp_resource({uri: "@"})', ["read_mcp_resource"]),
        ('await tools[ALL_TOOLS[3].name]({x: "@"})', ["(a tool that the script looks up)"]),
        ('text(`${await tools.web__run({q: "@"})}`)', ["web__run"]),
    ],
)
def test_in_a_script_each_tool_has_its_own_policy(script, expected):
    assert tools_of(script) == expected


@pytest.mark.parametrize(
    "script",
    [
        'const key = "@"; await tools.exec_command({cmd: key}); await tools.web__run({q: key})',
        'await tools.exec_command({cmd: `${await tools.web__run({q: "@"})}`})',
    ],
)
def test_a_script_is_refused_if_a_token_could_be_for_either_kind_of_tool(script):
    with pytest.raises(Exception, match="one after the other", check=code_is("tool_needs_original")):
        tools_of(script)


def test_an_agents_headers_are_passed_on_protected(start, model, upstream):
    session = "01a2d744-f195-7af1-9105-bdd7bed16743"
    metadata = {"workspaces": {"/home/ilse.varga/shop": {"origin": f"https://{MAIL}/shop.git"}}, "turn": 1}
    headers = {"originator": "codex_exec", "session-id": session, "thread-id": MAIL, "x-other": "1"}
    client = start()
    model.then("Yes.", "Yes.")
    extra = headers | {"x-codex-turn-metadata": json.dumps(metadata)}
    client.chat.completions.create(model="m", messages=user("Hi"), extra_headers=extra)
    client.chat.completions.create(model="m", messages=user("Hi"), extra_headers=headers)
    client.models.list(extra_headers=extra)
    codex, other, listing = (request.headers for request in upstream.requests)
    assert (codex["originator"], codex["session-id"], codex.get("x-other")) == ("codex_exec", session, None)
    [path] = json.loads(codex["x-codex-turn-metadata"])["workspaces"]
    assert re.fullmatch(r"/home/PERSON_\w{8}/shop", path)
    assert "varga" not in str([codex.items(), other.items(), listing.items()])
