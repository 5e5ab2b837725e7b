"""Reads overrides such as `COATCHECK_UPSTREAM__BASE_URL`."""

import os
import re
from collections.abc import Collection, Iterator
from typing import Any, get_args

from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from coatcheck.errors import ConfigurationError
from coatcheck_proxy.settings.root import Settings

_PREFIX = "COATCHECK_"
# Kubernetes and Docker's links set these for every service, so also for one named coatcheck-server.
_OF_A_SERVICE = re.compile(
    r"_SERVICE_(?:HOST|PORT\w*)=|_PORT_\d+_(?:TCP|UDP|SCTP)\w*=|_PORT=(?:tcp|udp|sctp)://"
)


class _FromEnvironment(BaseSettings, Settings):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_nested_delimiter="__")


def read_environment(from_file: dict[str, Any], variables: Collection[str]) -> dict[str, Any]:
    """`variables` are those that the file uses, which may have any name."""
    source = EnvSettingsSource(_FromEnvironment)
    overrides: dict[str, Any] = {}
    for name, value in sorted(os.environ.items()):
        keys = name[len(_PREFIX) :].split("__")
        if not name.upper().startswith(_PREFIX) or _OF_A_SERVICE.search(f"{name}={value}"):
            continue
        section = keys[0].lower()
        if len(keys) == 1 and name in variables:
            continue
        if meant := _with_single_underscores(section):
            raise ConfigurationError(f"environment: {name} is not read; did you mean {meant}?")
        if section not in Settings.model_fields:
            if len(keys) > 1:
                # pydantic-settings passes over a misspelt section. Handing it on gets it refused by name.
                overrides[section] = {}
            continue
        if not value.strip():
            raise ConfigurationError(f"environment: {name} is empty; give it a value, or unset it")
        # pydantic-settings reads all variables at once and in lower case, so its errors name none and keys lose
        # their case. Overwriting the source's `env_vars` makes it read this one alone.
        source.env_vars = {name.lower(): value}
        try:
            found: Any = source()
        except SettingsError:
            mend = 'write a list or section as JSON, like ["a", "b"]'
            raise ConfigurationError(f"environment: {name}: {mend}") from None
        for key in keys:
            found = found.get(key.lower()) if isinstance(found, dict) else None
        for key in reversed(list(_spelt(keys, merge(from_file, overrides)))):
            found = {key: found}
        overrides = merge(overrides, found)
    return overrides


def merge(base: Any, override: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(override, dict)):
        return override
    return base | {key: merge(base.get(key), value) for key, value in override.items()}


def _with_single_underscores(name: str) -> str | None:
    for section, field in Settings.model_fields.items():
        model: Any = (*get_args(field.annotation), field.annotation)[0]
        key = name.removeprefix(f"{section}_")
        if key != name and key in getattr(model, "model_fields", ()):
            return f"{_PREFIX}{section}__{key}".upper()
    return None


def _spelt(keys: list[str], given: Any) -> Iterator[str]:
    """Tool names are exact, so a key takes the letter case that the file has, or else its own if that is mixed."""
    parent = ""
    for key in keys:
        given = given if isinstance(given, dict) else {}
        as_typed = not key.isupper() or parent in ("entity_aliases", "labels", "actions", "terms")
        alike = [other for other in given if other.lower() == key.lower()]
        if key in given:
            parent = key
        elif alike:
            parent = alike[0]
        else:
            parent = key if as_typed else key.lower()
        given = given.get(parent)
        yield parent
