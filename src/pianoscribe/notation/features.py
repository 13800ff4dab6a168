"""What the network sees of a performance. A chord here is any notes that are struck together."""

from typing import NamedTuple

import numpy as np

from pianoscribe.notation.metre import METRES
from pianoscribe.notes import Notes, holding, next_strike, select

CHORD_SECONDS, LONGEST_CHORD_SECONDS = 0.03, 0.08
LAGS = np.array([1, 2, 3, 4, 5, 6, 8, 9, 12, 16, 18, 24])
"""In chords. A figure that returns after one of them hints at the grouping."""
HARMONY_SECONDS, KEY_SECONDS = (0.4, 0.9, 2.0), 12.0
CHORD_FEATURES, NOTE_FEATURES = 147, 68


class Chords(NamedTuple):
    """The notes in the order of chord and pitch, and for each one its chord and its old index."""

    notes: Notes
    of_note: np.ndarray
    order: np.ndarray
    first: np.ndarray
    """Each chord's first, and lowest, note."""
    times: np.ndarray

    @property
    def last(self) -> np.ndarray:
        return np.append(self.first[1:], len(self.notes)) - 1


class Hints(NamedTuple):
    """What is known beforehand: an index of `METRES`, and the usual length of a beat."""

    metre: int | None = None
    period: float | None = None


def chords_of(notes: Notes) -> Chords:
    onset = notes["onset"]
    is_apart = np.diff(onset, prepend=-np.inf) > CHORD_SECONDS
    since_gap = onset - onset[is_apart][is_apart.cumsum() - 1]
    is_new = is_apart | (np.diff(since_gap // LONGEST_CHORD_SECONDS, prepend=0) > 0)
    of_note, first = is_new.cumsum() - 1, np.flatnonzero(is_new)
    times = np.add.reduceat(onset, first) / np.bincount(of_note)
    order = np.lexsort((notes["pitch"], of_note))
    return Chords(select(notes, order), of_note, order, first, times)


def soft_bins(values: np.ndarray, low: float, high: float, count: int) -> np.ndarray:
    """Each value shared between the two nearest of `count` even bins."""
    place = (values.clip(low, high) - low) * ((count - 1) / (high - low))
    return np.maximum(1 - np.abs(place[:, None] - np.arange(count)), 0)


def neighbours(values: np.ndarray, reach: int) -> np.ndarray:
    """(values, 2 * reach + 1)."""
    return values[
        (np.arange(len(values))[:, None] + np.arange(-reach, reach + 1)).clip(0, len(values) - 1)
    ]


def unit_rows(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6)


def chord_features(chords: Chords, sustain: np.ndarray | None, hints: Hints) -> np.ndarray:
    times, count = chords.times, len(chords.times)
    gaps = np.log2(np.diff(times, prepend=times[0] - 4, append=times[-1] + 4).clip(0.01))
    before, after = gaps[:-1], gaps[1:]
    usual = np.median(neighbours(after, 8), axis=1)
    rhythm = [
        soft_bins(before, -5, 2, 18),
        soft_bins(after, -5, 2, 18),
        soft_bins(after - before, -2.5, 2.5, 15),
        soft_bins(after - usual, -2.5, 2.5, 11),
        soft_bins(chords.last - chords.first + 1.0, 1, 6, 4),
    ]
    metre, period = np.zeros((count, len(METRES))), np.zeros((count, 26))
    if hints.metre is not None:
        metre[:, hints.metre] = 1
    if hints.period is not None:
        period[:, :10] = soft_bins(np.log2([hints.period]), -2.5, 2, 10)
        period[:, 10:] = soft_bins(after - np.log2(hints.period), -4, 1.5, 16)
    parts = [
        *rhythm,
        pedal_features(times, sustain),
        *harmony(chords),
        *figures(chords),
        metre,
        period,
    ]
    return np.hstack(parts, dtype=np.float32)


def pedal_features(times: np.ndarray, sustain: np.ndarray | None) -> np.ndarray:
    """Whether the pedal is down, and whether it lifts or is pressed with this chord."""
    if sustain is None or not len(sustain):
        return np.zeros((len(times), 3))
    following = np.append(times[1:], times[-1] + 1)
    until = np.minimum(following - 0.03, times + 0.4)
    lifts = np.searchsorted(sustain[:, 1], np.minimum(until, times + 0.2))
    lifts = lifts > np.searchsorted(sustain[:, 1], times - 0.06)
    presses = np.searchsorted(sustain[:, 0], until) > np.searchsorted(sustain[:, 0], times - 0.03)
    return np.column_stack([holding(sustain, times) >= 0, lifts, presses])


def harmony(chords: Chords) -> list[np.ndarray]:
    """The pitch classes around each chord, and how much they change at it."""
    times = chords.times
    chroma = np.zeros((len(times) + 1, 12))
    np.add.at(chroma, (chords.of_note + 1, chords.notes["pitch"] % 12), 1)
    totals = chroma.cumsum(axis=0)

    def within(start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return unit_rows(
            totals[np.searchsorted(times, end)] - totals[np.searchsorted(times, start)]
        )

    changes = [
        (within(times - seconds, times) * within(times, times + seconds)).sum(axis=1)
        for seconds in HARMONY_SECONDS
    ]
    return [2 * within(times - KEY_SECONDS, times + KEY_SECONDS), 1 - 2 * np.column_stack(changes)]


def figures(chords: Chords) -> list[np.ndarray]:
    """For each lag, how much of the chord's outline and of its motion occurred that long ago."""
    pitch, count = chords.notes["pitch"], len(chords.times)
    outline = np.column_stack([pitch[chords.first], pitch[chords.last]])
    motion = np.sign(np.diff(outline, axis=0, prepend=outline[:1]))
    earlier = (np.arange(count)[:, None] - LAGS).clip(0)
    is_same = (outline[earlier] == outline[:, None]).mean(axis=2)
    return [is_same, (motion[earlier] == motion[:, None]).mean(axis=2) - 0.5]


def note_features(chords: Chords, sustain: np.ndarray | None) -> np.ndarray:
    notes, chord = chords.notes, chords.of_note
    onset, offset, pitch = notes["onset"], notes["offset"], notes["pitch"].astype(float)
    velocity, index = notes["velocity"].astype(float), np.arange(len(notes))
    ringing = offset
    if sustain is not None and len(sustain):
        press = holding(sustain, offset)
        ringing = np.minimum(np.where(press >= 0, sustain[press, 1], offset), next_strike(notes))
    spanned = np.searchsorted(chords.times, offset - 0.03) - chord
    is_lowest, is_highest = index == chords.first[chord], index == chords.last[chord]
    step = np.diff(pitch, prepend=pitch[0])
    places = []
    for reach in (4, 20):
        near = neighbours(pitch, reach)
        places += [(pitch - level) / 12 for level in (near.min(1), near.mean(1), near.max(1))]
    single = [
        (velocity - 64) / 32,
        (velocity - neighbours(velocity, 8).mean(axis=1)) / 10,
        (onset - chords.times[chord]) / CHORD_SECONDS,
        np.log2(spanned.clip(1, 32)) / 2,
        is_lowest,
        is_highest,
        np.where(is_lowest, 0, step).clip(0, 24) / 12,
        np.where(is_highest, 0, np.roll(step, -1)).clip(0, 24) / 12,
        (pitch - 62) / 15,
    ]
    parts = [
        soft_bins(pitch, 24, 102, 14),
        np.eye(12)[notes["pitch"] % 12],
        soft_bins(np.log2((offset - onset).clip(0.01)), -5, 2, 11),
        soft_bins(np.log2((ringing - onset).clip(0.01)), -5, 2, 7),
        soft_bins(np.sign(step) * np.sqrt(np.abs(step)), -4, 4, 9),
        np.column_stack([*places, *single]),
    ]
    return np.hstack(parts, dtype=np.float32)
