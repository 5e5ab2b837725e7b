"""Cuts away the attention heads and feed-forward units that the loss would miss least."""

import torch
from torch import Tensor, nn

from training.encoder import Encoder

_UNITS_AT_ONCE = 64


class Importance:
    """First-order estimates of each part's worth, gathered while the network trains."""

    def __init__(self, network: Encoder) -> None:
        self._network = network
        self._heads = [torch.zeros(layer.heads) for layer in network.layers]
        self._units = [torch.zeros(layer.units) for layer in network.layers]

    @torch.no_grad()
    def watch(self) -> None:
        for layer, heads, units in zip(self._network.layers, self._heads, self._units, strict=True):
            heads.lerp_(_effect(layer.mix).view(layer.heads, -1).sum(1).abs(), 0.02)
            units.lerp_(_effect(layer.reduce).abs(), 0.02)

    def prune(self, heads: int, units: int) -> None:
        """Keeps this many of each in all, shared among the layers by worth."""
        kept = zip(_best(self._heads, heads, 1), _best(self._units, units, _UNITS_AT_ONCE), strict=True)
        self._network.use(
            [layer.keeping(*parts) for layer, parts in zip(self._network.layers, kept, strict=True)]
        )


def _effect(linear: nn.Linear) -> Tensor:
    assert linear.weight.grad is not None
    return (linear.weight * linear.weight.grad).sum(0)


def _best(worths: list[Tensor], total: int, block: int) -> list[Tensor]:
    """Whole blocks, and at least two in every layer."""
    blocks = [(worth / worth.norm()).sort(descending=True).values.view(-1, block).sum(1) for worth in worths]
    for layer in blocks:
        layer[:2] = torch.inf
    least = torch.cat(blocks).topk(total // block).values[-1]
    counts = [block * int((layer >= least).sum()) for layer in blocks]
    return [worth.topk(count).indices.sort().values for worth, count in zip(worths, counts, strict=True)]
