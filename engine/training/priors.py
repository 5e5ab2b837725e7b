"""Guesses from a piece's pretrained vector alone how often it is part of a name.

The student meets rare pieces too seldom to learn this well. Here each counts nearly as much as a common one.
"""

import numpy as np
import torch
from torch import Tensor, nn

from coatcheck.analyzers.tagger.matching import Ints
from training.batches import IMPERSONAL

# By tag: no name, a person's first piece, a later one, a place, or some other name.
_CLASS_OF_TAG = np.array([0, 1, 2, 3, 3, 3, 3, 4, 4, 4])
_CLASSES = 5
_EPOCHS = 6
_PIECES_AT_ONCE = 512


def priors(lexicon: Tensor, windows: list[Ints]) -> Tensor:
    """For every piece, the odds of each class and their logarithms, standardized."""
    ids, _, tags = np.concatenate(windows, axis=1)
    counts = np.zeros((len(lexicon), _CLASSES), np.float32)
    labelled = (tags >= 0) & (tags <= IMPERSONAL)
    np.add.at(counts, (ids[labelled], _CLASS_OF_TAG[tags[labelled]]), 1)
    totals = torch.from_numpy(counts.sum(1, keepdims=True))
    targets = torch.from_numpy(counts) / totals.clamp(min=1) * totals.log1p()
    seen = totals.flatten().nonzero().flatten()

    guess = nn.Sequential(
        nn.Linear(lexicon.shape[1], 384), nn.GELU(), nn.Dropout(0.2), nn.Linear(384, _CLASSES)
    )
    optimizer = torch.optim.AdamW(guess.parameters(), weight_decay=0.1, fused=True)
    steps = [some for _ in range(_EPOCHS) for some in seen[torch.randperm(len(seen))].split(_PIECES_AT_ONCE)]
    for step, some in enumerate(steps):
        optimizer.param_groups[0]["lr"] = 1e-3 * (1 - step / len(steps))
        with torch.autocast("cpu", torch.bfloat16):
            logits = guess(lexicon[some])
        optimizer.zero_grad()
        torch.autograd.backward(nn.functional.cross_entropy(logits.float(), targets[some]))
        optimizer.step()

    guess.eval()
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        odds = torch.cat([guess(some) for some in lexicon.split(10_000)]).float().log_softmax(1)
    odds = torch.cat([odds, odds.exp()], 1)
    return (odds - odds.mean(0)) / odds.std(0)
