"""Playing a score as a person might, and bending the time of a performance."""

from collections.abc import Callable

import numpy as np

from pianoscribe.notes import Performance, make_notes, next_strike
from pianoscribe.scores.annotated import Annotated
from pianoscribe.scores.written import Written

GRACE_SECONDS = 0.08
WAVES = ((0.5, 0.5), (1.5, 0.7), (5.0, 0.8), (20.0, 0.7))
"""The seconds over which the tempo wanders, and the relative strength of each."""


def rubato(
    seconds: float, depth: float, rng: np.random.Generator
) -> Callable[[np.ndarray], np.ndarray]:
    """A map from the times up to `seconds` to those of a tempo that wanders by about `depth`."""
    times = np.arange(-2, seconds + 2, 0.1)
    slowness = np.zeros(len(times))
    for period, strength in WAVES:
        knots = np.arange(times[0], times[-1] + period, period)
        slowness += np.interp(times, knots, rng.normal(0, depth * strength, len(knots)))
    bent = np.cumsum(np.exp(slowness)) * 0.1
    return lambda given: np.interp(given, times, bent)


def perform(score: Written, clock: np.ndarray | None, rng: np.random.Generator) -> Annotated:
    """`clock` pairs quarter notes with seconds. Without it, a tempo is made up."""
    writing, beats = score.writing(), score.beats()
    start = writing["position"].astype(float)
    length, pitch = (
        np.array([getattr(n, name) for n in score.notes]) for name in ("length", "pitch")
    )
    if clock is None:
        usual = np.median(np.diff(np.unique(start), append=start.max() + 1))
        quarter = 0.33 * rng.lognormal(0, 0.2) * (usual / 0.5) ** 0.75 / usual
        clock = np.array([[0, 0], [1, quarter]]) * (score.starts()[-1] + length.max())
    bend = rubato(clock[-1, 1], rng.uniform(0.03, 0.09), rng)

    def seconds(quarters: np.ndarray) -> np.ndarray:
        return bend(np.interp(quarters, *clock.T))

    onset, written_end = seconds(start), seconds(start + length)
    held = np.exp(rng.normal(rng.uniform(-0.35, 0), rng.uniform(0.08, 0.25), len(start)))
    offset = onset + ((written_end - onset) * held.clip(None, 1.1)).clip(0.04)
    is_grace = length == 0
    onset = onset - is_grace * GRACE_SECONDS + rng.normal(0, rng.uniform(0.003, 0.012), len(start))
    accent = rng.uniform(0, 5) * (writing["phase"] == 0) + rng.uniform(0, 12) * (pitch - 60) / 20
    swell = np.interp(onset, np.linspace(0, onset.max(), 20), rng.normal(0, 8, 20))
    velocity = (rng.uniform(50, 75) + accent + swell + rng.normal(0, 5, len(start))).clip(15, 120)
    beats["time"] = seconds(beats["time"])

    order = np.lexsort((pitch, onset))
    notes = make_notes(onset, np.maximum(offset, onset + 0.03), pitch, velocity)
    notes.offset = np.minimum(notes.offset, next_strike(notes))
    is_heard = notes.offset - notes.onset > 0.025  # Two voices in unison are one note.
    played = Performance(notes[is_heard].view(np.recarray), pedalling(beats, rng))
    return Annotated(played, beats, writing[order][is_heard])


def pedalling(beats: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
    """None at all, or a change on most downbeats and on some other beats."""
    if rng.random() < 0.6:
        return None
    chance = np.where(beats["is_downbeat"] == 1, 0.9, rng.uniform(0.2, 0.9))
    changes = beats["time"][rng.random(len(beats)) < chance]
    presses = np.column_stack([changes[:-1] + rng.uniform(0.1, 0.2), changes[1:] + 0.02])
    return presses[presses[:, 1] > presses[:, 0]]
