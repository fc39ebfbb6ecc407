"""A factorised time-delay network, in nnet3's configuration language. All of it runs at one frame in three."""

from collections.abc import Iterator

from dimts.training.kaldi import ivectors
from dimts.training.kaldi.features import COEFFICIENTS

STRIDE = 3
_LAYERS = 7
CONTEXT = STRIDE * (_LAYERS + 1)  # frames heard on each side
CROSS_ENTROPY_WEIGHT = 0.1
_TRAINED = "max-change=0.75 l2-regularize=0.02"


def network(width: int, outputs: int) -> Iterator[str]:
    narrow = width // 4
    yield f"input-node name=input dim={COEFFICIENTS}"
    yield f"input-node name=ivector dim={ivectors.DIMENSION}"
    yield from _node("scaled", "input", f"BatchNormComponent dim={COEFFICIENTS}")

    heard = [f"Offset(scaled, {offset})" for offset in range(-STRIDE, STRIDE + 1)]
    size = len(heard) * COEFFICIENTS + ivectors.DIMENSION
    spliced = f"Append({', '.join(heard)}, Scale(0.5, ReplaceIndex(ivector, t, 0)))"
    yield from _node(
        "layer0.wide", spliced, f"NaturalGradientAffineComponent input-dim={size} output-dim={width} {_TRAINED}"
    )
    yield from _activation(0, width)
    below = "layer0.normal"
    for layer in range(1, _LAYERS + 1):
        down = (
            f"input-dim={width} output-dim={narrow} time-offsets=-{STRIDE},0 use-bias=false orthonormal-constraint=-1"
        )
        up = f"input-dim={narrow} output-dim={width} time-offsets=0,{STRIDE}"
        yield from _node(f"layer{layer}.narrow", below, f"TdnnComponent {down} {_TRAINED}")
        yield from _node(f"layer{layer}.wide", f"layer{layer}.narrow", f"TdnnComponent {up} {_TRAINED}")
        yield from _activation(layer, width)
        bypassed = f"Sum(Scale(0.66, {below}), layer{layer}.normal)"
        yield from _node(f"layer{layer}.sum", bypassed, f"NoOpComponent dim={width}")
        below = f"layer{layer}.sum"

    last = f"input-dim={width} output-dim={width // 2} orthonormal-constraint=-1"
    yield from _node("last", below, f"LinearComponent {last} {_TRAINED}")
    head = (
        f"NaturalGradientAffineComponent input-dim={width // 2} output-dim={outputs} "
        "param-stddev=0 bias-stddev=0 max-change=1.5 l2-regularize=0.01"
    )
    yield from _node("chain", "last", head)
    yield "output-node name=output input=chain"
    yield from _node("frames", "last", f"{head} learning-rate-factor={0.5 / CROSS_ENTROPY_WEIGHT}")
    yield from _node("softmax", "frames", f"LogSoftmaxComponent dim={outputs}")
    yield "output-node name=output-xent input=softmax"


def _activation(layer: int, width: int) -> Iterator[str]:
    relu = f"RectifiedLinearComponent dim={width} self-repair-scale=1e-5"
    yield from _node(f"layer{layer}.relu", f"layer{layer}.wide", relu)
    yield from _node(f"layer{layer}.normal", f"layer{layer}.relu", f"BatchNormComponent dim={width}")


def _node(name: str, below: str, component: str) -> Iterator[str]:
    yield f"component name={name} type={component}"
    yield f"component-node name={name} component={name} input={below}"
