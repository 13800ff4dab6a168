"""What a played piano does and a bank of samples does not. Each quirk makes strikes less plain."""

import numpy as np

from pianoscribe.notes import Notes, restrikes
from pianoscribe.sound import SAMPLE_RATE
from pianoscribe.synthesis.piano import decibels

DAMPER_LEAD = 0.025 * SAMPLE_RATE
"""A key lifts its damper this long before its hammer strikes."""


def with_quirks(voices: np.ndarray, notes: Notes, rng: np.random.Generator) -> np.ndarray:
    """Change `render.VOICE`s, one for each note, and perhaps add more."""
    voices = voices.copy()
    ring_through_restrikes(voices, notes, rng)
    voices["damping"] *= rng.uniform(0.5, 1.1) * rng.lognormal(0, 0.25, len(voices))
    voices["bright"] *= decibels(rng.normal(-1, 2.5, len(voices)))
    if rng.random() < 0.6:
        blunt_attacks(voices, rng)
    return with_unisons(voices, notes, rng) if rng.random() < 0.2 else voices


def ring_through_restrikes(voices: np.ndarray, notes: Notes, rng: np.random.Generator) -> None:
    """Part of a string's motion outlives the next strike, and ends with that note."""
    old, new = restrikes(notes)
    voices["freed"] = np.minimum(voices["freed"], voices["restruck"] - DAMPER_LEAD)
    voices["shed"] = rng.uniform(0.1, 1.2) * rng.lognormal(0, 0.4, len(voices))
    voices["gone"][old] = np.minimum(voices["damped"], voices["restruck"])[new]


def blunt_attacks(voices: np.ndarray, rng: np.random.Generator) -> None:
    """Take away the click of a close microphone, and keep the middle of the rise on the label."""
    voices["rise"] = rng.uniform(0.002, 0.025) * SAMPLE_RATE * rng.lognormal(0, 0.25, len(voices))
    voices["strike"] -= voices["rise"] / 2


def with_unisons(voices: np.ndarray, notes: Notes, rng: np.random.Generator) -> np.ndarray:
    """A second string on each key, a little out of tune, so that partials swell and fade."""
    second = voices.copy()
    cents = rng.normal(0, rng.uniform(1, 7), 128)[notes.pitch]
    second["speed"] *= 2 ** (cents / 1200)
    second["gain"] *= decibels(rng.uniform(-12, -2))
    return np.concatenate([voices, second])
