"""What a query should sound like: for each of its phonemes, what it costs to hear any other in its place.

Costs are in nats, like a lattice's. They rest on phonetics: sounds that differ in one feature are mistaken most.
"""

import base64
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, permutations

import numpy as np
from numpy.typing import NDArray

from dimts.core.amharic.phonemes import BLANK, COUNT, FIRST_VOWEL, SYMBOLS
from dimts.core.domain.errors import InvalidError
from dimts.core.domain.transcript import ABSENT, CHOICES, COST_STEPS_PER_NAT, Lattice

NEVER = 1e4
MAX_SPOKEN = 256  # phonemes; more than 15 seconds of quick speech

_UNLIKE, _VOWEL_FOR_CONSONANT = 9.0, 12.0
_ALIKE = {
    6.5: "ትድጥ ክግቅ ችጅጭሽዥ ስዝጽሽ ብፕጵፍቭ ምንኝ ልርንድ ትክፕ ጥቅጵጭ ድግብ ብምው ህፍስ ህክ ህእ ይኝጅ ትች äuiaeo",
    4.5: "ጥጽ ጅዥ ብቭ ፕጵ ትጥ ክቅ ችጭ ንም äa äe äo ie uo ይi ይe ውu ውo",
}
_WEAK = "እህይው"  # often not said, or said where they are not written


@dataclass(frozen=True, slots=True, eq=False)
class Probe:
    sound: bytes
    word_ends: tuple[int, ...]  # in `sound`
    hearing: NDArray[np.float32]  # for each phoneme of the sound, and each that may be heard
    dropping: NDArray[np.float32]  # for each phoneme of the sound


def typed_probe(words: Sequence[bytes]) -> Probe:
    sound = np.frombuffer(b"".join(words), np.uint8)
    return Probe(
        sound.tobytes(), tuple(accumulate(len(word) for word in words if word)), _mistaking()[sound], gaps()[sound]
    )


def sounds_of(lattice: Lattice) -> str:
    """The phonemes of a clip's likeliest path, each with its rivals and their costs, as text that fits an address."""
    best = lattice.phonemes[:, 0]
    rows = np.flatnonzero((best != BLANK) & (best != np.append(BLANK, best[:-1])))[:MAX_SPOKEN]
    return base64.urlsafe_b64encode(np.hstack([lattice.phonemes[rows], lattice.costs[rows]]).tobytes()).decode()


def spoken_probe(sounds: str) -> Probe:
    """Each phoneme of `sounds_of` may also be any of its rivals."""
    rivals, steps = _read_sounds(sounds)
    costs = np.where(steps == ABSENT, NEVER, steps / COST_STEPS_PER_NAT)
    hearing = (_mistaking()[rivals] + costs[:, :, None]).min(axis=1).astype(np.float32)
    dropping = (gaps()[rivals] + costs).min(axis=1).astype(np.float32)
    return Probe(rivals[:, 0].tobytes(), (len(rivals),), hearing, dropping)


def _read_sounds(sounds: str) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    with suppress(ValueError):
        rows = np.frombuffer(base64.urlsafe_b64decode(sounds), np.uint8).reshape(-1, 2, CHOICES)
        rivals, steps = rows[:, 0], rows[:, 1]
        if 0 < len(rows) <= MAX_SPOKEN and rivals.max() < COUNT and (rivals[:, 0] != BLANK).all():
            return rivals, steps
    raise InvalidError("the sounds of the spoken query are damaged; say it again")


@cache
def gaps() -> NDArray[np.float32]:
    """What it costs that a phoneme is on one side only."""
    costs = np.full(COUNT, 8.0, np.float32)
    costs[FIRST_VOWEL:] = 5.5
    costs[[SYMBOLS.index(symbol) for symbol in _WEAK + "ä"]] = 4.5
    costs[BLANK] = 0
    return costs


@cache
def _mistaking() -> NDArray[np.float32]:
    vowel = np.arange(COUNT) >= FIRST_VOWEL
    costs = np.where(vowel[:, None] == vowel, _UNLIKE, _VOWEL_FOR_CONSONANT).astype(np.float32)
    for cost, groups in _ALIKE.items():
        for group in groups.split():
            for said, heard in permutations(map(SYMBOLS.index, group), 2):
                costs[said, heard] = cost
    np.fill_diagonal(costs, 0)
    costs[:, BLANK] = costs[BLANK] = NEVER
    return costs
