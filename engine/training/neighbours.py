"""Swaps ordinary words for the base model's nearest ones, which are often their translations.

The public sets have no Spanish, French, Italian or Dutch, so those borrow other languages' sentences.
"""

import json
from random import Random

import numpy as np
import torch
from torch.nn.functional import normalize

from coatcheck.analyzers.tagger.pieces import WORD_MARK, Ints
from training.vocabulary import Vocabulary

_CANDIDATES = 20_000
_NEAREST = 8


class Neighbours:
    def __init__(self, vocabulary: Vocabulary) -> None:
        ids: dict[str, int] = json.loads(vocabulary.tokenizer_json)["model"]["vocab"]
        self._opens = np.zeros(len(ids), bool)
        words, eastern = [], []
        for piece, index in sorted(ids.items(), key=lambda item: item[1]):
            self._opens[index] = piece[0] == WORD_MARK or not piece.isalpha() or piece >= "\u3040"
            if piece[0] == WORD_MARK and piece[1:].islower() and max(piece[1:]) < "\u0100":
                words.append(index)
            elif piece[-1] >= "\u3040" and piece[-1].isalpha() and len(piece.removeprefix(WORD_MARK)) > 1:
                eastern.append(index)
        self._nearest = np.repeat(np.arange(len(ids))[:, None], _NEAREST, 1)
        for group in (words[:_CANDIDATES], eastern):
            self._link(vocabulary, torch.tensor(group))

    def _link(self, vocabulary: Vocabulary, common: torch.Tensor) -> None:
        vectors = normalize(vocabulary.base[common] - vocabulary.base[common].mean(0)).bfloat16()
        nearest = torch.cat(
            [(rows @ vectors.T).topk(_NEAREST + 1).indices[:, 1:] for rows in torch.split(vectors, 2000)]
        )
        self._nearest[common.numpy()] = common[nearest].numpy()

    def mix_into(self, windows: list[Ints], random: Random, share: float) -> list[Ints]:
        """Changes `share` of the windows, in place."""
        chance = np.random.default_rng(random.getrandbits(32))
        for ids, _, tags in random.sample(windows, int(share * len(windows))):
            whole = np.append(self._opens[ids[1:]], True)
            swapped = whole & (tags == 0) & (chance.random(len(ids)) < chance.uniform(0.1, 0.6))
            ids[swapped] = self._nearest[ids[swapped], chance.integers(_NEAREST, size=swapped.sum())]
        return windows
