"""Each note's staff."""

import numpy as np

from pianoscribe.notation.reading import Reading
from pianoscribe.notation.score import LOWER, UPPER

ALONE_SECONDS = 2.0
LOWEST_TUNE = 57
"""The lowest pitch of a tune that is written on the upper staff alone."""


def find_staves(reading: Reading) -> np.ndarray:
    """As the network says; but it has seldom seen a tune with no accompaniment."""
    chords = reading.chords
    times, pitch = chords.times[chords.of_note], chords.notes["pitch"]
    is_accompaniment = (pitch < LOWEST_TUNE) | (chords.last > chords.first)[chords.of_note]
    before, after = (
        np.searchsorted(times[is_accompaniment], times + s) for s in (-ALONE_SECONDS, ALONE_SECONDS)
    )
    return np.where((before == after) | (reading.odds("staff") < 0), UPPER, LOWER)
