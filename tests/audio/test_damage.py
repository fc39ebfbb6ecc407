from random import Random

import numpy as np
import pytest

from dimts.core.audio.decode import read_samples
from dimts.core.domain.errors import UnreadableError
from support.media import mutated, small_files

FILES = small_files()


@pytest.mark.parametrize("kind", FILES)
def test_a_mutated_file_gives_sound_or_a_reason(kind, tmp_path):
    rng, read = Random(kind), 0
    for number in range(40):
        data = mutated(FILES[kind], rng)
        (tmp_path / "a").write_bytes(data)
        try:
            samples = read_samples(tmp_path / "a" if number % 2 else data)
        except UnreadableError:
            continue
        assert np.isfinite(samples).all()
        read += 1
    assert read >= 5 or kind in ("ogg", "spx")  # their one page of sound has a checksum
