"""A performance from its files, such as a recording's ground truth."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pianoscribe.formats.midi_reader import read_midi
from pianoscribe.formats.notelist import SUFFIXES, read_notelist
from pianoscribe.notes import Notes, Performance


def read_labels(midi: str | Path, notelist: str | Path | None = None) -> Performance:
    """Sounding notes and pedals. A note list fixes the times; the MIDI file adds the rest."""
    played = read_midi(Path(midi))
    if notelist is None:
        return played.sounding()
    return replace(played, notes=with_velocities(read_notelist(Path(notelist)), played.notes))


def read_performance(path: Path) -> Performance:
    """A note list, by its suffix, or else MIDI with its key releases."""
    return Performance(read_notelist(path)) if path.suffix.lower() in SUFFIXES else read_midi(path)


def with_velocities(notes: Notes, played: Notes) -> Notes:
    """Give each note the velocity of the nearest strike of its key."""
    notes = notes.copy()
    for pitch in np.intersect1d(notes.pitch, played.pitch):
        strikes, mine = played[played.pitch == pitch], notes.pitch == pitch
        borders = (strikes["onset"][1:] + strikes["onset"][:-1]) / 2
        notes.velocity[mine] = strikes["velocity"][np.searchsorted(borders, notes.onset[mine])]
    return notes
