"""The headers that an agent's provider needs. Codex repeats the workspace's path and git remote in one."""

import re
from collections.abc import Mapping

from coatcheck_proxy.agents.known import Agent
from coatcheck_proxy.wire.parts import Message, RequestParts, Text

# A token in the place of a session's id would take the provider's cache from it.
_ID = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(?::[0-9]{1,6})?|ses_[0-9a-f]{12}\w{14}|true|false"
)


def read_headers(agent: Agent | None, headers: Mapping[str, str], parts: RequestParts) -> dict[str, str]:
    """Adds them to the request's texts. Once those are protected, so are the headers that this returns."""
    if agent is None:
        return {}
    passed = {
        name: value
        for name, value in headers.items()
        if agent.headers.fullmatch(name) and value.isascii() and value.isprintable()
    }
    settings = Message("")
    parts.texts += [Text.at(passed, name, settings) for name in passed if not _ID.fullmatch(passed[name])]
    return passed
