"""What training and transcription ask of a front end."""

from typing import Protocol

import numpy as np


class FrontEnd(Protocol):
    sample_rate: int
    hop: int
    reach: int
    """Samples needed before the first frame's centre and after the last's."""
    follows_tuning: bool

    def __call__(self, samples: np.ndarray, cents: int = 0) -> np.ndarray:
        """The network's input, for a piano tuned `cents` above A440."""
