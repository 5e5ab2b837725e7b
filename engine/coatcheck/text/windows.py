"""Long text in overlapping pieces, for a model or service that takes only so much at a time."""

from collections.abc import Iterator


def overlapping(text: str, size: int, overlap: int) -> Iterator[tuple[int, str]]:
    """Each piece with its offset. Any stretch of up to `overlap` characters lies whole in one of them."""
    if not 0 <= 4 * overlap < size:
        raise ValueError("the overlap must be under a quarter of the size")
    start = 0
    while len(text) - start > size:
        end = _word_start(text, start + size, overlap)
        yield start, text[start:end]
        start = _word_start(text, end - overlap, overlap)
    yield start, text[start:]


def _word_start(text: str, at: int, reach: int) -> int:
    """Half a word can read as another word, so a cut moves back to a space if one is near."""
    return max(text.rfind(gap, at - reach, at) for gap in " \n") + 1 or at
