"""A grant lets one caller send one tool call, unchanged, to the callback."""

import hashlib
import json
import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from coatcheck.tokens.shape import Original
from coatcheck_proxy.settings.vault import VaultSettings
from coatcheck_proxy.vault import Vault
from coatcheck_proxy.vault.records import originals_of, rows_of

_MARK = re.compile(r"_cc[0-9a-f]{12}$")


@dataclass(frozen=True, repr=False)
class Grant:
    tool: str
    digest: str
    """Of the arguments as the client received them."""
    arguments: str
    """With tokens."""
    is_json: bool
    originals: list[Original]
    """Only those that this tool may see."""
    own: list[str]
    """The tokens among them that came from the tool's own definition."""
    schema: Any
    scope: str
    run: str
    """Names the one execution that it allows."""
    conversation: str | None


_PLAIN_FIELDS = ("tool", "digest", "arguments", "is_json", "own", "schema", "scope", "run", "conversation")


def _record_of(grant: Grant) -> dict[str, Any]:
    return {name: getattr(grant, name) for name in _PLAIN_FIELDS} | {"originals": rows_of(grant.originals)}


def _grant_of(record: dict[str, Any]) -> Grant:
    plain: dict[str, Any] = {name: record.get(name) for name in _PLAIN_FIELDS}
    return Grant(originals=originals_of(record["originals"]), **plain)


def digest(arguments: str, is_json: bool) -> str:
    """Frameworks parse arguments and write them again, so spacing and key order do not count."""
    if is_json:
        with suppress(ValueError, RecursionError):  # the callback refuses broken JSON
            arguments = json.dumps(json.loads(arguments or "{}"), sort_keys=True)
    return hashlib.sha256(arguments.encode(errors="surrogatepass")).hexdigest()


def upstream_id(call_id: str) -> str:
    """The id as the provider made it."""
    return _MARK.sub("", call_id)


async def issue(vault: Vault, settings: VaultSettings, caller: str, call_id: object, grant: Grant) -> str:
    """Returns the call's id. One that this caller had before gets a mark, which `upstream_id` takes off."""
    given = call_id if call_id and isinstance(call_id, str) else f"call_{secrets.token_hex(12)}"
    unique = given
    # The id stays taken for as long as the values of its result are kept.
    while not (
        await vault.add("call", caller, unique, True, max(settings.history_ttl, settings.grant_ttl))
        and await vault.add("grant", caller, unique, _record_of(grant), settings.grant_ttl)
    ):
        unique = f"{given}_cc{secrets.token_hex(6)}"
    return unique


async def look_up(vault: Vault, caller: str, call_ids: Sequence[str]) -> list[Grant | None]:
    rows = await vault.get_many("grant", caller, call_ids)
    return [_grant_of(row) if row else None for row in rows]
