"""A BERT encoder with a tagging head, whose attention heads and feed-forward units can be cut away."""

from typing import cast

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from coatcheck.analyzers.tagger.pieces import SHAPES
from coatcheck.analyzers.tagger.tags import TAGS, WINDOW
from training.vocabulary import BASE, Vocabulary

WIDTH = 384
HEAD = 32
UNITS = 1536
EPSILON = 1e-12


class Layer(nn.Module):
    def __init__(self, heads: int = 12, units: int = UNITS) -> None:
        super().__init__()
        self.attend = nn.Linear(WIDTH, 3 * heads * HEAD)
        self.mix = nn.Linear(heads * HEAD, WIDTH)
        self.mixed = nn.LayerNorm(WIDTH, EPSILON)
        self.expand = nn.Linear(WIDTH, units)
        self.reduce = nn.Linear(units, WIDTH)
        self.reduced = nn.LayerNorm(WIDTH, EPSILON)

    @property
    def heads(self) -> int:
        return self.mix.in_features // HEAD

    def forward(self, states: Tensor, visible: Tensor) -> Tensor:
        query, key, value = self.attend(states).unflatten(-1, (3, -1, HEAD)).permute(2, 0, 3, 1, 4)
        if self.reduce.in_features == UNITS:
            context = functional.scaled_dot_product_attention(query, key, value, visible)
        else:
            # Once a layer is pruned, the fused kernel's backward pass would be a quarter of all the work.
            context = (query * HEAD**-0.5 @ key.mT).masked_fill(~visible, -1e4).softmax(-1) @ value
        states = self.mixed(states + self.mix(context.transpose(1, 2).flatten(2)))
        output: Tensor = self.reduced(states + self.reduce(functional.gelu(self.expand(states))))
        return output

    def keeping(self, heads: Tensor, units: Tensor) -> "Layer":
        """A copy with only the heads and units at these indexes."""
        columns = (heads[:, None] * HEAD + torch.arange(HEAD)).flatten()
        rows = torch.cat([columns + part * self.heads * HEAD for part in range(3)])
        state = self.state_dict()
        for name, kept in (("attend", rows), ("expand", units)):
            state |= {f"{name}.{part}": state[f"{name}.{part}"][kept] for part in ("weight", "bias")}
        state |= {"mix.weight": self.mix.weight[:, columns], "reduce.weight": self.reduce.weight[:, units]}
        smaller = Layer(len(heads), len(units))
        smaller.load_state_dict(state)
        return smaller


class Network(nn.Module):
    """Word vectors stay frozen, so that pieces never seen in training keep their place among the rest.

    What is learnt is a function of them, which export folds into the table: it costs nothing to run.
    """

    def __init__(self, vocabulary: Vocabulary, depth: int) -> None:
        super().__init__()
        self.base, self.lexicon = vocabulary.base, vocabulary.lexicon
        self.adapter = nn.Sequential(nn.Linear(self.lexicon.shape[1], 512), nn.GELU(), nn.Linear(512, WIDTH))
        self.positions = nn.Parameter(torch.zeros(WINDOW, WIDTH))
        self.shapes = nn.Parameter(torch.zeros(SHAPES, WIDTH))
        self.embedded = nn.LayerNorm(WIDTH, EPSILON)
        self.layers = [Layer() for _ in range(depth)]
        self.stack = nn.ModuleList(self.layers)
        self.head = nn.Linear(WIDTH, TAGS)
        for parameter in self.adapter[2].parameters():
            nn.init.zeros_(parameter)

    def use(self, layers: list[Layer]) -> None:
        self.layers, self.stack = layers, nn.ModuleList(layers)

    def table(self, ids: Tensor) -> Tensor:
        learnt: Tensor = self.adapter(functional.dropout(self.lexicon[ids], 0.1, self.training))
        return self.base[ids] + 0.1 * learnt

    def forward(self, ids: Tensor, shapes: Tensor, present: Tensor) -> Tensor:
        distinct, places = torch.unique(ids, return_inverse=True)
        states = functional.embedding(places, self.table(distinct)) + self.positions[: ids.shape[1]]
        states = self.embedded(states + functional.embedding(shapes, self.shapes))
        for layer in self.layers:
            states = layer(states, present[:, None, None])
        return cast(Tensor, states)


def pretrained(vocabulary: Vocabulary, depth: int) -> Network:
    """The base model's first `depth` layers."""
    weights = load_file(hf_hub_download(BASE[0], "model.safetensors"))
    network = Network(vocabulary, depth)
    positions = weights["embeddings.position_embeddings.weight"][:WINDOW]
    state = {"positions": positions + weights["embeddings.token_type_embeddings.weight"][0]}
    names = {
        "attend": [f"attention.self.{name}" for name in ("query", "key", "value")],
        "mix": ["attention.output.dense"],
        "mixed": ["attention.output.LayerNorm"],
        "expand": ["intermediate.dense"],
        "reduce": ["output.dense"],
        "reduced": ["output.LayerNorm"],
    }
    for part in ("weight", "bias"):
        state[f"embedded.{part}"] = weights[f"embeddings.LayerNorm.{part}"]
        for index in range(depth):
            for ours, theirs in names.items():
                tensors = [weights[f"encoder.layer.{index}.{name}.{part}"] for name in theirs]
                state[f"stack.{index}.{ours}.{part}"] = torch.cat(tensors)
    network.load_state_dict(network.state_dict() | state)
    return network
