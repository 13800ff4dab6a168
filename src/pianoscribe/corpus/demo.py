"""A small corpus in MAPS's layout, composed and synthesised from a seed."""

from pathlib import Path
from typing import Annotated

import numpy as np
import soundfile
from pydantic import Field, NonNegativeInt, PositiveInt
from threadpoolctl import threadpool_limits

from pianoscribe.corpus import demo_scores
from pianoscribe.corpus.maps import in_halves, read_layout
from pianoscribe.corpus.recording import CorpusSettings, Found
from pianoscribe.formats.files import atomic, write
from pianoscribe.formats.folders import files_below
from pianoscribe.formats.midi_writer import midi_bytes
from pianoscribe.notes import Performance
from pianoscribe.scores.sources import annotated
from pianoscribe.sound import SAMPLE_RATE
from pianoscribe.synthesis import acoustics, noises
from pianoscribe.synthesis.compose import compose
from pianoscribe.synthesis.render import render
from pianoscribe.synthesis.strings import invent_piano

UNHEARD = ("DemoX", "DemoY")
"""The pianos of dev and test. They stand in room 0, and each training piano in one of its own."""


class Settings(CorpusSettings):
    seed: NonNegativeInt = 0
    pianos: Annotated[int, Field(ge=1, le=100)] = 6
    pieces: PositiveInt = 5
    """For each piano, those of dev and test included."""
    seconds: Annotated[float, Field(ge=3, le=600)] = 25
    scores: NonNegativeInt = 0
    """Pieces for the notation model, which have no audio."""

    def kinds(self) -> tuple[str, ...]:
        return ("recordings", "scores") if self.scores else ("recordings",)


@threadpool_limits.wrap(1, "blas")  # Or the rounding would depend on the number of cores.
def find(settings: Settings, source: Path, unpacked: Path, out: Path) -> Found:
    pianos = [*UNHEARD, *(f"Demo{n + 1}" for n in range(settings.pianos))]
    for number, name in enumerate(pianos):
        piano = invent_piano(number)
        room = acoustics.invent_room(0 if name in UNHEARD else number)
        colour = np.random.default_rng(number).normal(0, 2, 8)
        for piece in range(number * settings.pieces, (number + 1) * settings.pieces):
            rng = np.random.default_rng([settings.seed, piece])
            played = compose(settings.seconds, rng)
            dry = render(played.sounding(), piano, int(settings.seconds * SAMPLE_RATE), rng)
            sound = noises.unit(acoustics.reverberate(dry, room, -8, colour))
            sound += 0.003 * noises.hiss(len(sound), rng)
            title = f"demo{piece:03}s{settings.seed}" if settings.seed else f"demo{piece:03}"
            save(out / name / "MUS" / f"MAPS_MUS-{title}_{name}", sound * 0.05, played)
    found = read_layout(files_below(out), pianos)
    found.recordings = in_halves(found.recordings, UNHEARD, settings.split_seed)
    found.recordings += demo_scores.recordings(settings.scores, settings.seed, out)
    found.is_generated, found.annotator = True, annotated
    return found


def save(stem: Path, sound: np.ndarray, played: Performance) -> None:
    with atomic(stem.with_suffix(".wav")) as partial:
        soundfile.write(partial, sound.clip(-1, 1), SAMPLE_RATE, "PCM_16", format="WAV")
    write(stem.with_suffix(".mid"), midi_bytes(played))
    rows = ("{:.5f}\t{:.5f}\t{}\r\n".format(*note) for note in played.sounding().notes.tolist())
    write(stem.with_suffix(".txt"), "OnsetTime\tOffsetTime\tMidiPitch\r\n" + "".join(rows))
