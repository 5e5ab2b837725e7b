"""One caller's keyed hashes. Without the key they say nothing, and no other caller's are the same."""

import hashlib
import hmac
import threading
from collections.abc import Sequence

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from numpy.typing import NDArray

from coatcheck.detection.known import fold
from coatcheck_proxy.memory.entries import Shares

ANCHOR = 8
"""Characters in an anchor: at two bytes each, one block of AES."""

Anchors = NDArray[np.int64]

# Row `n` keeps the first `n` characters of a block.
_KEEP = np.tril(np.full((ANCHOR + 1, ANCHOR), 0xFFFF, "<u2"), -1).view("<u8")
# A value can start where the class of character changes, and anywhere in scripts that use no spaces.
_OTHER, _LETTER, _DIGIT, _EITHER = range(4)
_CLASSES = np.array(
    [_DIGIT if chr(n).isdigit() else _LETTER if chr(n).isalpha() else _OTHER for n in range(128)] + [_EITHER],
    np.uint8,
)


class Hasher:
    def __init__(self, key: bytes, caller: str) -> None:
        own = hmac.digest(key, b"coatcheck memory:" + caller.encode(errors="surrogatepass"), "sha512")
        # SHA-256 has instructions of its own, which matters for long texts. Its digests are cut short, so a
        # key in front is enough.
        self._keyed = hashlib.sha256(own[:32] * 2)
        # Each block is enciphered alone, as a keyed hash that can be had for every offset of a text at once.
        self._cipher = Cipher(algorithms.AES(own[32:48]), modes.ECB()).encryptor()
        self._lock = threading.Lock()
        self.shares = Shares(self.key("values", ""), self.key("texts", ""))

    def key(self, context: str, text: str) -> int:
        digest = self._keyed.copy()
        digest.update(f"{len(context)}:{context}{text}".encode(errors="surrogatepass"))
        return int.from_bytes(digest.digest()[:8], signed=True)

    def anchors_of(self, values: Sequence[str]) -> list[int]:
        padded = "".join([fold(value[:ANCHOR]).ljust(ANCHOR, "\0") for value in values])
        return list(self._encipher(_units(padded)).tolist())

    def anchors_in(self, text: str, widths: Sequence[int]) -> tuple[Anchors, NDArray[np.intp]]:
        """The anchor that a value would have at each offset, and that offset.

        `widths` are the lengths of values that are shorter than an anchor. Those are tried where a word starts.
        """
        units = _units(fold(text) + "\0" * ANCHOR)
        blocks = np.ndarray((len(text), 2), "<u8", units, strides=(2, 8))
        offsets = np.arange(len(text))
        if widths:
            classes = _CLASSES.take(units, mode="clip")
            is_start = (classes == _EITHER) | (classes == _OTHER)
            is_start[1:] |= classes[1:] != classes[:-1]
            is_start[0] = True
            starts = is_start[: len(text)].nonzero()[0]
            short = blocks[starts] & _KEEP.take(widths, 0)[:, np.newaxis]
            blocks = np.concatenate([blocks, short.reshape(-1, 2)])
            offsets = np.concatenate([offsets, *[starts] * len(widths)])
        return self._encipher(blocks), offsets

    def _encipher(self, blocks: NDArray[np.unsignedinteger]) -> Anchors:
        with self._lock:
            return np.frombuffer(self._cipher.update(blocks.tobytes()), "<i8")[::2]


def _units(text: str) -> NDArray[np.uint16]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").astype("<u2")
