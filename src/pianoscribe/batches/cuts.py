"""Clips that begin or end as files do: next to digital silence, abruptly or with a fade."""

from dataclasses import replace

import numpy as np

from pianoscribe.notes import Performance, select
from pianoscribe.sound import FADE_SECONDS, SAMPLE_RATE

GRACE_SECONDS = 0.03
"""A note struck this long before a recording begins still counts as struck at its start."""
LEAST_SECONDS = 0.01
"""Of a note, for it to be heard before the end."""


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
    heard = played.between(start, end, GRACE_SECONDS)
    notes = select(heard.notes, heard.notes.onset < end - LEAST_SECONDS)
    return sound.astype(np.float32), replace(heard, notes=notes)
