"""What came of reading each file. A text is encrypted with a hash of its file, so only that file opens it."""

import hashlib
import secrets

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from coatcheck._support.cache import Cache
from coatcheck_proxy.documents.job import Unreadable

Outcome = str | Unreadable

_NONCE_BYTES = 12
_BYTES_PER_ENTRY = 500
_MOST_REFUSALS = 10_000


class TextCache:
    def __init__(self, capacity: int) -> None:
        self._salt = secrets.token_bytes(32)
        self._entries: Cache[bytes | Unreadable] = Cache(capacity)
        self.refusals: Cache[int] = Cache(_MOST_REFUSALS)
        """For each attachment that was refused, how many parts followed it in its message."""

    def key(self, caller: str, data: str, name: str, media_type: str) -> bytes:
        """The caller is part of it, so that timing tells nobody what another has sent."""
        digest = hashlib.sha256(self._salt)
        for field in (caller, name, media_type, data):
            digest.update(b"%d:" % len(field))
            digest.update(field.encode(errors="surrogatepass"))
        return digest.digest()

    def get(self, key: bytes) -> Outcome | None:
        entry = self._entries.get(_name_of(key))
        if not isinstance(entry, bytes):
            return entry
        return AESGCM(key).decrypt(entry[:_NONCE_BYTES], entry[_NONCE_BYTES:], None).decode()

    def put(self, key: bytes, outcome: Outcome) -> None:
        if isinstance(outcome, Unreadable):
            self._entries.put(_name_of(key), outcome, _BYTES_PER_ENTRY)
            return
        nonce = secrets.token_bytes(_NONCE_BYTES)
        sealed = nonce + AESGCM(key).encrypt(nonce, outcome.encode(), None)
        self._entries.put(_name_of(key), sealed, _BYTES_PER_ENTRY + len(sealed))


def _name_of(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()
