"""The one form that sound takes inside dimts: mono float32 at 16 kHz."""

import numpy as np
from numpy.typing import NDArray

RATE = 16_000
SAMPLES_PER_MS = RATE // 1000
Samples = NDArray[np.float32]
