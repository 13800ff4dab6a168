"""Finding how far a piano is from A440, so that the front end can follow it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pianoscribe.features.spectra import hann

SIZE = 4096
LOW_HZ, HIGH_HZ = 100, 1200
"""The middle of the keyboard, where tuners do not stretch."""
TOLERATED_CENTS = 10
LEAST_AGREEMENT = 0.3


class Tuner:
    """A running, circular mean of how far the spectral peaks lie from the nearest semitone."""

    def __init__(self, sample_rate: int) -> None:
        self.sample_rate = sample_rate
        self.direction, self.weight = 0j, 1e-9

    def listen(self, samples: np.ndarray) -> int:
        """Hear more audio; return the cents so far, or 0 where they are few or uncertain."""
        if len(samples) >= SIZE:
            low, high = (hz * SIZE // self.sample_rate for hz in (LOW_HZ, HIGH_HZ))
            windows = sliding_window_view(samples, SIZE)[::SIZE] * hann(SIZE)
            level = np.log(np.abs(np.fft.rfft(windows)[:, low - 1 : high + 1]) + 1e-9)
            left, centre, right = level[:, :-2], level[:, 1:-1], level[:, 2:]
            peak = (centre > left) & (centre > right) & (centre > centre.mean(1, keepdims=True) + 2)
            left, centre, right = left[peak], centre[peak], right[peak]
            bins = low + peak.nonzero()[1] + (left - right) / (2 * (left - 2 * centre + right))
            semitones = 12 * np.log2(bins * self.sample_rate / SIZE / 440)
            self.direction += (np.exp(centre / 2 + 2j * np.pi * semitones)).sum()
            self.weight += np.exp(centre / 2).sum()
        cents = float(np.angle(self.direction)) * 50 / np.pi
        clear = abs(self.direction) > LEAST_AGREEMENT * self.weight
        return 5 * round(cents / 5) if clear and abs(cents) > TOLERATED_CENTS else 0
