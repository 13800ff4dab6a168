"""Audio to time things on."""

from functools import cache
from pathlib import Path

import numpy as np
import soundfile
import soxr

from pianoscribe.notes import Performance
from pianoscribe.sound import SAMPLE_RATE
from pianoscribe.synthesis import acoustics, noises
from pianoscribe.synthesis.compose import compose
from pianoscribe.synthesis.render import render
from pianoscribe.synthesis.strings import invent_piano

RATE, SECONDS = 44_100, 600


@cache
def ten_minutes() -> tuple[Performance, np.ndarray]:
    """Composed music, and its sound as 44.1 kHz stereo."""
    rng = np.random.default_rng(7)
    played = compose(SECONDS, rng).sounding()
    dry = render(played, invent_piano(700), SECONDS * SAMPLE_RATE, rng)
    sides = [acoustics.reverberate(dry, acoustics.invent_room(n), -8, np.zeros(2)) for n in (7, 8)]
    return played, soxr.resample(0.05 * noises.unit(np.column_stack(sides)), SAMPLE_RATE, RATE)


def recording(path: Path, seconds: int, start: int = 0) -> Path:
    """Write so many seconds of it, repeating it as needed."""
    sound = ten_minutes()[1]
    with soundfile.SoundFile(path, "w", RATE, 2) as file:
        for second in range(start, start + seconds):
            file.write(sound[second % SECONDS * RATE :][:RATE])
    return path
