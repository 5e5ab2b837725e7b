"""The state folder: the memory's file, and the key that is generated when the operator sets none."""

import logging
import os
import secrets
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from coatcheck import ConfigurationError
from coatcheck_proxy.settings import Settings

log = logging.getLogger("coatcheck")

_KEY_CHARACTERS = 64
_STARTING_SECONDS = 60


def folder_of(settings: Settings) -> Path | None:
    """Where the memory is kept, if in a folder at all."""
    vault = settings.vault
    if vault.url or vault.state_dir is False or not settings.uses_privacy:
        return None
    if vault.state_dir:
        return Path(os.path.expanduser(vault.state_dir))
    default = user_state_path("coatcheck", appauthor=False)
    if default.is_absolute():
        return default
    warn_not_lasting(default, "this user has no home")
    return None


def open_state(settings: Settings) -> tuple[bytes, Path | None]:
    """The proxy's key, and the memory's file unless it must stay in this process."""
    own = settings.privacy.key.get_secret_value().encode() if settings.privacy.key else None
    if folder := folder_of(settings):
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            path = folder / "memory.sqlite3"
            # SQLite gives its log the permissions of this file.
            os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
            if own is None:
                _warn_if_one_is_lost(folder / "key", path)
            return own or _lasting_key(folder / "key"), path
        except OSError as error:
            warn_not_lasting(folder, error.strerror)
    return own or _new_key(), None


def warn_not_lasting(place: Path, cause: object) -> None:
    log.warning(
        "Cannot write to %s (%s), so what was protected is remembered in this process only, and not after a "
        "restart. Set `vault.state_dir` or `vault.url`.",
        *(place, cause),
    )


def _warn_if_one_is_lost(key: Path, memory: Path) -> None:
    lost = None
    if not key.exists():
        lost = key if memory.stat().st_size else None
    # A key that is brand new may be that of another proxy, which is starting too.
    elif not memory.stat().st_size and time.time() > key.stat().st_mtime + _STARTING_SECONDS:
        lost = memory
    if lost:
        log.warning("%s is missing or empty, so what was protected so far is forgotten.", lost)


def _new_key() -> bytes:
    return secrets.token_hex(_KEY_CHARACTERS // 2).encode()


def _lasting_key(path: Path) -> bytes:
    if not path.exists():
        # Linking a finished file lets exactly one of two proxies that start together choose the key.
        with tempfile.NamedTemporaryFile(dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(_new_key())
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    key = path.read_bytes().strip()
    if len(key) != _KEY_CHARACTERS or not key.isalnum():
        raise ConfigurationError(
            f"The key in {path} is damaged. Restore it, or delete it: what was protected so far is then forgotten."
        )
    return key
