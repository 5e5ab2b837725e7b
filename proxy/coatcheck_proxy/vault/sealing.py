"""The stored format. Entries outlive releases, so a change here needs a new version beside this one.

Version 1 is the byte 1, a 12-byte nonce, and JSON under AES-256-GCM. One HMAC-SHA-512 of kind, caller
and name gives both the entry's address and its own key, so an entry opens nowhere else, and no key is
used often enough for random nonces to collide.

A list is one entry: such sealed values one after another, each behind its length in four bytes.
"""

import hmac
import json
import os
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_VERSION = b"\x01"
_NONCE_BYTES = 12
_TAG_BYTES = 16
_LENGTH_BYTES = 4
_HEADER_BYTES = len(_VERSION) + _NONCE_BYTES


class Envelope:
    """The place of one entry, and the only thing that can open it."""

    def __init__(self, key: bytes, kind: str, caller: str, name: str) -> None:
        digest = hmac.digest(key, json.dumps(["coatcheck vault", kind, caller, name]).encode(), "sha512")
        self.address = f"coatcheck:{digest[:20].hex()}"
        self._key = digest[32:]

    def seal(self, value: Any) -> bytes:
        plain = json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="surrogatepass")
        nonce = os.urandom(_NONCE_BYTES)
        return _VERSION + nonce + AESGCM(self._key).encrypt(nonce, plain, _VERSION)

    def open(self, entry: bytes | None) -> Any | None:
        """`None` for anything that this slot did not seal."""
        if entry is None or not entry.startswith(_VERSION) or len(entry) < _HEADER_BYTES + _TAG_BYTES:
            return None
        nonce, sealed = entry[len(_VERSION) : _HEADER_BYTES], entry[_HEADER_BYTES:]
        try:
            return json.loads(AESGCM(self._key).decrypt(nonce, sealed, _VERSION))
        except InvalidTag:
            return None

    def seal_item(self, value: Any) -> bytes:
        """The bytes that add a value to the end of a list."""
        sealed = self.seal(value)
        return len(sealed).to_bytes(_LENGTH_BYTES) + sealed

    def open_list(self, entry: bytes) -> list[Any]:
        """The values in order. An item that does not open counts as absent, as an entry does."""
        values = []
        end = 0
        while end < len(entry):
            start = end + _LENGTH_BYTES
            end = start + int.from_bytes(entry[end:start])
            if (value := self.open(entry[start:end])) is not None:
                values.append(value)
        return values
