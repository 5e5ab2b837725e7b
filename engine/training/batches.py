"""Turns examples into tensors of about equal size."""

from collections.abc import Sequence
from itertools import groupby
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from coatcheck.analyzers.tagger.pieces import Ints, PieceTokenizer
from coatcheck.analyzers.tagger.tags import TYPES, WINDOW
from training.examples import UNSURE, Example, text_of

IGNORED = -100
_STEP = 8


class Batch(NamedTuple):
    ids: Tensor
    shapes: Tensor
    tags: Tensor
    present: Tensor
    taught: Tensor | None = None
    """The teacher's last states, if it has read this batch."""


def windows(examples: Sequence[Example], tokenizer: PieceTokenizer) -> list[Ints]:
    """Arrays of three rows: ids, shapes and tags."""
    pieces = tokenizer.encode([text_of(example) for example in examples])
    table = np.stack([pieces.ids, pieces.shapes, np.zeros_like(pieces.ids)])
    cut = []
    for example, first, last in zip(examples, pieces.bounds, pieces.bounds[1:], strict=False):
        starts, ends, rows = pieces.starts[first:last], pieces.ends[first:last], table[:, first:last]
        place = 0
        for text, label in example:
            if label:
                low, high = ends.searchsorted(place, "right"), starts.searchsorted(place + len(text))
                rows[2, low:high] = IGNORED if label == UNSURE else 2 + 2 * TYPES.index(label)
                if label != UNSURE and low < high:
                    rows[2, low] -= 1
            place += len(text)
        for start in range(0, max(1, rows.shape[1] - 2 * _STEP), WINDOW - _STEP):
            window = rows[:, start : start + WINDOW].copy()
            window[:, 0] = 0, 0, IGNORED
            cut.append(window)
    return cut


def batches(cut: list[Ints], random: Random, tokens: int) -> list[Batch]:
    def padded(window: Ints) -> int:
        return -(-int(window.shape[1]) // _STEP) * _STEP

    made = []
    for length, group in groupby(sorted(random.sample(cut, len(cut)), key=padded), padded):
        alike, count = list(group), tokens // length
        for first in range(0, len(alike), count):
            chosen = alike[first : first + count]
            table = np.zeros((4, len(chosen), length), np.int64)
            table[2] = IGNORED
            for row, window in enumerate(chosen):
                table[:3, row, : window.shape[1]] = window
                table[3, row, : window.shape[1]] = 1
            ids, shapes, tags, present = torch.from_numpy(table)
            made.append(Batch(ids, shapes, tags, present.bool()))
    random.shuffle(made)
    return made
