"""Key signatures and the names of notes. Both are counted in fifths above C."""

import re

import numpy as np

from pianoscribe.errors import PianoscribeError
from pianoscribe.notation.outputs import FLATTEST, OF_NOTES
from pianoscribe.notation.paths import steady
from pianoscribe.notation.reading import Reading

STEPS = "FCGDAEB"
RELATIVE_MINOR = 3
KEY_CHANGE_COST, WORST_KEY = 45.0, -4.0
LAST_NOTES, ENDING_BONUS = 8, 0.5
"""In each bar, for the two signatures whose tonic is the lowest of the last notes."""
DOUBLE_COST = 1.0
"""For a double sharp or flat."""


def step_and_alter(spelling: int) -> tuple[str, int]:
    alter, step = divmod(spelling + 1, 7)
    return STEPS[step], alter


def parse_key(text: str) -> tuple[int, bool]:
    """The signature, and whether the key is minor, from such as `Eb`, `F#m` or `c minor`."""
    pattern = r"([a-g])[ -]?(#|♯|sharp|b|♭|flat)? ?(m|min|minor|maj|major)?"
    if not (match := re.fullmatch(pattern, text.strip().lower())):
        raise PianoscribeError(f"key: {text!r} is not a key such as Eb, F#m or 'C minor'")
    alter = 0 if not match[2] else 1 if match[2] in ("#", "♯", "sharp") else -1
    is_minor = match[3] in ("m", "min", "minor") and not text.strip().endswith("M")
    fifths = STEPS.index(match[1].upper()) - 1 + 7 * alter - (RELATIVE_MINOR if is_minor else 0)
    if abs(fifths) > 7:
        raise PianoscribeError(f"key: {text!r} would need more than seven sharps or flats")
    return fifths, is_minor


def key_name(fifths: int, is_minor: bool) -> str:
    step, alter = step_and_alter(fifths + (RELATIVE_MINOR if is_minor else 0))
    return f"{step}{'#' * alter if alter > 0 else 'b' * -alter} {'minor' if is_minor else 'major'}"


def find_keys(reading: Reading, bar_of_chord: np.ndarray, bars: int) -> np.ndarray:
    """A signature for each bar, from six flats to five sharps."""
    scores = np.zeros((bars, 12))
    np.add.at(scores, bar_of_chord, np.maximum(reading.of_chords["key"], WORST_KEY))
    scores /= np.bincount(bar_of_chord, minlength=bars).clip(1)[:, None]
    major_tonic = 7 * last_bass(reading.chords.notes["pitch"])
    scores[:, np.array([major_tonic, major_tonic - RELATIVE_MINOR]) % 12] += ENDING_BONUS
    return (steady(scores, KEY_CHANGE_COST) + 6) % 12 - 6


def last_bass(pitch: np.ndarray) -> int:
    return int(pitch[-LAST_NOTES:].min())


def sounds_minor(pitch: np.ndarray, fifths: np.ndarray) -> bool:
    """By the last bass note if it is one of the tonics, and else by the minor's leading note."""
    degree = (pitch - 7 * fifths) % 12
    bass = (last_bass(pitch) - 7 * fifths[-1]) % 12
    return bool(bass == 9 if bass in (0, 9) else (degree == 8).sum() > 0.4 * (degree == 7).sum())


def spell(reading: Reading, pitch: np.ndarray, fifths: np.ndarray) -> np.ndarray:
    """Of the names that each pitch can have, the likeliest in its bar's key."""
    names = fifths[:, None] + FLATTEST + np.arange(OF_NOTES["spelling"])
    alter = np.abs((names + 1) // 7)
    is_possible = ((7 * names - pitch[:, None]) % 12 == 0) & (alter <= 2)
    is_in_key = np.abs(names - fifths[:, None] - 2) <= 3
    scores = reading.of_notes["spelling"] - DOUBLE_COST * (alter == 2) + 2.0 * is_in_key
    return names[np.arange(len(pitch)), np.where(is_possible, scores, -np.inf).argmax(axis=1)]
