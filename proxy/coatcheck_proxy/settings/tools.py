"""Who may use which tool, and which originals it gets."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, TypeAdapter, WrapValidator, model_validator

from coatcheck.tools import ToolPolicy
from coatcheck_proxy.settings.base import Section
from coatcheck_proxy.settings.values import EntityType, Headers, HttpUrl, Name


def _types_or_arguments(value: object, _either: object) -> object:
    """Takes the one shape that fits, so that an error speaks of that alone."""
    if value == {}:
        raise ValueError("has no value; list types, or write [] for none")
    return (_BY_ARGUMENT if isinstance(value, dict) else _TYPES).validate_python(value)


Disclosure = Annotated[list[EntityType] | dict[str, Any], WrapValidator(_types_or_arguments)]
_TYPES = TypeAdapter(list[EntityType])
_BY_ARGUMENT = TypeAdapter(dict[Name, Disclosure])


class ExecutorSettings(Section):
    kind: Literal["http", "mcp"] = "http"
    """`http` is POSTed the arguments object. `mcp` is a Streamable HTTP server."""
    url: HttpUrl
    """The endpoint. Redirects are not followed."""
    tool: str | None = None
    """The tool's name on the MCP server, if it differs."""
    headers: Headers = {}
    """Headers sent with every call."""
    timeout: PositiveFloat = 30
    """Seconds for the whole call."""
    max_bytes: PositiveInt = 1024 * 1024
    """Size of the result."""

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.tool is not None and self.kind != "mcp":
            raise ValueError("`tool` is for `kind: mcp`")
        return self

    def plain_headers(self) -> dict[str, str]:
        return {name.lower(): value.get_secret_value() for name, value in self.headers.items()}


class ToolSettings(Section):
    roles: list[str] | None = Field(default=None, min_length=1)
    """A caller needs one of these. Absent: every caller."""
    disclose: Disclosure | None = None
    """The types whose originals it gets, or the same by argument: `{to: [EMAIL_ADDRESS]}`. Absent: none."""
    withheld: Literal["token", "refuse"] | None = None
    """For any other original: the tool gets its token, or the reply fails. Absent: `token`, but `refuse` for a
    coding agent's file and shell tools."""
    restore: Literal["inline", "callback"] | None = None
    """Where originals appear. Absent: `callback` with an executor, `inline` without."""
    executor: ExecutorSettings | None = None
    """Lets the proxy run the tool in the callback."""
    return_direct: bool = False
    """Its result is final output, for the user rather than the model."""

    @model_validator(mode="after")
    def _direct_needs_executor(self) -> Self:
        if self.return_direct and self.executor is None:
            raise ValueError("`return_direct` needs an `executor`, or the proxy never sees the result")
        return self

    def policy(self) -> ToolPolicy:
        return ToolPolicy(self.roles, self.disclose or (), self.withheld or "token")

    def disclosed_types(self) -> list[str]:
        """For any of its arguments."""
        return sorted(frozenset().union(*self.policy().arguments().values()))


class ToolsSettings(Section):
    presets: list[Literal["coding-agents"]] = []
    """`coding-agents` gives every original to the file and shell tools of Codex, Claude Code and opencode."""
    unlisted: Literal["allow", "deny"] = "allow"
    """Whether tools without a policy are offered. They get tokens only."""
    policies: dict[str, ToolSettings] = {}
    """By exact tool name."""
