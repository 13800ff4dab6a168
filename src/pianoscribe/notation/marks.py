"""Tempo marks, dynamics and pedal marks: few of each, since more would only be clutter."""

import numpy as np

from pianoscribe.notation.bars import Grid
from pianoscribe.notation.paths import steady
from pianoscribe.notation.rhythm import TICKS

METRONOME = np.array(
    [
        *range(16, 60, 2),
        *range(60, 72, 3),
        *range(72, 120, 4),
        *range(120, 144, 6),
        *range(144, 420, 8),
    ]
)
TEMPO_CHANGE_COST, WORST_TEMPO = 2.5, 0.3
DYNAMICS = {"pp": 34, "p": 48, "mp": 59, "mf": 70, "f": 83, "ff": 98}
DYNAMIC_CHANGE_COST = 40.0
CAUGHT_SECONDS = 0.05


def tempo_marks(grid: Grid) -> dict[int, int]:
    tempos = 60 * np.diff(grid.starts) / np.diff(grid.times[grid.starts])
    misfit = np.minimum(np.abs(np.log(tempos[:, None] / METRONOME)), WORST_TEMPO)
    return changes(METRONOME[steady(-misfit, TEMPO_CHANGE_COST)].tolist())


def changes(values: list) -> dict:
    return {at: value for at, value in enumerate(values) if not at or value != values[at - 1]}


def dynamics(grid: Grid, start: np.ndarray, velocity: np.ndarray) -> dict[int, str]:
    """At the first note of a bar."""
    bars, first, which = np.unique(
        grid.bar_of_beat[start // TICKS], return_index=True, return_inverse=True
    )
    loudness = np.bincount(which, velocity, len(bars)) / np.bincount(which)
    levels = steady(-np.abs(loudness[:, None] - [*DYNAMICS.values()]), DYNAMIC_CHANGE_COST)
    return {
        int(start[first[at]]): [*DYNAMICS][level] for at, level in changes(levels.tolist()).items()
    }


def pedal_marks(
    sustain: np.ndarray | None, onset: np.ndarray, start: np.ndarray
) -> list[tuple[int, int]]:
    """A press is written at the chord that it catches. Those under a beat long are left out."""
    if sustain is None:
        return []
    order = np.argsort(onset, kind="stable")
    times, places = onset[order], np.maximum.accumulate(start[order])
    caught = (np.searchsorted(times, sustain[:, 0] + CAUGHT_SECONDS) - 1).clip(0)
    released = np.searchsorted((times[1:] + times[:-1]) / 2, sustain[:, 1])
    marks, free = [], 0
    for down, up, lifted in zip(
        places[caught].tolist(), places[released].tolist(), sustain[:, 1], strict=True
    ):
        down, up = max(down, free), up + TICKS if lifted > times[-1] + 0.5 else up
        if up - down >= TICKS:
            marks.append((down, free := up))
    return marks
