"""What is protected on the way in, and what happens to personal data on the way out."""

from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeInt,
    SecretStr,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
)

from coatcheck_proxy.settings.base import Section
from coatcheck_proxy.settings.terms import TermFile
from coatcheck_proxy.settings.values import EntityType, Secret


def _long_enough(key: SecretStr) -> SecretStr:
    if len(key) < 32:
        raise ValueError("needs 32 characters or more; make one with `openssl rand -hex 32`")
    return key


Key = Annotated[Secret, AfterValidator(_long_enough)]


class RuleSettings(Section):
    entity_type: EntityType
    """The type of what it finds."""
    pattern: str
    """A regular expression, in RE2's syntax."""
    score: float = Field(default=0.85, ge=0, le=1)
    """The score of a match."""
    capture_group: NonNegativeInt = 0
    """The group that holds the value. 0 is the whole match."""
    validator: str | None = None
    """A checksum that a match must pass, such as `luhn`."""


class PrivacySettings(Section):
    enabled: bool = True
    """`false` leaves only tool authorization and inspection."""
    mode: Literal["enforce", "monitor"] = "enforce"
    """`monitor` protects nothing: traffic passes unchanged, and the audit line says what would have happened."""
    key: Key | None = None
    """Keys the tokens and the vault: 32 characters or more. Absent: one that is generated in `vault.state_dir`."""
    previous_keys: list[Key] = []
    """Earlier values of `key`. What was stored under them is still read."""
    token_scope: Literal["conversation", "request", "caller"] = "conversation"
    """Within what a value keeps its token."""
    entity_types: list[EntityType] | None = Field(default=None, min_length=1)
    """The types to protect. Absent: the default set. The types of `rules` and `terms` are always added."""
    allow: list[str] = []
    """Values that are never tokenized, in any letter case."""
    public_figures: Literal["pass", "mask"] = "pass"
    """Whether a widely known person's name passes in a question about them."""
    note: bool | str = Field(default=True, union_mode="left_to_right")
    """Tells the model in a few constant lines what tokens are. A text of your own takes their place."""
    names: Literal["tokens", "pronounceable"] = "tokens"
    """`pronounceable` sends each word of a name as a made-up word."""
    actions: dict[EntityType, Literal["tokenize", "redact", "block"]] = {}
    """What happens to each type on the way to the model. A type that is not listed is tokenized."""
    media: Literal["protect", "refuse", "pass"] = "protect"
    """`protect` sends a document's text in its place, and leaves out what cannot be read. `pass` scans nothing."""
    rules: list[RuleSettings] = []
    """Your own patterns."""
    terms: dict[EntityType, TermFile] = {}
    """For each type, a file with one term a line. A relative path starts at the configuration's folder."""


class OutputSettings(Section):
    action: Literal["allow", "tokenize", "redact", "block"] = "allow"
    """What happens to personal data in a reply that is not restored."""
    restore: bool | list[EntityType] | None = None
    """Which of the caller's own values go back. Absent: all under `allow`, none otherwise."""

    @field_validator("restore", mode="wrap")
    @classmethod
    def _one_message(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(value)
        except ValidationError:
            raise ValueError("must be true, false, or a list of types like [EMAIL_ADDRESS]") from None
