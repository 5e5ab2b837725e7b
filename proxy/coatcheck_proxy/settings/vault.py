"""Where the few things that outlive a request are kept."""

from pydantic import PositiveFloat, PositiveInt

from coatcheck_proxy.settings.base import Section
from coatcheck_proxy.settings.values import Secret


class VaultSettings(Section):
    url: Secret | None = None
    """Redis or Valkey, such as `redis://valkey:6379/0`, but no cluster. Absent: this process's memory."""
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
