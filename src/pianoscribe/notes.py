"""Notes and pedals: the vocabulary that every other module shares.

Times are seconds from the start of the recording, and pitches are MIDI numbers. A note's offset
is the end of its sound, pedal included, unless a function says otherwise. Notes are sorted by
onset, then pitch. Networks see 90 tracks: the 88 keys from A0, then the sustain and soft pedals.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

LOWEST_PITCH = 21
KEYS = 88
SUSTAIN, SOFT = KEYS, KEYS + 1
TRACKS = KEYS + 2
DEFAULT_VELOCITY = 64
VELOCITY_CENTRE, VELOCITY_SCALE = 64.0, 32.0
"""Networks give velocity as (velocity - centre) / scale."""
MAX_SECONDS = 24 * 3600

NOTE = np.dtype(
    [("onset", "f8"), ("offset", "f8"), ("pitch", "i8"), ("velocity", "i8"), ("confidence", "f8")]
)
Notes = np.recarray


def make_notes(
    onset: ArrayLike = (),
    offset: ArrayLike = (),
    pitch: ArrayLike = (),
    velocity: ArrayLike = DEFAULT_VELOCITY,
    confidence: ArrayLike = 1.0,
) -> Notes:
    """Build sorted notes from columns; a scalar stands for a whole column."""
    columns = np.broadcast_arrays(np.atleast_1d(onset), offset, pitch, velocity, confidence)
    notes = np.rec.fromarrays(list(columns), dtype=NOTE)
    return select(notes, np.lexsort((notes.pitch, notes.onset)))


def select(notes: np.ndarray, which: np.ndarray) -> Notes:
    """Copy the notes picked by a mask or by indices."""
    return notes[which].view(np.recarray)


def on_keyboard(notes: Notes) -> Notes:
    return select(notes, (notes.pitch >= LOWEST_PITCH) & (notes.pitch < LOWEST_PITCH + KEYS))


def restrikes(notes: Notes) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the notes whose key is struck again, and of the notes that strike it next."""
    order = np.lexsort((notes.offset, notes.onset, notes.pitch))
    same_key = np.diff(notes.pitch[order]) == 0
    return order[:-1][same_key], order[1:][same_key]


def next_strike(notes: Notes) -> np.ndarray:
    """For each note, when its key is struck again, or infinity."""
    old, new = restrikes(notes)
    later = np.full(len(notes), np.inf)
    later[old] = notes.onset[new]
    return later


def clip_at_restrike(notes: Notes) -> Notes:
    """End each note no later than the next on its key, and drop those left with no length."""
    notes = notes.copy()
    notes.offset = np.minimum(notes.offset, next_strike(notes))
    return select(notes, notes.offset > notes.onset)


def holding(pedal: np.ndarray, times: np.ndarray) -> np.ndarray:
    """For each time, the index of the press that is down then, or -1."""
    index = np.searchsorted(pedal[:, 0], times, side="right") - 1
    return np.where(times < np.append(pedal[:, 1], -np.inf)[index], index, -1)


def extend_by_pedal(notes: Notes, sustain: np.ndarray | None) -> Notes:
    """Turn key releases into sounding ends: a key let go under the pedal rings until it lifts."""
    if sustain is not None:
        notes = notes.copy()
        press = holding(sustain, notes.offset)
        notes.offset[press >= 0] = sustain[press[press >= 0], 1]
    return clip_at_restrike(notes)


def union(intervals: np.ndarray) -> np.ndarray:
    """Merge overlapping (start, end) rows."""
    if not len(intervals):
        return np.empty((0, 2))
    starts, ends = intervals[np.argsort(intervals[:, 0], kind="stable")].T
    ends = np.maximum.accumulate(ends)
    gap = starts[1:] >= ends[:-1]
    return np.column_stack([starts[np.r_[True, gap]], ends[np.r_[gap, True]]])


def overlapping(intervals: np.ndarray, start: float, end: float) -> np.ndarray:
    return intervals[(intervals[:, 1] > start) & (intervals[:, 0] < end)]


def piano_roll(notes: Notes, frames: int, frame_rate: float) -> np.ndarray:
    """(frames, 88) booleans: whether each key sounds at the centre of each frame."""
    notes = on_keyboard(notes)
    changes = np.zeros((frames + 1, KEYS), np.int16)
    for times, step in ((notes.onset, 1), (notes.offset, -1)):
        first = np.ceil(times * frame_rate - 1e-9).astype(int).clip(0, frames)
        np.add.at(changes, (first, notes.pitch - LOWEST_PITCH), step)
    return changes.cumsum(axis=0, dtype=np.int16)[:-1] > 0


@dataclass(frozen=True, eq=False)
class Performance:
    """Notes, and each pedal's presses as (down, up) rows. `None` means that nothing is known."""

    notes: Notes
    sustain: np.ndarray | None = None
    soft: np.ndarray | None = None

    @property
    def pedals(self) -> tuple[np.ndarray | None, np.ndarray | None]:
        return self.sustain, self.soft

    def sounding(self) -> Self:
        """This performance, with key releases extended by the sustain pedal."""
        return replace(self, notes=extend_by_pedal(self.notes, self.sustain))

    def shifted(self, seconds: float, stretch: float = 1.0) -> Self:
        """This performance, with each time `t` moved to `stretch * t + seconds`."""
        notes = self.notes.copy()
        notes.onset = stretch * notes.onset + seconds
        notes.offset = stretch * notes.offset + seconds
        sustain, soft = (None if p is None else stretch * p + seconds for p in self.pedals)
        return replace(self, notes=notes, sustain=sustain, soft=soft)

    def between(self, start: float, end: float, grace: float = 0.0) -> Self:
        """What is struck from `grace` before `start` until `end`, cut off at both."""
        onset, offset = self.notes.onset, self.notes.offset
        notes = select(self.notes, (onset >= start - grace) & (offset > start) & (onset < end))
        notes.onset, notes.offset = notes.onset.clip(start), notes.offset.clip(None, end)
        sustain, soft = (
            None if p is None else overlapping(p, start, end).clip(start, end) for p in self.pedals
        )
        return replace(self, notes=notes, sustain=sustain, soft=soft)

    def excerpt(self, start: float, end: float, speed: float = 1.0) -> Self:
        """What overlaps `start` to `end`, uncut, timed from `start` and played at `speed`."""
        notes = select(self.notes, (self.notes["offset"] > start) & (self.notes["onset"] < end))
        for field in ("onset", "offset"):
            notes[field] = (notes[field] - start) / speed
        sustain, soft = (
            None if p is None else (overlapping(p, start, end) - start) / speed for p in self.pedals
        )
        return replace(self, notes=notes, sustain=sustain, soft=soft)
