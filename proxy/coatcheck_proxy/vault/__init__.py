"""The few things that must outlive a request: sealed, bound to their caller, bounded and expiring."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from coatcheck.errors import ConfigurationError
from coatcheck_proxy.settings.vault import VaultSettings
from coatcheck_proxy.vault.memory import MemoryStore
from coatcheck_proxy.vault.store import ClusterError, VaultUnavailableError
from coatcheck_proxy.vault.vault import Vault

__all__ = ["Vault", "VaultUnavailableError", "open_vault", "refuse_cluster"]


def open_vault(settings: VaultSettings, key: bytes) -> Vault:
    """Connects to nothing yet, so the proxy starts while Redis is down."""
    if settings.url is None:
        return Vault(MemoryStore(settings.max_bytes), key, settings.max_entry_bytes)
    from coatcheck_proxy.vault.redis import RedisStore

    store = RedisStore(settings.url.get_secret_value().strip(), settings.timeout)
    return Vault(store, key, settings.max_entry_bytes)


def refuse_cluster(settings: VaultSettings) -> None:
    """Stops start-up if `vault.url` answers as a Redis Cluster. Any other failure may pass, so it does not."""
    if settings.url:
        # In a thread, since this one may be running an event loop already.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, _ping_for_cluster(settings)).result()


async def _ping_for_cluster(settings: VaultSettings) -> None:
    vault = open_vault(settings, key=b"")  # a ping seals nothing
    try:
        await vault.ping()
    except ClusterError as error:
        raise ConfigurationError(error.message) from None
    except VaultUnavailableError:
        pass
    finally:
        await vault.close()
