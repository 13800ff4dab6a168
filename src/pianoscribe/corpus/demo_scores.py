"""The demo's stand-in for real scores: tunes over simple accompaniments, as MIDI on its grid."""

from itertools import pairwise
from pathlib import Path

import mido
import numpy as np

from pianoscribe.corpus.recording import Recording
from pianoscribe.formats.files import atomic

QUARTER = 480
SCALE = (0, 2, 4, 5, 7, 9, 11)
KEYS = {"C": 0, "G": 7, "D": 2, "F": 5, "Bb": 10}
RHYTHMS = ((1,), (1,), (0.5, 0.5), (0.5, 0.5), (0.75, 0.25))
BARS = 16
Span = tuple[float, float, int]
"""From when to when, in quarter notes, and a degree of the scale."""


def recordings(count: int, seed: int, out: Path) -> list[Recording]:
    """A sixth each are dev and test."""
    found = []
    for number in range(count):
        name = f"score{number:03}s{seed}"
        path = out / "scores" / f"{name}.mid"
        with atomic(path) as partial:
            compose(np.random.default_rng([seed, number, BARS])).save(partial)
        split = {0: "test", 1: "dev"}.get(number % 6, "train")
        source = {"kind": "midi", "files": [], "pickup": 0}
        found.append(Recording(name, name, "scores", split, None, str(path), score=source))
    return found


def compose(rng: np.random.Generator) -> mido.MidiFile:
    beats, key = int(rng.choice([3, 4])), str(rng.choice(list(KEYS)))
    tune: list[Span] = []
    accompaniment: list[Span] = []
    for bar in range(BARS):
        root, start = int(rng.choice([0, 0, 3, 4])), bar * beats
        accompaniment.append((start, start + 1, root - 14))
        for beat in range(start + 1, start + beats):
            accompaniment += [(beat, beat + 1, root - 12), (beat, beat + 1, root - 10)]
        lengths = [1, *(n for _ in range(beats - 1) for n in RHYTHMS[rng.integers(len(RHYTHMS))])]
        degrees = root + 2 + np.cumsum([0, *rng.choice([-1, 1], len(lengths) - 1)])
        times = pairwise(start + np.cumsum([0, *lengths]))
        tune += [(on, off, int(degree)) for (on, off), degree in zip(times, degrees, strict=True)]
    signatures = [
        mido.MetaMessage("time_signature", numerator=beats),
        mido.MetaMessage("key_signature", key=key),
    ]
    hands = [track(hand, 60 + KEYS[key]) for hand in (tune, accompaniment)]
    return mido.MidiFile(ticks_per_beat=QUARTER, tracks=[signatures, *hands])


def track(spans: list[Span], tonic: int) -> list[mido.Message]:
    events = sorted(
        (round(time * QUARTER), velocity, tonic + 12 * (degree // 7) + SCALE[degree % 7])
        for on, off, degree in spans
        for time, velocity in ((on, 64), (off, 0))
    )
    return [
        mido.Message("note_on", note=pitch, velocity=velocity, time=tick - before[0])
        for before, (tick, velocity, pitch) in pairwise([(0, 0, 0), *events])
    ]
