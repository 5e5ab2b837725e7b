"""Where sealed entries are kept. A store writes down only hashes and ciphertext."""

from collections.abc import Sequence
from typing import Protocol

from coatcheck.errors import CoatcheckError


class VaultUnavailableError(CoatcheckError):
    code = "vault_unavailable"
    phase = "vault"


class ClusterError(VaultUnavailableError):
    code = "vault_cluster_unsupported"


class Store(Protocol):
    """`caller` says whose share an entry counts towards, in a store that evicts."""

    async def write(
        self, address: str, entry: bytes, ttl: float, *, caller: str, replace: bool, pinned: bool
    ) -> bool:
        """False if the address is taken and `replace` is not set. A pinned entry is never evicted."""

    async def extend(self, address: str, more: bytes, ttl: float, *, caller: str, max_bytes: int) -> bool:
        """Adds bytes to an entry's end and renews it, in one step. False if it would outgrow `max_bytes`."""

    async def read(self, addresses: Sequence[str]) -> list[bytes | None]: ...

    async def delete(self, address: str) -> None: ...

    async def ping(self) -> None: ...

    async def close(self) -> None: ...
