"""Greedy decoding of a Llama model on the CPU, for many prompts at once.

`transformers` cannot be installed beside Coatcheck's `tokenizers`. This also reads the beginning that the
prompts share only once, which is most of the work where they carry a note.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor

_PROMPTS_AT_ONCE = 16
# Unlike the public function, it also returns the sum of the weights, so that two results can be joined.
_attend = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu


@dataclass
class _Cache:
    """The keys and values of one text, which starts at position `offset`."""

    keys: Tensor
    values: Tensor
    offset: int
    length: int = 0


_Row = tuple[list[int], _Cache]


class Llama:
    def __init__(self, name: str) -> None:
        folder = Path(snapshot_download(name, allow_patterns=["*.json", "model.safetensors"]))
        self._config = config = json.loads((folder / "config.json").read_text())
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._weights = load_file(folder / "model.safetensors")
        self._heads = config["num_attention_heads"]
        self._width = config["hidden_size"] // self._heads
        self._frequencies = config["rope_theta"] ** -(torch.arange(0, self._width, 2) / self._width)

    @torch.inference_mode()
    def complete(self, prompts: Sequence[str], most: int, is_whole: Callable[[str], bool]) -> list[str]:
        encoded = [list(self._tokenizer.encode(text, add_special_tokens=False).ids) for text in prompts]
        common = len(list(takewhile(lambda ids: len(set(ids)) == 1, zip(*encoded, strict=False))))
        common = min(common, min(map(len, encoded)) - 1)
        shared = self._cache(common, 0)
        self._next([(encoded[0][:common], shared)], None)
        rows = [(ids[common:], self._cache(len(ids) - common + most, common)) for ids in encoded]
        answers = [
            [token]
            for at in range(0, len(rows), _PROMPTS_AT_ONCE)
            for token in self._next(rows[at : at + _PROMPTS_AT_ONCE], shared)
        ]

        def goes_on(ids: list[int]) -> bool:
            return (
                ids[-1] != self._config["eos_token_id"] and len(ids) < most and not is_whole(self._text(ids))
            )

        while live := [index for index, ids in enumerate(answers) if goes_on(ids)]:
            tokens = self._next([(answers[index][-1:], rows[index][1]) for index in live], shared)
            for index, token in zip(live, tokens, strict=True):
                answers[index].append(token)
        return [self._text(ids) for ids in answers]

    def _text(self, ids: list[int]) -> str:
        return str(self._tokenizer.decode(ids, skip_special_tokens=True))

    def _cache(self, room: int, offset: int) -> _Cache:
        shape = (self._config["num_hidden_layers"], 1, self._heads, room, self._width)
        return _Cache(
            torch.empty(shape, dtype=torch.bfloat16), torch.empty(shape, dtype=torch.bfloat16), offset
        )

    def _next(self, rows: Sequence[_Row], shared: _Cache | None) -> list[int]:
        """Reads each row's ids, and returns the likeliest one to follow."""
        table = self._weights["model.embed_tokens.weight"]
        state = table[[token for ids, _ in rows for token in ids]]
        places = torch.cat([torch.arange(len(ids)) + cache.offset + cache.length for ids, cache in rows])
        angles = (places[:, None] * self._frequencies).repeat(1, 2)
        turn = angles.cos().bfloat16(), angles.sin().bfloat16()
        for layer in range(self._config["num_hidden_layers"]):
            name = f"layers.{layer}"
            normed = self._norm(state, f"{name}.input_layernorm")
            attended = self._attention(normed, layer, turn, rows, shared)
            state = state + self._linear(attended, f"{name}.self_attn.o_proj")
            normed = self._norm(state, f"{name}.post_attention_layernorm")
            gate, up = (self._linear(normed, f"{name}.mlp.{kind}_proj") for kind in ("gate", "up"))
            state = state + self._linear(torch.nn.functional.silu(gate) * up, f"{name}.mlp.down_proj")
        for ids, cache in rows:
            cache.length += len(ids)
        lasts = torch.tensor([len(ids) for ids, _ in rows]).cumsum(0) - 1
        return list(self._linear(self._norm(state[lasts], "norm"), "embed_tokens").argmax(-1).tolist())

    def _attention(
        self,
        state: Tensor,
        layer: int,
        turn: tuple[Tensor, Tensor],
        rows: Sequence[_Row],
        shared: _Cache | None,
    ) -> Tensor:
        queries, keys, values = (
            self._linear(state, f"layers.{layer}.self_attn.{kind}_proj")
            .view(1, len(state), self._heads, self._width)
            .transpose(1, 2)
            for kind in "qkv"
        )
        sizes = [len(ids) for ids, _ in rows]
        queries, keys = _rotated(queries, *turn), _rotated(keys, *turn)
        results = []
        for (ids, cache), query, key, value in zip(
            rows, queries.split(sizes, 2), keys.split(sizes, 2), values.split(sizes, 2), strict=True
        ):
            end = cache.length + len(ids)
            own_keys, own_values = cache.keys[layer, :, :, :end], cache.values[layer, :, :, :end]
            own_keys[:, :, cache.length :], own_values[:, :, cache.length :] = key, value
            results.append(_attend(query, own_keys, own_values, is_causal=len(ids) > 1))
        attended, weight = (torch.cat(column, 2) for column in zip(*results, strict=True))
        if shared:
            before, weight_before = _attend(queries, shared.keys[layer], shared.values[layer])
            share = torch.sigmoid(weight - weight_before)[..., None]
            attended = (attended * share + before * (1 - share)).bfloat16()
        return attended.transpose(1, 2).reshape(len(state), -1)

    def _linear(self, state: Tensor, name: str) -> Tensor:
        return torch.nn.functional.linear(state, self._weights[f"model.{name}.weight"])

    def _norm(self, state: Tensor, name: str) -> Tensor:
        normed = torch.nn.functional.rms_norm(
            state.float(), state.shape[-1:], eps=self._config["rms_norm_eps"]
        )
        return self._weights[f"model.{name}.weight"] * normed.bfloat16()


def _rotated(heads: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    low, high = heads.chunk(2, -1)
    return heads * cos + torch.cat([-high, low], -1) * sin
