"""Seeded music: little pieces for the demo, and exercises on what real repertoire seldom asks."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from pianoscribe.notes import (
    KEYS,
    LOWEST_PITCH,
    Performance,
    make_notes,
    next_strike,
    on_keyboard,
    select,
)

SCALES = ((0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 11))
NEXT_CHORDS = ((1, 3, 4, 5), (4, 6), (3, 5), (0, 1, 4), (0, 5), (1, 3), (0, 2))
ACCOMPANIMENTS = (
    [(0,), (4,), (2,), (4,)],
    [(0,), (4,), (7,), (9,)],
    [(-7, 0), (2, 4, 7)],
    [(0, 2, 4)],
)
"""For each part of a bar, the degrees above the chord's root that the left hand plays."""
RHYTHMS = ((1, 1, 1, 1), (2, 1, 1), (1, 1, 2), (3, 1), (1, 1, 1, 1, 2, 2), (1,) * 8, (1,))
SHAPES = ((0,), (0, 12), (0, 19), (0, 7, 12), (0, 12, 24), (0, 4, 7, 12), (-12, 0), (0, 1))
"""An exercise's chords, in semitones: mostly those whose partials coincide."""
Chord = tuple[int, ...]
Row = tuple[float, float, int, float]


def compose(seconds: float, rng: np.random.Generator) -> Performance:
    """A tune over a chord progression, with dynamics and both pedals. Offsets are key releases."""
    scale, tonic = SCALES[rng.integers(2)], int(rng.integers(38, 53))
    bar = rng.uniform(1.1, 2.0)
    rows: list[Row] = []
    sustain, soft = [], []

    def play(start: float, length: float, degree: int, force: float) -> None:
        pitch = tonic + 12 * (degree // 7) + scale[degree % 7]
        onset = start + rng.normal(0, 0.008)
        rows.append((onset, onset + length, pitch, force + rng.normal(0, 6)))

    chord, melody = 0, int(rng.integers(14, 22))
    for number, start in enumerate(np.arange(0.3, seconds - bar - 0.5, bar).tolist()):
        if number % 2 == 0:
            left = ACCOMPANIMENTS[rng.integers(len(ACCOMPANIMENTS))]
            force, touch = rng.uniform(40, 95), rng.choice([0.5, 0.9, 0.95])
            pedalled, doubled = rng.random() < 0.5, rng.random() < 0.2
            if force < 50:
                soft.append((start - 0.1, start + 2 * bar - 0.15))
        if pedalled:
            sustain.append((start + 0.12, start + bar))
        for part, degrees in enumerate(left):
            for degree in degrees:
                length = bar / len(left)
                play(start + part * length, length * touch, chord + degree, force - 10)
        rhythm = np.array(RHYTHMS[rng.integers(len(RHYTHMS))], float)
        rhythm *= bar / rhythm.sum()
        for onset, length in zip(start + rhythm.cumsum() - rhythm, rhythm, strict=True):
            melody = int(np.clip(melody + rng.choice([-4, -2, -1, -1, 0, 1, 1, 2, 4]), 12, 27))
            for degree in (melody, melody + 7) if doubled else (melody,):
                play(onset, length * touch, degree, force + 8)
        chord = int(rng.choice(NEXT_CHORDS[chord]))
    return performance(rows, sustain, soft)


def exercise(seconds: float, rng: np.random.Generator) -> Performance:
    """Single notes, trills, repeats, runs, octaves and chords, anywhere on the keyboard."""
    rows: list[Row] = []
    sustain = []
    time = rng.uniform(0, 1)
    while time < seconds:
        began, root = time, int(rng.integers(LOWEST_PITCH - 3, LOWEST_PITCH + KEYS + 3))
        root = int(np.clip(root, LOWEST_PITCH, LOWEST_PITCH + KEYS - 1))
        force, step = rng.uniform(25, 110), int(rng.choice([-2, -1, 1, 2]))
        figures: list[tuple[list[Chord], float]] = [
            ([(0,)], rng.uniform(0.3, 4)),
            ([(int(p),) for p in rng.integers(-4, 5, 3)], rng.uniform(0.4, 1.2)),
            ([(0,), (step,)] * int(rng.integers(3, 10)), rng.uniform(0.055, 0.13)),
            ([SHAPES[rng.integers(3)]] * int(rng.integers(3, 9)), rng.uniform(0.09, 0.3)),
            ([(step * i,) for i in range(rng.integers(5, 16))], rng.uniform(0.04, 0.2)),
            ([SHAPES[i] for i in rng.integers(len(SHAPES), size=4)], rng.uniform(0.2, 0.8)),
        ]
        chords, gap = figures[rng.integers(len(figures))]
        touch = rng.uniform(0.4, 1)
        for chord in chords:
            for interval in chord:
                onset = time + rng.normal(0, 0.005)
                length = max(gap * touch, 0.04)
                rows.append((onset, onset + length, root + interval, force + rng.normal(0, 7)))
            time += gap
        if rng.random() < 0.3:
            sustain.append((began + 0.05, time + 0.1))
        time += 0.1 + rng.exponential(0.3)
    return performance(rows, sustain, [])


def flourish(seconds: float, rng: np.random.Generator) -> Performance:
    """Two hands at their fastest, often at the keyboard's ends, and often under the pedal."""
    rows: list[Row] = []
    for end in (LOWEST_PITCH, LOWEST_PITCH + KEYS - 1):
        time = rng.uniform(0, 1)
        while time < seconds:
            root = end + rng.integers(-2, 3) if rng.random() < 0.2 else rng.integers(36, 100)
            count, size = int(rng.integers(6, 30)), int(rng.integers(1, 5))
            cell = np.cumsum(rng.choice([1, 1, 2, 2, 3, 4, 5, 12], size))
            figures = (
                np.resize(rng.permutation(cell - cell[size // 2]), count),  # Repeats and tremolos.
                np.cumsum(np.resize(np.diff(cell, prepend=0), count)) * rng.choice([-1, 1]),
                np.zeros(2, int),
            )
            kind = rng.choice(3, p=[0.5, 0.2, 0.3])
            # No action repeats a key much more than twelve times a second.
            least = (max(0.09 / size, 0.03), 0.025, 0.3)[kind]
            gap, touch = least * rng.uniform(1, 2.5), rng.uniform(0.5, 1.6 if size > 1 else 0.7)
            force, evenness = rng.uniform(30, 100), rng.uniform(4, 12)
            for interval in figures[kind]:
                onset = time + rng.normal(0, min(0.15 * gap, 0.015))
                length = max(gap * touch, 0.03)
                rows.append((onset, onset + length, root + interval, rng.normal(force, evenness)))
                time += gap
            time += rng.exponential(0.6)
    changes = np.cumsum(rng.uniform(0.5, 3, int(2 * seconds) + 2)) - 2
    sustain = [(down + 0.15, up) for down, up in pairwise(changes) if rng.random() < 0.5]
    played = performance(rows, sustain, [])
    # Where the hands meet on a key, only the later strike counts.
    apart = next_strike(played.notes) - played.notes.onset > 0.06
    return replace(played, notes=select(played.notes, apart))


def lone_notes(seconds: float, rng: np.random.Generator) -> Performance:
    """One note at a time, mostly in the outer octaves, which repertoire seldom leaves bare."""
    rows: list[Row] = []
    time, force, usual_gap = rng.uniform(0, 1), rng.uniform(35, 100), rng.uniform(0.3, 1.2)
    pitches = LOWEST_PITCH + np.arange(KEYS)
    weights = np.interp(pitches, [21, 33, 72, 90], [3, 1, 1, 5])
    pitch = rng.choice(pitches, p=weights / weights.sum())
    while time < seconds:
        gap = usual_gap * rng.uniform(0.7, 1.4)
        key = np.clip(pitch + rng.integers(-4, 5), pitches[0], pitches[-1])
        rows.append((time, time + gap * rng.uniform(0.3, 1), key, rng.normal(force, 8)))
        time += gap
    return performance(rows, [], [])


def performance(
    rows: list[Row], sustain: list[tuple[float, float]], soft: list[tuple[float, float]]
) -> Performance:
    onset, offset, pitch, force = np.reshape(rows, (-1, 4)).T
    notes = on_keyboard(make_notes(onset, offset, pitch, force.clip(10, 127)))
    return Performance(notes, np.reshape(sustain, (-1, 2)), np.reshape(soft, (-1, 2)))
