"""Wang's features: the linear magnitude of librosa's constant-Q transform."""

import warnings
from typing import Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt, model_validator

from pianoscribe.settings import Section


class CQT(Section):
    sample_rate: PositiveInt = 16_000
    hop: PositiveInt = 512
    lowest_hz: PositiveFloat = 32.70
    bins: PositiveInt = 252
    bins_per_octave: PositiveInt = 36

    @model_validator(mode="after")
    def below_nyquist(self) -> Self:
        if self.lowest_hz * 2 ** (self.bins / self.bins_per_octave) > self.sample_rate / 2:
            raise ValueError("the highest of the `bins` lies above half the `sample_rate`")
        return self

    @property
    def frame_rate(self) -> float:
        return self.sample_rate / self.hop

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """(frames, bins) float32. Frame t is centred on sample t * hop."""
        import librosa  # Slow to import, and training needs only the settings.

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "n_fft=.* is too large")
            spectrum = librosa.cqt(
                np.pad(samples, (0, max(0, self.sample_rate - len(samples)))),
                sr=self.sample_rate,
                hop_length=self.hop,
                fmin=self.lowest_hz,
                n_bins=self.bins,
                bins_per_octave=self.bins_per_octave,
            )
        return np.ascontiguousarray(np.abs(spectrum).T[: len(samples) // self.hop + 1], np.float32)
