"""What a query should sound like: for each of its phonemes, what it costs to hear any other in its place.

Costs are in nats, like a lattice's. They rest on phonetics: sounds that differ in one feature are mistaken most.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, permutations

import numpy as np
from numpy.typing import NDArray

from dimts.core.amharic.phonemes import BLANK, COUNT, FIRST_VOWEL, SYMBOLS
from dimts.core.domain.transcript import ABSENT, COST_STEPS_PER_NAT, Lattice

NEVER = 1e4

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


def spoken_probe(lattice: Lattice) -> Probe:
    """The phonemes of a clip's likeliest path, each of which may also be any of its rivals."""
    best = lattice.phonemes[:, 0]
    rows = np.flatnonzero((best != BLANK) & (best != np.append(BLANK, best[:-1])))
    rivals = lattice.phonemes[rows]
    costs = np.where(lattice.costs[rows] == ABSENT, NEVER, lattice.costs[rows] / COST_STEPS_PER_NAT)
    hearing = (_mistaking()[rivals] + costs[:, :, None]).min(axis=1).astype(np.float32)
    dropping = (gaps()[rivals] + costs).min(axis=1).astype(np.float32)
    return Probe(best[rows].tobytes(), (len(rows),), hearing, dropping)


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
