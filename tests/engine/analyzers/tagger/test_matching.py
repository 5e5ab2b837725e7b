import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from coatcheck.analyzers.tagger.matching import Matcher


def codes(text):
    return np.array([ord(character) for character in text], np.uint32)


def longest_first(text, pieces):
    cut = []
    while text:
        piece = max(filter(text.startswith, pieces), key=len, default="")
        cut += [piece] if piece else []
        text = text[len(piece) or 1 :]
    return cut


@given(
    st.lists(st.from_regex(r"▁?[ab雨]{1,6}", fullmatch=True), min_size=1, max_size=40, unique=True),
    st.text("ab雨▁ ", min_size=1, max_size=60),
)
def test_text_is_cut_as_a_plain_longest_match_would_cut_it(pieces, text):
    matcher = Matcher(codes("".join(f"{piece}\n" for piece in pieces)))
    ids = matcher.cut(codes(text), np.array([character in "▁ " for character in text]))
    assert [pieces[index] for index in ids] == longest_first(text, pieces)


def test_every_piece_of_a_large_vocabulary_is_found():
    pieces = [f"▁{number}" for number in range(30_000)]
    text = codes("".join(pieces))
    ids = Matcher(codes("".join(f"{piece}\n" for piece in pieces))).cut(text, text == ord("▁"))
    assert ids.tolist() == list(range(len(pieces)))
