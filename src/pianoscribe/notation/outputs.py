"""What the network says of each chord and of each note: the name and size of each choice."""

import numpy as np

from pianoscribe.notation.metre import METRES, TICKS

PERIODS = np.geomspace(0.15, 4.8, 41)
"""The lengths of a beat, in seconds."""
LENGTHS = np.array([1, 2, 3, 4, 6, 8, 9, 12, 16, 18, 20, 24, 30, 32, 36, 40, 48, 60, 72, 96, 144])
"""Written lengths, in ticks."""
FLATTEST = -12
"""A spelling is a number of fifths above the major key's tonic, from this one."""
WRITTEN, GRACE, UNWRITTEN = KINDS = range(3)
"""A played note may be missing from the score, as most of a trill's are."""

OF_CHORDS = {
    "beat": 2,
    "downbeat": 2,
    "joined": 2,  # Whether it is written together with the chord before, as when one is rolled.
    "phase": TICKS,
    "period": len(PERIODS),
    "metre": len(METRES),
    "key": 12,  # Sharps, modulo 12.
}
OF_NOTES = {
    "staff": 2,
    "voice": 2,
    "legato": 2,  # Whether it lasts until its voice's next note.
    "kind": len(KINDS),
    "length": len(LENGTHS),
    "spelling": 30,
}
