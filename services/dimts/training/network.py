"""The trained half of the acoustic model. `graph.write_trained` lays out the same computation for ONNX Runtime."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from dimts.core.amharic import phonemes
from dimts.training.graph import HEADS, KERNEL, TRAINED_LAYERS, WIDTH

_DROPOUT = 0.1


class _Layer(nn.Module):
    """One of Whisper's layers, after a small convolution that starts at zero and shows it the nearby frames."""

    def __init__(self) -> None:
        super().__init__()
        self.local_norm, self.attention_norm, self.feed_norm = (nn.LayerNorm(WIDTH) for _ in range(3))
        self.local = nn.Conv1d(WIDTH, WIDTH, KERNEL, padding=KERNEL // 2, groups=WIDTH)
        self.query, self.key, self.value, self.out = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        self.expand, self.shrink = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        for parameter in self.local.parameters():
            nn.init.zeros_(parameter)

    def forward(self, x: Tensor) -> Tensor:
        # As a 2-D convolution over channels-last data, this needs no copy and has a fast kernel.
        image, kernel = self.local_norm(x)[:, None].permute(0, 3, 1, 2), self.local.weight[:, :, None]
        local = functional.conv2d(image, kernel, self.local.bias, padding=(0, KERNEL // 2), groups=WIDTH)
        x = x + local.permute(0, 2, 3, 1)[:, 0]
        normed = self.attention_norm(x).to(local.dtype)
        query, key, value = (
            part(normed).unflatten(2, (HEADS, -1)).transpose(1, 2) for part in (self.query, self.key, self.value)
        )
        # Spelled out, as torch's fused attention is three times slower in bfloat16 on a processor.
        scores = (query * (WIDTH // HEADS) ** -0.5) @ key.transpose(2, 3)
        attended = (scores.softmax(dim=-1) @ value).transpose(1, 2).flatten(2)
        x = x + self._dropout(self.out(attended))
        return x + self._dropout(self.shrink(functional.gelu(self.expand(self.feed_norm(x)))))

    def _dropout(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        # Drawing a number for every element would take a tenth of each step; rows of a small table do as well.
        table = (torch.rand(64, WIDTH, device=x.device) > _DROPOUT).to(x.dtype) / (1 - _DROPOUT)
        return x * table[torch.randint(len(table), x.shape[:2], device=x.device)]


class UpperLayers(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.pool = nn.Parameter(torch.full((2, WIDTH), 0.5))
        self.layers = nn.Sequential(*(_Layer() for _ in range(TRAINED_LAYERS)))
        self.norm = nn.LayerNorm(WIDTH)
        self.head = nn.Linear(WIDTH, phonemes.COUNT)

    def forward(self, features: Tensor) -> Tensor:
        x = features[..., :WIDTH] * self.pool[0] + features[..., WIDTH:] * self.pool[1]
        return functional.log_softmax(self.head(self.norm(self.layers(x))).float(), dim=-1)
