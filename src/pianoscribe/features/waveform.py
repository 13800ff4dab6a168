"""The front end of a network that learns its own windows: the samples themselves."""

import numpy as np


class Waveform:
    sample_rate = 44_100
    hop = 1024
    reach = 2048
    follows_tuning = False

    def __call__(self, samples: np.ndarray, cents: int = 0) -> np.ndarray:
        return samples
