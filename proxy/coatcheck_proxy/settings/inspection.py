"""Which inspectors judge what goes to the model and what comes back."""

from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from coatcheck_proxy.settings.base import Section
from coatcheck_proxy.settings.values import BaseUrl, HeaderValue

Role = Literal["system", "developer", "user", "assistant", "tool", "tool_definition"]


class InspectorSettings(Section):
    roles: list[Role] | None = Field(default=None, min_length=1)
    """The input that it sees. Absent: all."""
    mode: Literal["block", "monitor"] = "block"
    """`monitor` records what would be blocked and lets it pass."""
    fail_open: bool = False
    """Lets a request pass when this inspector fails."""
    timeout: PositiveFloat = 10
    """Seconds for one request's text."""
    max_characters: PositiveInt = 1_000_000
    """More new text than this in one request is a failure."""


class InspectionRuleSettings(Section):
    name: str
    """Named in the error and the audit line."""
    pattern: str | None = None
    """A regular expression, in RE2's syntax."""
    phrases: list[str] = []
    """Phrases, in any letter case."""


class RulesInspector(InspectorSettings):
    kind: Literal["rules"]
    """Patterns and phrases."""
    rules: list[InspectionRuleSettings] = []
    """Your own rules."""
    starter_pack: bool = False
    """Adds the rules for well-known instruction-override phrasing."""


class OnnxInspectorSettings(InspectorSettings):
    kind: Literal["onnx"]
    """A Hugging Face text-classification export."""
    model: str
    """A folder or a hub id."""
    labels: dict[str, Annotated[float, Field(gt=0, le=1)]] = Field(min_length=1)
    """The labels that block, each with its threshold."""
    file: str | None = None
    """The ONNX file within the model, if there are several."""
    revision: str | None = None
    """A hub revision to pin."""


class GuardModelInspector(InspectorSettings):
    kind: Literal["guard_model"]
    """A model behind an OpenAI-compatible endpoint."""
    base_url: BaseUrl
    """The endpoint."""
    model: str
    """The model's name there."""
    format: Literal["llama_guard", "json", "moderations"] = "llama_guard"
    """How it is asked, and how it answers."""
    policy: str | None = None
    """Your policy prompt, for `format: json`."""
    categories: list[str] = []
    """Names that a block may be reported under, besides those that the format defines."""
    window_characters: int = Field(default=4000, ge=200)
    """Longer text is judged in overlapping pieces of this size. It must fit the model's context."""
    api_key: HeaderValue | None = None
    """Sent as a bearer token."""
    allow_raw_text: bool = False
    """Lets it see personal data: with privacy off, beside a trusted upstream, or on replies in monitor mode."""


class PluginInspector(InspectorSettings):
    kind: Literal["plugin"]
    """Your own class."""
    entry_point: str
    """Its name in the entry-point group `coatcheck.inspectors`."""
    options: dict[str, Any] = Field(default={}, repr=False)
    """Keyword arguments for the class."""


AnyInspector = Annotated[
    RulesInspector | OnnxInspectorSettings | GuardModelInspector | PluginInspector,
    Field(discriminator="kind"),
]


class InspectionSettings(Section):
    inspectors: dict[str, AnyInspector] = {}
    """By a name of your choice."""
    input: list[str] = []
    """The inspectors that run before every model call."""
    output: list[str] = []
    """The inspectors that run on replies. Streams are then buffered."""
