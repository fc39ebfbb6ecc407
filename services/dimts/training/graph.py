"""Writes the two halves of the acoustic model as int8 ONNX graphs, and reads weights back.

The graphs are laid out directly, so that they use ONNX Runtime's fused operators and keep their weights' names.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from dimts.core.audio.features import BANDS

WIDTH = 768
HEADS = 12
FROZEN_LAYERS = 6
TRAINED_LAYERS = 3
KERNEL = 9
# Processors without VNNI add pairs of products in 16 bits, which full 8-bit weights can overflow.
_LARGEST_WEIGHT = 63
_END = 2**31

Weights = Mapping[str, NDArray[np.float32]]


class _Graph:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str, domain: str = "", **attributes: object) -> str:
        output = f"t{len(self._nodes)}"
        node = helper.make_node(kind, inputs, [output], domain=domain)
        node.attribute.extend(helper.make_attribute(name, value) for name, value in attributes.items())
        self._nodes.append(node)
        return output

    def constant(self, value: NDArray[np.generic], name: str = "") -> str:
        name = name or f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def parameters(self, name: str) -> list[str]:
        return [self.constant(self._weights[f"{name}.{part}"], f"{name}.{part}") for part in ("weight", "bias")]

    def frames(self, x: str, start: int, end: int, step: int) -> str:
        return self.op("Slice", x, *map(self.integers, (start, end, 1, step)))

    def linear(self, x: str, name: str) -> str:
        weight = self._weights[f"{name}.weight"]
        scale = np.maximum(np.abs(weight).max(axis=1), 1e-12) / _LARGEST_WEIGHT
        return self.op(
            "DynamicQuantizeMatMul",
            x,
            self.constant(np.rint(weight.T / scale).astype(np.int8), f"{name}.int8"),
            self.constant(scale.astype(np.float32), f"{name}.scale"),
            "",
            self.constant(self._weights[f"{name}.bias"], f"{name}.bias"),
            domain="com.microsoft",
        )

    def exact_linear(self, x: str, name: str) -> str:
        weight, bias = self.parameters(name)
        return self.op("Add", self.op("MatMul", x, self.op("Transpose", weight)), bias)

    def norm(self, x: str, name: str) -> str:
        return self.op("LayerNormalization", x, *self.parameters(name))

    def gelu(self, x: str) -> str:
        return self.op("Gelu", x, domain="com.microsoft")

    def neighbours(self, x: str, stride: int) -> str:
        """Each frame beside the one before and after, which turns a convolution into a product."""
        padded = self.op("Pad", x, self.integers(0, 1, 0, 0, 1, 0))
        spans = ((0, -2), (1, -1), (2, _END))
        return self.op("Concat", *(self.frames(padded, start, end, stride) for start, end in spans), axis=2)

    def local_context(self, x: str, name: str) -> str:
        channels_first = self.op("Transpose", self.norm(x, f"{name}.local_norm"), perm=[0, 2, 1])
        mixed = self.op("Conv", channels_first, *self.parameters(f"{name}.local"), group=WIDTH, pads=[KERNEL // 2] * 2)
        return self.op("Add", x, self.op("Transpose", mixed, perm=[0, 2, 1]))

    def layer(self, x: str, name: str) -> str:
        normed = self.norm(x, f"{name}.attention_norm")
        query, key, value = (self.linear(normed, f"{name}.{part}") for part in ("query", "key", "value"))
        attended = self.op("MultiHeadAttention", query, key, value, domain="com.microsoft", num_heads=HEADS)
        x = self.op("Add", x, self.linear(attended, f"{name}.out"))
        hidden = self.gelu(self.linear(self.norm(x, f"{name}.feed_norm"), f"{name}.expand"))
        return self.op("Add", x, self.linear(hidden, f"{name}.shrink"))

    def save(self, path: Path, width: int, result: str, metadata: Mapping[str, str]) -> None:
        self._nodes.append(helper.make_node("Identity", [result], ["output"]))
        graph = helper.make_graph(
            self._nodes,
            path.stem,
            [helper.make_tensor_value_info("input", TensorProto.FLOAT, [1, "frames", width])],
            [helper.make_tensor_value_info("output", TensorProto.FLOAT, None)],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
        helper.set_model_props(model, dict(metadata))
        onnx.save(model, path)


def write_frozen(weights: Weights, path: Path, metadata: Mapping[str, str]) -> None:
    """Log-mel frames in, a multiple of four; out, one row each 40 ms that holds two of Whisper's frames."""
    graph = _Graph(weights)
    x = graph.gelu(graph.exact_linear(graph.neighbours("input", 1), "conv1"))
    x = graph.gelu(graph.linear(graph.neighbours(x, 2), "conv2"))
    count = graph.op("Squeeze", graph.op("Shape", x, start=1, end=2))
    steps = graph.op("Range", *(graph.op("Squeeze", value) for value in (graph.integers(0), count, graph.integers(1))))
    times = graph.op("Unsqueeze", graph.op("Cast", steps, to=TensorProto.FLOAT), graph.integers(1))
    rates = np.exp(-np.log(10_000) * np.arange(WIDTH // 2) / (WIDTH // 2 - 1)).astype(np.float32)
    angles = graph.op("Mul", times, graph.constant(rates))
    x = graph.op("Add", x, graph.op("Concat", graph.op("Sin", angles), graph.op("Cos", angles), axis=1))
    for number in range(FROZEN_LAYERS):
        x = graph.layer(x, f"layers.{number}")
    graph.save(path, BANDS, graph.op("Reshape", x, graph.integers(1, -1, 2 * WIDTH)), metadata)


def write_trained(weights: Weights, path: Path, metadata: Mapping[str, str]) -> None:
    """The frozen half's rows in; log probabilities of the phonemes out."""
    graph = _Graph(weights)
    pairs = graph.op("Reshape", "input", graph.integers(1, -1, 2, WIDTH))
    weighted = graph.op("Mul", pairs, graph.constant(weights["pool"], "pool"))
    x = graph.op("ReduceSum", weighted, graph.integers(2), keepdims=0)
    for number in range(TRAINED_LAYERS):
        x = graph.layer(graph.local_context(x, f"layers.{number}"), f"layers.{number}")
    logits = graph.exact_linear(graph.norm(x, "norm"), "head")
    graph.save(path, 2 * WIDTH, graph.op("LogSoftmax", logits, axis=-1), metadata)


def read_weights(path: Path) -> dict[str, NDArray[np.float32]]:
    """The weights of a written graph, as floats again, so that training can go on from any model."""
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in onnx.load(path).graph.initializer}
    weights = {name: value for name, value in stored.items() if name.endswith((".weight", ".bias", "pool"))}
    for name in (name.removesuffix(".int8") for name in stored if name.endswith(".int8")):
        weights[f"{name}.weight"] = (stored[f"{name}.int8"] * stored[f"{name}.scale"]).T
    return {name: np.array(value, np.float32) for name, value in weights.items()}
