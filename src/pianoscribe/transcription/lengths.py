"""Making notes and sustain pedal agree, for playback or for notation."""

from dataclasses import replace

import numpy as np

from pianoscribe.notes import Performance, extend_by_pedal, holding, next_strike

SHORTEST_LIFT_SECONDS = 0.06
"""Most real lifts last longer. The decoder may find a change of pedal with no lift at all."""
DAMPING_SECONDS = 0.06
"""A note that ends this soon after a press was damped by the lift before it."""
CLEARANCE_SECONDS = 0.005
"""Keeps an end and a press apart when both are rounded to MIDI's ticks."""
SHORTEST_PRESS_SECONDS = 0.1
CHORD_SECONDS = 0.05
HAND_SEMITONES = 12


def for_playback(played: Performance) -> Performance:
    """Sounding lengths that the pedal does not change, so that every player plays the same.

    The pedal lifts only where the network heard it lift. A note that seems to end under the pedal
    has only faded, and rings on to the lift.
    """
    if played.sustain is None:
        return played
    ends = np.sort(played.notes.offset[played.notes.offset < next_strike(played.notes)])
    presses, lifted = [], -np.inf
    for down, up in played.sustain.tolist():
        down = max(down, lifted + SHORTEST_LIFT_SECONDS)
        if damped := np.searchsorted(ends, down + DAMPING_SECONDS):
            down = max(down, ends[damped - 1] + CLEARANCE_SECONDS)
        if up - down >= SHORTEST_PRESS_SECONDS:
            presses.append((down, lifted := up))
    sustain = np.reshape(presses, (-1, 2))
    catching = sustain - [CLEARANCE_SECONDS / 2, 0]
    return replace(played, notes=extend_by_pedal(played.notes, catching), sustain=sustain)


def for_notation(played: Performance) -> Performance:
    """Under the pedal, end each note when its hand moves on: at the next strike within an octave.

    The sound cannot tell when a key was let go, so this is a reading, not a measurement.
    """
    played = for_playback(played)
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
    caught = np.append(played.sustain[:, 0] + CLEARANCE_SECONDS, np.inf)[press]
    notes.offset = np.minimum(notes.offset, np.maximum(moved_on, caught))
    return replace(played, notes=notes)


LENGTHS = {"sounding": for_playback, "notation": for_notation}
