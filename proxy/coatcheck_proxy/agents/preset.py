"""The policy of a coding agent's local tools: every original with the preset, and never a token."""

from coatcheck.tools import ToolPolicy, needs_original
from coatcheck_proxy.agents.known import Agent
from coatcheck_proxy.settings.tools import ToolSettings, ToolsSettings

PRESET = "coding-agents"


def local_policies(agent: Agent, settings: ToolsSettings) -> dict[str, ToolPolicy]:
    """What the operator wrote for one of these tools goes before the preset."""
    has_preset = PRESET in settings.presets
    policies = {}
    for name in agent.local_tools:
        # A policy for `exec` does not disclose to `functions.exec`, but its roles hold for it.
        plain = settings.policies.get(name.rpartition(".")[2], ToolSettings())
        tool = settings.policies.get(name, ToolSettings(roles=plain.roles))
        if has_preset or name in settings.policies or settings.unlisted == "allow":
            every_type = has_preset and tool.disclose is None
            policies[name] = ToolPolicy(
                tool.roles, tool.disclose or (), tool.withheld or "refuse", every_type
            )
    return policies


def require_preset(agent: Agent, tool: str) -> None:
    """For a call that would hand a token to a tool which gets no original at all."""
    if tool in agent.local_tools:
        raise needs_original(
            f"Coatcheck stopped a call of {tool}, because {agent.name} would have put a token in the place of "
            "a real value. To give its file and shell tools the originals, start it with `coatcheck run`, or "
            f"the proxy with `--preset {PRESET}`, or configure:\ntools:\n  presets: [{PRESET}]"
        )
