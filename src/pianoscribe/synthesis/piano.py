"""A piano as the renderer sees it: a bank of struck, undamped notes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

RATE = 24_000
LEAD_SECONDS = 0.003
"""Where in each sample the hammer strikes."""


@dataclass(frozen=True, eq=False)
class Piano:
    sound: np.ndarray
    """All samples end to end, as int16, each normalised to its peak."""
    table: np.ndarray
    """A (pitch, velocity, start, length) row for each sample."""

    @classmethod
    def of(cls, samples: Sequence[tuple[int, int, np.ndarray]]) -> "Piano":
        """Pack (pitch, velocity, waveform) triples, fading out each waveform's end."""
        waves, rows, start = [], [], 0
        for pitch, velocity, wave in samples:
            fade = np.minimum(np.arange(len(wave), 0, -1, dtype=np.float32) / (0.15 * len(wave)), 1)
            waves.append((wave * fade * (32767 / np.abs(wave).max(initial=1e-9))).astype(np.int16))
            rows.append((pitch, velocity, start, len(wave)))
            start += len(wave)
        return cls(np.concatenate(waves), np.array(rows))


def hertz(pitch: float | np.ndarray) -> np.ndarray:
    return 440 * np.exp2((pitch - 69) / 12)


def decibels(level: float | np.ndarray) -> np.ndarray:
    """As a factor on amplitude."""
    return np.power(10.0, level / 20)
