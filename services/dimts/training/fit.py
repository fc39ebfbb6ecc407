"""The training loop: CTC on both views of each example, and agreement between them."""

import logging
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein
from torch import Tensor
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from dimts.core.amharic.phonemes import BLANK
from dimts.core.speech.align import align
from dimts.training.batches import Batch, batches
from dimts.training.examples import Example
from dimts.training.network import UpperLayers

log = logging.getLogger(__name__)

_WARM_UP = 0.03  # share of the run
_AVERAGE_EVERY = 20  # steps
_ALIGNABLE_LOSS = 0.9  # nats a phoneme; above this the model's word boundaries are not to be trusted
_CHECKS = 8


@dataclass(frozen=True, slots=True)
class FitOptions:
    epochs: int
    learning_rate: float = 4e-4
    splice_share: float = 0.75
    agreement_weight: float = 0.3
    seed: int = 0


def fit(
    model: UpperLayers,
    examples: Sequence[Example],
    held_out: Mapping[str, Sequence[Example]],
    options: FitOptions,
    on_progress: Callable[[float], None],
) -> torch.nn.Module:
    """Train, and return a running average of the weights, which hears better than the last step's."""
    rng = np.random.default_rng(options.seed)
    torch.manual_seed(options.seed)
    model.to("cuda" if torch.cuda.is_available() else "cpu")
    optimiser = _optimiser(model)
    total = options.epochs * sum(example.frames for example in examples)
    horizon = max(1.0, 0.1 * total / 480 / _AVERAGE_EVERY)
    average = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(1 - 1 / horizon))
    done, checks, losses = 0, 0, []
    for step, batch in enumerate(_epochs(examples, options, rng)):
        done += batch.frames
        share = min(1.0, done / total)
        for group in optimiser.param_groups:
            group["lr"] = options.learning_rate * group["boost"] * _schedule(share)
        losses.append(_step(model, optimiser, batch, options))
        if step % _AVERAGE_EVERY == 0:
            average.update_parameters(model)
        if int(share * _CHECKS) > checks:
            checks += 1
            rates = "".join(f", {name} {phoneme_error_rate(model, clips):.3f}" for name, clips in held_out.items())
            log.info("%.0f%%: loss %.3f%s", 100 * share, np.mean(losses), rates)
            losses.clear()
        on_progress(share)
    average.update_parameters(model)
    return average.module


def phoneme_error_rate(model: torch.nn.Module, examples: Sequence[Example]) -> float:
    """Of the greedy path, with no language model."""
    model.eval()
    errors = said = 0
    for example in examples:
        with torch.no_grad():
            path = _forward(model, torch.tensor(example.views()[:1]))[0].argmax(dim=1).unique_consecutive()
        wanted = b"".join(example.words)
        errors += Levenshtein.distance(bytes(path[path != BLANK].tolist()), wanted)
        said += len(wanted)
    return errors / said


def _epochs(examples: Sequence[Example], options: FitOptions, rng: np.random.Generator) -> Iterator[Batch]:
    """Each batch is read from disk while the one before is trained on."""
    coming = (batch for _ in range(options.epochs) for batch in batches(examples, options.splice_share, rng))
    with ThreadPoolExecutor(1) as reader:
        ahead = reader.submit(next, coming, None)
        while batch := ahead.result():
            ahead = reader.submit(next, coming, None)
            yield batch


def _schedule(share: float) -> float:
    return min(share / _WARM_UP, 0.03 + 0.97 * math.cos(share * math.pi / 2) ** 1.5 if share < 1 else 0.03)


def _optimiser(model: UpperLayers) -> torch.optim.AdamW:
    new = {name for name, _ in model.named_parameters() if name.startswith(("head", "pool")) or ".local." in name}
    groups = [
        {"params": [p for name, p in model.named_parameters() if (name in new) == is_new], "boost": boost}
        for is_new, boost in ((False, 1), (True, 5))
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.03, fused=True)


def _forward(model: torch.nn.Module, features: Tensor) -> Tensor:
    device = next(model.parameters()).device
    with torch.autocast(device.type, torch.bfloat16):
        log_probs: Tensor = model(features.to(device).float())
    return log_probs


def _step(model: UpperLayers, optimiser: torch.optim.AdamW, batch: Batch, options: FitOptions) -> float:
    model.train()
    log_probs = _forward(model, torch.from_numpy(batch.features).flatten(0, 1))
    labels, length = batch.labels * 2, log_probs.shape[1]
    losses = functional.ctc_loss(
        log_probs.transpose(0, 1),
        torch.tensor(list(b"".join(labels)), dtype=torch.long),
        torch.full((len(labels),), length),
        torch.tensor([len(label) for label in labels]),
        reduction="none",
        zero_infinity=True,
    )
    others = log_probs.detach().roll(len(batch.labels), dims=0)
    disagreement = functional.kl_div(log_probs, others, reduction="sum", log_target=True)
    optimiser.zero_grad()
    torch.autograd.backward((losses.sum() + options.agreement_weight * disagreement) / 1000)
    torch.nn.utils.clip_grad_norm_(model.parameters(), 2.0, foreach=True)
    optimiser.step()
    for example, row, loss in zip(batch.whole, log_probs.detach().cpu(), losses.tolist(), strict=False):
        if loss <= _ALIGNABLE_LOSS * sum(map(len, example.words)) or not example.words:
            example.cuts = _word_cuts(example, row)
    return float(losses.detach().sum()) / max(1, sum(map(len, labels)))


def _word_cuts(example: Example, log_probs: Tensor) -> list[int] | None:
    frames = align(log_probs.numpy(), b"".join(example.words))
    if frames is None:
        return None
    scale = example.frames / len(log_probs)
    starts = list(accumulate(map(len, example.words)))[:-1]
    # A phoneme can hold on for a frame after its first, so a cut leans towards the next word.
    inner = [round(scale * max(frames[n] - 3, (frames[n - 1] + frames[n] + 2) // 2)) for n in starts]
    return [0, *inner, example.frames]
