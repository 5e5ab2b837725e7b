"""Writes a network as the files that the package ships: an int8 table and a statically quantized graph."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from coatcheck.analyzers.tagger.model import GRAPH, TABLE, VOCABULARY
from coatcheck.analyzers.tagger.tags import TAGS
from training.batches import Batch
from training.layers import EPSILON
from training.student import RANK, Student

_FUSED = "com.microsoft"
# With all eight bits, the sums of products overflow on processors that lack VNNI.
_LARGEST_WEIGHT = 63
_ZERO = 128

Ranges = dict[nn.Module, tuple[Tensor, Tensor]]


@torch.no_grad()
def export(network: Student, vocabulary: str, samples: Sequence[Batch], folder: Path) -> None:
    network.eval()
    table = torch.cat([network.codes(ids) for ids in torch.arange(network.pieces).split(10_000)])
    steps = table.abs().kthvalue(len(table) - 8, dim=0).values / 127
    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / TABLE, ((table / steps).round().clamp(-127, 127) + _ZERO).to(torch.uint8).numpy())
    (folder / VOCABULARY).write_text(vocabulary, "utf-8", newline="\n")
    onnx.save(_graph(network, steps, _calibrate(network, samples)), folder / GRAPH)


def _calibrate(network: Student, samples: Sequence[Batch]) -> Ranges:
    """The range of each input column of each linear map, as its mean extremes over the samples."""
    seen: dict[nn.Module, list[Tensor]] = {}

    def record(module: nn.Module, inputs: tuple[Tensor]) -> None:
        seen.setdefault(module, []).append(torch.stack(inputs[0].float().flatten(0, 1).aminmax(dim=0)))

    linears = [module for module in network.stack.modules() if isinstance(module, nn.Linear)]
    hooks = [linear.register_forward_pre_hook(record) for linear in linears]
    for batch in samples:
        network(batch)
    for hook in hooks:
        hook.remove()
    means = {module: torch.stack(extremes).mean(0) for module, extremes in seen.items()}
    return {module: (low, high) for module, (low, high) in means.items()}


class _Builder:
    def __init__(self, ranges: Ranges) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._ranges = ranges

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """An input is another node's name, or a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def linear(self, states: str, linear: nn.Linear, parts: int = 1) -> list[str]:
        low, high = (
            float(extreme) for extreme in (self._ranges[linear][0].min(), self._ranges[linear][1].max())
        )
        step = np.float32((high - low) / 255)
        zero = np.uint8(round(-low / float(step)))
        quantized = self.add("QuantizeLinear", states, step, zero)
        chunks = zip(linear.weight.chunk(parts), linear.bias.chunk(parts), strict=True)
        return [self.product(quantized, step, zero, weight, bias) for weight, bias in chunks]

    def product(self, quantized: str, step: np.float32, zero: np.uint8, weight: Tensor, bias: Tensor) -> str:
        steps = weight.abs().amax(1) / _LARGEST_WEIGHT
        whole = (weight / steps[:, None]).round().to(torch.int8).T
        inputs = (quantized, whole, step, steps, zero, "", bias.detach())
        return self.add("MatMulIntegerToFloat", *inputs, domain=_FUSED)

    def normalized(self, states: str, skipped: str, norm: nn.LayerNorm) -> str:
        inputs = (self.add("Add", states, skipped), norm.weight.detach(), norm.bias.detach())
        return self.add("LayerNormalization", *inputs, epsilon=EPSILON)


def _graph(network: Student, steps: Tensor, ranges: Ranges) -> onnx.ModelProto:
    graph = _Builder(ranges)
    add = graph.add
    widen = network.widen
    words = graph.product("vectors", np.float32(1), np.uint8(_ZERO), widen.weight * steps, widen.bias)
    positions = add("Slice", network.positions.detach(), [0], add("Shape", "shapes", start=1), [0])
    extras = add("Add", add("Gather", network.shapes.detach(), "shapes"), positions)
    states = graph.normalized(words, extras, network.embedded)
    for layer in network.layers:
        projections = graph.linear(states, layer.attend, parts=3)
        context = add("MultiHeadAttention", *projections, domain=_FUSED, num_heads=layer.heads)
        states = graph.normalized(graph.linear(context, layer.mix)[0], states, layer.mixed)
        expanded = add("Gelu", graph.linear(states, layer.expand)[0], domain=_FUSED)
        states = graph.normalized(graph.linear(expanded, layer.reduce)[0], states, layer.reduced)
    logits = add("Add", add("MatMul", states, network.head.weight.detach().T), network.head.bias.detach())
    inputs = [
        helper.make_tensor_value_info("vectors", TensorProto.UINT8, ["windows", "pieces", RANK]),
        helper.make_tensor_value_info("shapes", TensorProto.INT64, ["windows", "pieces"]),
    ]
    output = helper.make_tensor_value_info(
        add("Softmax", logits), TensorProto.FLOAT, ["windows", "pieces", TAGS]
    )
    return helper.make_model(
        helper.make_graph(graph.nodes, "tagger", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
        ir_version=8,
    )
