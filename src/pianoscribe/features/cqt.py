"""Wang's features: the linear magnitude of librosa's constant-Q transform."""

import warnings
from typing import Self

import numpy as np
from pydantic import PositiveInt, model_validator

from pianoscribe.features.framed import Features

CYCLES_PER_BIN = 1.5
"""A filter lasts at most so many of its own periods for each bin in an octave."""


class CQT(Features):
    kind: str = "cqt"
    bins_per_octave: PositiveInt = 36

    @model_validator(mode="after")
    def below_nyquist(self) -> Self:
        if self.lowest_hz * 2 ** (self.bins / self.bins_per_octave) > self.sample_rate / 2:
            raise ValueError("the highest of the `bins` lies above half the `sample_rate`")
        return self

    @property
    def longest_window(self) -> float:
        return self.sample_rate / self.lowest_hz * CYCLES_PER_BIN * self.bins_per_octave

    def magnitudes(self, samples: np.ndarray) -> np.ndarray:
        import librosa  # Slow to import, and training needs only the settings.

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "n_fft=.* is too large")
            spectrum = librosa.cqt(
                samples,
                sr=self.sample_rate,
                hop_length=self.hop,
                fmin=self.lowest_hz,
                n_bins=self.bins,
                bins_per_octave=self.bins_per_octave,
            )
        return np.abs(spectrum)
