"""Clips that begin or end as files do: next to digital silence, abruptly or with a fade."""

import numpy as np

from pianoscribe.audio import FADE_SECONDS, SAMPLE_RATE
from pianoscribe.notes import Performance, select

GRACE_SECONDS = 0.03
"""A note struck this long before a recording begins still counts as struck at its start."""


def cut(
    sound: np.ndarray, played: Performance, faded: bool, rng: np.random.Generator
) -> tuple[np.ndarray, Performance]:
    """Silence the clip's start, its end or both. Notes that only ring on lose their labels."""
    seconds, side = len(sound) / SAMPLE_RATE, rng.random()
    start, end = -np.inf, np.inf
    if side < 0.7:
        start = rng.uniform(0.15, 0.55)
        later = played.notes.onset[played.notes.onset > start].min(initial=np.inf)
        if later < 1.2 and rng.random() < 0.3:  # Trimmed to its first note.
            start = later - rng.uniform(0, 0.01)
    if side > 0.5:
        end = seconds - 0.13 - rng.exponential(0.08)
    time = np.arange(len(sound), dtype=np.float32) / SAMPLE_RATE
    rise, fall, bend = 1e-9, FADE_SECONDS, 1.0
    if faded:  # Under a rising gain, a note that only rings looks as if it were struck again.
        rise, fall, bend = np.exp(rng.uniform(np.log([0.1, 0.1, 0.5]), np.log([1.5, 1.5, 2])))
    sound = sound * (((time - start) / rise).clip(0, 1) * ((end - time) / fall).clip(0, 1)) ** bend
    onset = played.notes.onset
    notes = select(played.notes, (onset >= start - GRACE_SECONDS) & (onset < end - 0.01))
    notes.onset, notes.offset = notes.onset.clip(start), notes.offset.clip(start, end)
    pedals = (
        None if p is None else p[(p[:, 1] > start) & (p[:, 0] < end)].clip(start, end)
        for p in (played.sustain, played.soft)
    )
    return sound.astype(np.float32), Performance(notes, *pedals)
