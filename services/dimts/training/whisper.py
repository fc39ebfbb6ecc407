"""Takes the starting weights from the whisper-small encoder."""

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import safe_open

from dimts.training.graph import FROZEN_LAYERS, TRAINED_LAYERS, WIDTH

HUB_NAME = "openai/whisper-small"
_THEIR_NAMES = {
    "attention_norm": "self_attn_layer_norm",
    "query": "self_attn.q_proj",
    "key": "self_attn.k_proj",
    "value": "self_attn.v_proj",
    "out": "self_attn.out_proj",
    "feed_norm": "final_layer_norm",
    "expand": "fc1",
    "shrink": "fc2",
}

Weights = dict[str, NDArray[np.float32]]


def frozen_weights() -> Weights:
    encoder = _encoder()
    weights = _layers(encoder, range(FROZEN_LAYERS))
    for name in ("conv1", "conv2"):
        weights[f"{name}.weight"] = encoder[f"{name}.weight"].transpose(0, 2, 1).reshape(WIDTH, -1)
        weights[f"{name}.bias"] = encoder[f"{name}.bias"]
    return weights


def upper_weights() -> Weights:
    return _layers(_encoder(), range(FROZEN_LAYERS, FROZEN_LAYERS + TRAINED_LAYERS))


def _encoder() -> Weights:
    prefix = "model.encoder."
    with safe_open(hf_hub_download(HUB_NAME, "model.safetensors"), "numpy") as file:
        names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118 (not a dict)
        return {name.removeprefix(prefix): file.get_tensor(name).astype(np.float32) for name in names}


def _layers(encoder: Weights, numbers: range) -> Weights:
    no_bias = np.zeros(WIDTH, np.float32)  # Whisper's keys have none
    return {
        f"layers.{number - numbers.start}.{ours}.{part}": encoder.get(f"layers.{number}.{theirs}.{part}", no_bias)
        for number in numbers
        for ours, theirs in _THEIR_NAMES.items()
        for part in ("weight", "bias")
    }
