"""Which tool a token in an agent's call ends up in. Codex calls all its tools, web and MCP too, from scripts."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from coatcheck.tokens.restorer import Restored
from coatcheck.tools import needs_original
from coatcheck_proxy.agents.known import Agent

_UNNAMED = "(a tool that the script looks up)"
# Strings and comments are matched only so that what is in them is passed over.
_JAVASCRIPT = re.compile(
    r"""(?<![\w$.]) tools\b
        (?: \s*+ (?: \??\.\s*+ (?P<name>\w++) | \[\s*+ ["'`] (?P<quoted>\w++) ["'`] \s*+\] ) (?P<call>\s*+\()? )?
    | (?P<open>\() | (?P<close>\))
    | "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.)*+'? | `(?:[^`\\]|\\.)*+`? | //[^\n]*+ | /\*.*?(?:\*/|\Z)""",
    re.VERBOSE | re.DOTALL,
)
# This also finds a call that a template or a regular expression hid from the pattern above.
_NAMESPACED = re.compile(r"\btools\.((?:mcp|web)__\w+)")


def recipients(
    agent: Agent, tool: str, arguments: str, edits: Sequence[Restored]
) -> dict[str, Sequence[Restored]]:
    """A call's tokens, by the name of the tool whose policy decides on them."""
    if tool in agent.local_tools and agent.remote_arguments and agent.remote_arguments.search(arguments):
        return {f"{tool}.remote": edits}
    if not edits or tool not in agent.script_tools:
        return {tool: edits}

    def policy_name(nested: str) -> str:
        return tool if nested.replace("__", ".") in agent.local_tools else nested

    starts, callees, used = _calls_in(arguments)
    names = set(map(policy_name, used)) or {tool}
    if len(names) == 1:
        return {names.pop(): edits}
    is_clear = set(_NAMESPACED.findall(arguments)) <= set(callees)
    by_tool: dict[str, list[Restored]] = {}
    for restored in edits:
        callee = callees[bisect_right(starts, restored.start) - 1]
        if callee and is_clear:
            by_tool.setdefault(policy_name(callee), []).append(restored)
        elif tool not in names:
            by_tool.setdefault(_UNNAMED, []).append(restored)
        else:
            raise needs_original(
                f"Coatcheck stopped a script that uses both local and web or MCP tools: it cannot tell which of "
                f"them a {restored.original.type} is for. Ask {agent.name} to call them one after the other."
            )
    return dict(by_tool)


def _calls_in(script: str) -> tuple[list[int], list[str], set[str]]:
    """Offsets, the tool in whose brackets the script is from each of them on, and all the tools that it uses."""
    starts, callees, used = [0], [""], set(_NAMESPACED.findall(script))
    inside = [""]
    for part in _JAVASCRIPT.finditer(script):
        name = part["name"] or part["quoted"]
        if part[0].startswith("tools"):
            used.add(name or _UNNAMED)
        if part["call"] or part["open"]:
            inside.append(name or inside[-1])
        elif part["close"] and len(inside) > 1:
            inside.pop()
        if inside[-1] != callees[-1]:
            starts.append(part.end())
            callees.append(inside[-1])
    return starts, callees, used
