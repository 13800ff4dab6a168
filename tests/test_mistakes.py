import numpy as np

from benchmarks.mistakes import describe
from pianoscribe.notes import Performance, make_notes


def played(rows, sustain):
    return Performance(make_notes(*np.transpose(rows)), np.reshape(sustain, (-1, 2)))


def test_each_mistake_is_counted_under_its_kind():
    found = [(0, 1, 48, 80), (2, 2.1, 64, 80)]
    soft_octave, late, repeat = (0, 1, 60, 30), (1, 2, 50, 80), (2.12, 4, 64, 80)
    true = played([*found, soft_octave, late, repeat], [(0, 0.25), (1, 3)])
    too_late, restruck, twelfth = (1.07, 2, 50, 80), (0.5, 1, 48, 80), (2, 3, 83, 80)
    given = played([*found, too_late, restruck, twelfth], [(1, 2.5)])
    assert describe([(true, given)]) == {
        "True notes missed": "60.0",
        "Of the missed: velocity under 40": "33 (20)",
        "Of the missed: transcribed 50 to 100 ms away": "33 (20)",
        "Of the missed: on a partial": "33 (20)",
        "Of the missed: key struck twice within 150 ms": "33 (40)",
        "Transcribed notes that are false": "60.0",
        "Of the false: a true note 50 to 100 ms away": "33",
        "Of the false: its key is already sounding": "67",
        "Of the false: on a partial": "33",
        "Sustain found, in presses under 0.5 s": "0.0",
        "Sustain found, in longer presses": "75.0",
        "Sustain activation F1, pooled": "80.0",
    }
