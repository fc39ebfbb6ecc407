"""Writes the bundled voice-activity model from Silero's `silero_vad_16k_sequence.onnx`. Needs the train extra.

The weights and the answers stay the same. Its convolutions run over four frames or fewer, which ONNX Runtime does
one step at a time; as matrix products over all the steps at once they take a third of the time.
"""

import sys

import numpy as np
import onnx
from onnx import helper, numpy_helper

from dimts.core.speech import bundled
from dimts.core.speech.sessions import open_session

TARGET = bundled.FOLDER / "silero-vad.onnx"
STEP, WINDOW, FRAMES = 576, 256, 4
STRIDES = (1, 2, 2, 1)


def as_matrix(kernel: np.ndarray, frames: int, stride: int) -> np.ndarray:
    """A convolution three frames wide and padded by one, as frames in by channels in by frames out by channels out."""
    matrix = np.zeros((frames + 2, kernel.shape[1], -(-frames // stride), kernel.shape[0]), np.float32)
    for out in range(matrix.shape[2]):
        matrix[out * stride : out * stride + 3, :, out] = kernel.T
    return matrix[1:-1]


def laid_out_anew(original: onnx.ModelProto) -> onnx.ModelProto:
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in original.graph.initializer}
    nodes, constants = [], []

    def op(kind: str, *inputs: str | np.ndarray, **attributes: object) -> str:
        names = []
        for value in inputs:
            if isinstance(value, np.ndarray):
                constants.append(numpy_helper.from_array(np.ascontiguousarray(value), f"c{len(constants)}"))
            names.append(value if isinstance(value, str) else constants[-1].name)
        nodes.append(helper.make_node(kind, names, [f"t{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    places = np.arange(FRAMES)[:, None] * WINDOW // 2 + np.arange(WINDOW)
    windows = op("Gather", "input", np.minimum(places, 2 * (STEP - 1) - places), axis=1)  # mirrored past the end
    parts = [op("MatMul", windows, basis.T) for basis in np.split(weights["stft.forward_basis_buffer"][:, 0], 2)]
    x, frames = op("Flatten", op("Sqrt", op("Add", *(op("Mul", part, part) for part in parts)))), FRAMES
    for layer, stride in enumerate(STRIDES):
        matrix = as_matrix(weights[f"encoder.{layer}.weight"], frames, stride)
        frames = matrix.shape[2]
        bias = np.tile(weights[f"encoder.{layer}.bias"], frames)
        x = op("Relu", op("Gemm", x, matrix.reshape(-1, len(bias)), bias))
    (lstm,) = (node for node in original.graph.node if node.op_type == "LSTM")
    x = op("Unsqueeze", x, np.array([1]))
    x = op("LSTM", x, *(weights[name] for name in lstm.input[1:4]), hidden_size=weights["output.weight"].size)
    x = op("Gemm", op("Relu", op("Flatten", x)), weights["output.weight"][0], weights["output.bias"])
    nodes.append(helper.make_node("Reshape", [op("Sigmoid", x), op("Identity", np.array([-1]))], ["speech_probs"]))
    graph = helper.make_graph(nodes, "silero", original.graph.input[:1], original.graph.output[:1], constants)
    return helper.make_model(graph, opset_imports=original.opset_import, ir_version=original.ir_version)


def main() -> None:
    source = sys.argv[1]
    onnx.save(laid_out_anew(onnx.load(source)), TARGET)
    steps = np.random.default_rng(0).normal(0, 0.1, (200, STEP)).astype(np.float32) * np.sin(np.arange(STEP), dtype="f")
    state = np.zeros((1, 1, 128), np.float32)
    theirs = open_session(source).run(["speech_probs"], {"input": steps, "h": state, "c": state})
    np.testing.assert_allclose(open_session(TARGET).run(None, {"input": steps}), theirs, rtol=1e-3, atol=1e-6)


if __name__ == "__main__":
    main()
