"""Making notes and sustain pedal agree, for playback or for notation."""

from dataclasses import replace

import numpy as np

from pianoscribe.notes import Performance, holding, next_strike

LIFT_SECONDS = 0.01
SHORTEST_PRESS_SECONDS = 0.1
CHORD_SECONDS = 0.05
HAND_SEMITONES = 12


def for_playback(played: Performance) -> Performance:
    """Keep the sounding lengths, and lift the pedal for an instant wherever it would prolong one.

    The lift silences nothing else, since every other note is still held by its key. Scraps of a
    press that remain are dropped, so an end just inside a press moves the press's edge instead.
    """
    notes, sustain = played.notes, played.sustain
    if sustain is None:
        return played
    ends = np.sort(notes.offset[notes.offset < next_strike(notes)])
    presses = []
    for down, up in sustain:
        first, last = np.searchsorted(ends, (down - LIFT_SECONDS, up))
        lifts = ends[first:last]
        parts = np.column_stack([np.append(down, lifts + LIFT_SECONDS), np.append(lifts, up)])
        presses.append(parts[parts[:, 1] - parts[:, 0] >= SHORTEST_PRESS_SECONDS])
    return replace(played, sustain=np.concatenate([np.empty((0, 2)), *presses]))


def for_notation(played: Performance) -> Performance:
    """Under the pedal, end each note when its hand moves on: at the next strike within an octave.

    The sound cannot tell when a key was let go, so this is a reading, not a measurement.
    """
    if played.sustain is None:
        return played
    notes = played.notes.copy()
    moved_on = np.full(len(notes), np.inf)
    for pitch in np.unique(notes.pitch):
        mine = notes.pitch == pitch
        near = np.append(notes.onset[np.abs(notes.pitch - pitch) <= HAND_SEMITONES], np.inf)
        moved_on[mine] = near[np.searchsorted(near, notes.onset[mine] + CHORD_SECONDS)]
    # A key let go before the press would have been damped, so it was held at least until then.
    press = holding(played.sustain, np.maximum(notes.offset - SHORTEST_PRESS_SECONDS, notes.onset))
    caught = np.append(played.sustain[:, 0] + LIFT_SECONDS, np.inf)[press]
    notes.offset = np.minimum(notes.offset, np.maximum(moved_on, caught))
    return replace(played, notes=notes)


LENGTHS = {"sounding": for_playback, "notation": for_notation}
