"""The bundled tagger's tokenizer, used by its training recipe too.

`tokenizers` reports no offsets. So the text is first folded, character by character, onto the
vocabulary's alphabet: then no piece is unknown, and offsets are running sums of piece lengths.
"""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

Ints = NDArray[np.int64]

WORD_MARK = "▁"
OPENING = "␂"
"""Starts every text and window. Its id is 0."""
UNKNOWN = "�"
NEWLINE = "␤"
TAB = "␉"
RESERVED = WORD_MARK + OPENING + NEWLINE + TAB

SPACE, SYMBOL, UNSPACED, DIGIT, HANGUL, LETTER = range(6)
"""Kinds of character. No piece mixes kinds, and a run of DIGIT or above starts with a word mark."""

SHAPES = 4
_SHOUTED_LETTERS = 4
_PLANE = 0x10000


def kind_of(character: str) -> int:
    if character.isspace():
        return SPACE
    if character.isdecimal():
        return DIGIT
    if unicodedata.category(character)[0] not in "LM":
        return SYMBOL
    code = ord(character)
    if 0xAC00 <= code <= 0xD7FF or 0x3130 <= code <= 0x318F:
        return HANGUL
    return UNSPACED if 0x2E80 <= code <= 0x9FFF or 0x0E00 <= code <= 0x0EFF else LETTER


class Pieces(NamedTuple):
    """The pieces of several texts, end to end. Text `i` has `bounds[i]:bounds[i + 1]`."""

    ids: Ints
    shapes: Ints
    """What folding took away: 1 if a space came before the piece, plus 2 if it was in capitals."""
    starts: Ints
    ends: Ints
    opens_word: NDArray[np.bool_]
    """False where a piece continues a word, in scripts whose spaces tell where a name ends."""
    bounds: Ints


class PieceTokenizer:
    def __init__(self, tokenizer_json: str) -> None:
        self._tokenizer = Tokenizer.from_str(tokenizer_json).compile()
        size = self._tokenizer.get_vocab_size()
        self._lengths = np.zeros(size, np.int64)
        alphabet = set()
        for index in range(size):
            piece = self._tokenizer.id_to_token(index) or ""
            self._lengths[index] = len(piece.removeprefix(WORD_MARK))
            if len(piece) == 1:
                alphabet.add(piece)
        folded = [_fold(chr(code), alphabet) for code in range(_PLANE)]
        self._folded = _code_points("".join(folded))
        self._kinds = np.zeros(_PLANE, np.uint8)
        self._lowered = np.arange(_PLANE, dtype=np.uint32)
        for character in alphabet:
            self._kinds[ord(character)] = kind_of(character)
            if character.lower() in alphabet:
                self._lowered[ord(character)] = ord(character.lower())

    def encode(self, texts: Sequence[str]) -> Pieces:
        sizes = np.array([len(text) + 1 for text in texts])
        openings = sizes.cumsum() - sizes
        codes = self._folded.take(_code_points(" " + " ".join(texts)), mode="clip")
        codes[openings] = ord(OPENING)
        kinds = self._kinds.take(codes)
        shouted = self._calm(codes)

        marked = kinds >= DIGIT
        marked[1:] &= kinds[1:] != kinds[:-1]
        # A space before each opening keeps one text from moving the cuts in the next one's long words.
        widths = 1 + 2 * marked
        widths[openings] = 2
        places = widths.cumsum() - 1
        spelled = np.full(places[-1] + 1, ord(" "), np.uint32)
        spelled[places] = codes
        spelled[places[marked] - 1] = ord(WORD_MARK)

        encoding = self._tokenizer.encode(spelled.tobytes().decode("utf-32-le"))
        ids = np.asarray(np.from_dlpack(encoding.ids_dlpack), np.int64)
        ids = ids[self._lengths[ids] > 0]
        lengths = self._lengths[ids]
        starts = kinds.nonzero()[0][lengths.cumsum() - lengths]
        spaced = (kinds[starts - 1] == SPACE) & (ids != 0)
        opens_word = marked[starts] | (kinds[starts] != LETTER) & (kinds[starts] != DIGIT)
        bounds = np.append((ids == 0).nonzero()[0], len(ids))
        shapes = spaced + 2 * shouted[starts]
        starts -= np.repeat(openings + 1, bounds[1:] - bounds[:-1])
        return Pieces(ids, shapes, starts, starts + lengths, opens_word, bounds)

    def _calm(self, codes: NDArray[np.uint32]) -> NDArray[np.bool_]:
        """Turns SMITH into Smith, which the vocabulary knows, and says where it did."""
        lowered = self._lowered.take(codes)
        capital = np.append(lowered != codes, [False] * _SHOUTED_LETTERS)
        runs = capital[:-4] & capital[1:-3] & capital[2:-2] & capital[3:-1]
        tails = np.zeros_like(runs)
        if runs.any():
            for step in range(1, _SHOUTED_LETTERS):
                tails[step:] |= runs[:-step]
            codes[tails] = lowered[tails]
        shouted: NDArray[np.bool_] = runs | tails
        return shouted


def _code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _fold(character: str, alphabet: set[str]) -> str:
    if character in "\n\u2028\u2029":
        return NEWLINE
    if character == "\t":
        return TAB
    if character.isspace():
        return " "
    if character.isdecimal():
        return "0"
    if character in alphabet:
        return UNKNOWN if character in RESERVED else character
    plain = unicodedata.normalize("NFKC", character)[0]
    if plain not in alphabet:
        plain = unicodedata.normalize("NFKD", character)[0]
    return plain if plain in alphabet else UNKNOWN
