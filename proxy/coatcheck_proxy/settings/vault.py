"""Where the few things that outlive a request are kept."""

from pathlib import Path
from typing import Any, Literal

from pydantic import PositiveFloat, PositiveInt, field_validator

from coatcheck_proxy.settings.base import Section
from coatcheck_proxy.settings.values import Secret


class VaultSettings(Section):
    url: Secret | None = None
    """Redis or Valkey, such as `redis://valkey:6379/0`, but no cluster. Absent: this process's memory."""
    state_dir: Path | Literal[False] | None = None
    """Holds the memory and a generated key, without `url`. Absent: the user's state folder. `false`: none."""
    memory_ttl: PositiveFloat = 30 * 24 * 3600
    """Seconds that a protected value or a sent text is remembered after it was last seen."""
    memory_entries: PositiveInt = 200_000
    """Values that are remembered for one caller, and as many records of texts."""
    grant_ttl: PositiveFloat = 600
    """Seconds within which a tool call can be sent to the callback."""
    history_ttl: PositiveFloat = 24 * 3600
    """Seconds that values from tool results and provider-kept history are kept."""
    timeout: PositiveFloat = 2
    """Seconds for one Redis operation."""
    max_bytes: PositiveInt = 64 * 1024 * 1024
    """Size of the memory vault, which callers share."""
    max_entry_bytes: PositiveInt = 16 * 1024 * 1024
    """Size of one entry."""

    @field_validator("state_dir", mode="before")
    @classmethod
    def _false_from_the_environment(cls, value: Any) -> Any:
        return False if isinstance(value, str) and value.lower() == "false" else value
