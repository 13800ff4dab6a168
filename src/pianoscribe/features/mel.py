"""The linear magnitude in mel bands, from `lowest_hz` to half the sample rate."""

import numpy as np
from pydantic import PositiveInt

from pianoscribe.features.framed import Features


class Mel(Features):
    kind: str = "mel"
    window: PositiveInt = 2048

    @property
    def longest_window(self) -> float:
        return self.window

    def magnitudes(self, samples: np.ndarray) -> np.ndarray:
        import librosa  # Slow to import, and training needs only the settings.

        return librosa.feature.melspectrogram(
            y=samples,
            sr=self.sample_rate,
            n_fft=self.window,
            hop_length=self.hop,
            power=1,
            n_mels=self.bins,
            fmin=self.lowest_hz,
            htk=True,
        )
