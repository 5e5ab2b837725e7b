import random

from coatcheck.text.windows import overlapping


def test_every_short_stretch_lies_whole_in_a_piece_of_bounded_size():
    rng = random.Random(0)
    for _ in range(200):
        text = "".join(rng.choices("ab \n", [1, 1, rng.random() ** 4, 0.01], k=rng.randrange(400)))
        pieces = list(overlapping(text, 50, 10))
        assert all(len(piece) <= 50 and text.startswith(piece, at) for at, piece in pieces)
        for start in range(len(text)):
            end = min(start + 10, len(text))
            assert any(at <= start and end <= at + len(piece) for at, piece in pieces)
