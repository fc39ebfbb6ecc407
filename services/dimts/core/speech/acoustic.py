"""The acoustic model: sound in, the probability of each phoneme in each frame out."""

import zlib
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dimts.core.amharic import phonemes
from dimts.core.audio.features import HOP, log_mel
from dimts.core.audio.samples import Samples
from dimts.core.domain.errors import InvalidError
from dimts.core.speech import bundled
from dimts.core.speech.sessions import open_session

FRAME_MS = 40
FROZEN, TRAINED = "frozen.onnx", "trained.onnx"
METADATA = {"dimts_format": "1", "phonemes": phonemes.SYMBOLS, "frame_ms": str(FRAME_MS)}

LogProbs = NDArray[np.float32]  # frames, phonemes.COUNT


class OnnxModel:
    """The bundled model, or any folder that `dimts train` wrote."""

    def __init__(self, folder: Path) -> None:
        if missing := [name for name in (FROZEN, TRAINED) if not (folder / name).is_file()]:
            raise InvalidError(f"the model folder {folder} lacks {' and '.join(missing)}")
        try:
            self._halves = [open_session(folder / name) for name in (FROZEN, TRAINED)]
        except Exception as error:  # ONNX Runtime's errors share no base of their own
            raise InvalidError(f"the model in {folder} is damaged: {error}") from error
        if not all(METADATA.items() <= half.get_modelmeta().custom_metadata_map.items() for half in self._halves):
            raise InvalidError(f"the model in {folder} has a format that this version of dimts cannot run")
        self._folder = folder

    @cached_property
    def name(self) -> str:
        """From the trained weights, so that it changes with them and gives away no path."""
        return f"dimts-{zlib.crc32((self._folder / TRAINED).read_bytes()):08x}"

    def hear(self, samples: Samples) -> LogProbs:
        """For one clip of up to about 15 s. Safe from several threads at once."""
        whole_frames = len(samples) // (4 * HOP) * 4 * HOP
        if not whole_frames:
            return np.zeros((0, phonemes.COUNT), np.float32)
        rows = log_mel(samples[:whole_frames])[None]
        for half in self._halves:
            (rows,) = half.run(None, {"input": rows})
        return np.asarray(rows[0], np.float32)


@cache
def bundled_model() -> OnnxModel:
    return OnnxModel(bundled.FOLDER)
