"""The front end of our own network: log spectra at three bands a semitone, from A0.

Five views of each frame are its channels: a long window for pitch, a middle one, the part of the
middle one that the two frames before did not predict (a new strike shows there even under a
ringing note), and a short window just before and just after the frame's centre, for timing.
"""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pianoscribe.notes import LOWEST_PITCH

SEMITONES, BANDS_PER_SEMITONE, VIEWS = 98, 3, 5
CHANNELS = BANDS_PER_SEMITONE * VIEWS
LONG, MIDDLE, SHORT = 4096, 2048, 640
POWER_FLOOR = 1e-10
LOG_SCALE, LOG_SHIFT = 0.25, 3.75
"""They bring the log powers of playing at the standard level to about zero, give or take one."""
BAND_GROUPS = (slice(0, 198), slice(198, 262), slice(262, None))
"""The bands below 1.2 kHz, up to 4.2 kHz and above. Each group meets few of the bins, so three
small matrix products are cheaper than one of mostly zeros."""
FRAMES_AT_ONCE = 64
"""Few enough for the spectra to stay in the processor's cache."""


class Spectra:
    sample_rate = 16_000
    hop = 512
    reach = LONG // 2
    """Samples needed before the first frame's centre and after the last's."""
    follows_tuning = True

    def __call__(self, samples: np.ndarray, cents: int = 0) -> np.ndarray:
        """(frames, 98, 15) from float32 samples, for a piano tuned `cents` above A440."""
        frames = (len(samples) - 2 * self.reach) // self.hop + 1
        power = np.empty((frames, SEMITONES * BANDS_PER_SEMITONE, VIEWS), np.float32)
        for first in range(0, frames, FRAMES_AT_ONCE):
            out = power[first : first + FRAMES_AT_ONCE]
            centre = self.reach + first * self.hop
            middle = self.spectrum(samples, MIDDLE, centre - 2 * self.hop, len(out) + 2)
            phase = middle * (1 / (np.abs(middle) + 1e-12))
            # A steady partial keeps its size, and turns as far as it did in the step before.
            predicted = middle[1:-1] * phase[1:-1] * phase[:-2].conj()
            views = (
                self.spectrum(samples, LONG, centre, len(out)),
                middle[2:],
                middle[2:] - predicted,
                self.spectrum(samples, SHORT, centre - self.hop // 4, len(out)),
                self.spectrum(samples, SHORT, centre + self.hop // 4, len(out)),
            )
            for index, view in enumerate(views):
                squared = np.square(np.abs(view))
                for bins, bands, weights in filters(2 * squared.shape[1] - 2, cents):
                    out[:, bands, index] = squared[:, bins] @ weights
        levels = np.log(power + POWER_FLOOR) * LOG_SCALE + LOG_SHIFT
        return levels.reshape(frames, SEMITONES, CHANNELS)

    def spectrum(self, samples: np.ndarray, size: int, centre: int, frames: int) -> np.ndarray:
        windows = sliding_window_view(samples[centre - size // 2 :], size)[:: self.hop][:frames]
        return np.fft.rfft(windows * hann(size), norm="forward")


@lru_cache
def hann(size: int) -> np.ndarray:
    return (2 * np.hanning(size + 1)[:-1]).astype(np.float32)


@lru_cache(maxsize=64)
def filters(size: int, cents: int) -> list[tuple[slice, slice, np.ndarray]]:
    """Triangles no narrower than a bin, as dense blocks: (bins, bands, weights)."""
    bands = np.arange(SEMITONES * BANDS_PER_SEMITONE)
    pitch = LOWEST_PITCH + (bands - 1) / BANDS_PER_SEMITONE + cents / 100
    centres = 440 * 2 ** ((pitch - 69) / 12) * size / Spectra.sample_rate
    widths = np.maximum(centres * (2 ** (1 / (12 * BANDS_PER_SEMITONE)) - 1), 1)
    weights = (1 - np.abs(np.arange(size // 2 + 1)[:, None] - centres) / widths).clip(0)
    blocks = []
    for group in BAND_GROUPS:
        used = np.flatnonzero(weights[:, group].any(axis=1))
        bins = slice(used[0], used[-1] + 1)
        blocks.append((bins, group, weights[bins, group].astype(np.float32)))
    return blocks
