"""Labelled audio for the event models, new at every step: from the corpus, or rendered."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import soxr

from pianoscribe.batches.cuts import cut
from pianoscribe.models.sounds import SoundSettings
from pianoscribe.notes import Performance, clip_at_restrike, make_notes, on_keyboard
from pianoscribe.shards import Shard
from pianoscribe.sound import SAMPLE_RATE, STANDARD_LEVEL
from pianoscribe.synthesis import acoustics
from pianoscribe.synthesis.compose import exercise, flourish, lone_notes
from pianoscribe.synthesis.library import Library
from pianoscribe.synthesis.render import render
from pianoscribe.synthesis.strings import invent_piano

INVENTED_PIANOS, INVENTED_ROOMS = 12, 60
FIRST_SEED = 1000
"""Above the seeds of the demo corpus, whose dev and test sounds must stay unheard."""
LEAD = SAMPLE_RATE
"""Samples made ahead of a clip, so that the room already rings when it starts."""
MEMORY_SECONDS = 1.0
"""A note that ended this long before a clip may still be heard in it."""
Clip = tuple[np.ndarray, Performance]


def happens(chance: float, rng: np.random.Generator) -> bool:
    """A chance of zero draws nothing, so a setting that is off leaves the clips as they are."""
    return bool(chance) and rng.random() < chance


class Sounds:
    def __init__(self, settings: SoundSettings, library_file: Path | None) -> None:
        self.settings = settings
        self.library = Library.load(library_file) if library_file else Library([], [], [])
        self.rooms = [acoustics.invent_room(FIRST_SEED + n) for n in range(INVENTED_ROOMS)]
        for stretch in np.geomspace(0.7, 1.4, 6):
            self.rooms += [acoustics.reflections(room, stretch) for room in self.library.rooms]
        seeds = range(FIRST_SEED, FIRST_SEED + INVENTED_PIANOS) if settings.mix.invented else ()
        self.invented = [invent_piano(seed) for seed in seeds]

    def draw(self, shard: Shard, start: int, samples: int, rng: np.random.Generator) -> Clip:
        """A clip from any source. If that is the corpus, it begins near `start` of `shard`."""
        mix, length, lot = self.settings.mix, LEAD + samples, rng.random()
        level_db = rng.normal(0, 4)
        if (lot := lot - mix.no_piano) < 0:
            dry, labels = np.zeros(length, np.float32), Performance(make_notes())
            labels = replace(labels, sustain=np.empty((0, 2)), soft=np.empty((0, 2)))
        elif lot < mix.sampled + mix.invented:
            pianos = self.library.pianos if lot < mix.sampled else self.invented
            # A bank with few samples has less to teach than a full one.
            weights = np.sqrt([len(piano.table) for piano in pianos])
            piano = pianos[rng.choice(len(pianos), p=weights / weights.sum())]
            labels = self.music(shard, length / SAMPLE_RATE, rng)
            quirky = happens(self.settings.quirks, rng)
            dry = render(labels, piano, length, rng, self.settings.contrast_db, quirky)
            level_db += (labels.notes.velocity.mean() - 68) * 0.3 - 1 if len(labels.notes) else 0
        else:
            dry, labels = transposed(shard, start - LEAD, length, rng)
            level_db += 20 * np.log10(dry.std() / STANDARD_LEVEL + 1e-3)
        sound = self.recorded(dry, level_db, rng)
        clip = sound[LEAD:], labels.excerpt(LEAD / SAMPLE_RATE, np.inf)
        if happens(self.settings.cut, rng):
            return cut(*clip, happens(self.settings.fade, rng), rng)
        return clip

    def recorded(self, dry: np.ndarray, level_db: float, rng: np.random.Generator) -> np.ndarray:
        if happens(self.settings.line_out, rng):
            return acoustics.line_out(dry, level_db, rng)
        recorder = acoustics.PHONE if happens(self.settings.phone, rng) else acoustics.ANY_RECORDER
        recorder = replace(recorder, wettest_db=self.settings.wettest_db)
        return acoustics.record(dry, level_db, self.rooms, recorder, rng)

    def music(self, shard: Shard, seconds: float, rng: np.random.Generator) -> Performance:
        """A passage of the library's or the corpus's music, varied, or an exercise."""
        lone = happens(self.settings.lone_notes, rng)
        virtuosic = not lone and happens(self.settings.virtuosic, rng)
        if lone or rng.random() < (0.4 if virtuosic else 0.15):
            compose = lone_notes if lone else flourish if virtuosic else exercise
            return compose(seconds + 2, rng).sounding().excerpt(2, seconds + 2)
        music = self.library.music
        # The longer of two is taken, which weighs pieces roughly by their number of notes.
        drawn = [music[i] for i in rng.integers(len(music), size=2)] if music else [labels(shard)]
        piece = max(drawn, key=lambda piece: len(piece.notes))
        speed = rng.uniform(0.75, 1.25)
        start = rng.uniform(-2, piece.notes.offset.max(initial=0))
        if virtuosic and len(piece.notes):  # Starting at a note favours the busy passages.
            speed, start = speed * 1.3, rng.choice(piece.notes.onset) - seconds / 2
        passage = piece.excerpt(start - MEMORY_SECONDS, start + seconds * speed, speed)
        return vary(passage.shifted(-MEMORY_SECONDS / speed), rng)


@lru_cache(maxsize=256)
def labels(shard: Shard) -> Performance:
    return shard.labels()


def vary(passage: Performance, rng: np.random.Generator) -> Performance:
    """Transpose, loosen the timing and touch, and sometimes double notes at the octave."""
    notes = passage.notes
    onset, offset, velocity = notes.onset, notes.offset, notes.velocity
    pitch = notes.pitch + rng.integers(-5, 6) + 12 * rng.choice([-1, 0, 1], p=[0.05, 0.88, 0.07])
    if rng.random() < 0.15:
        doubled = rng.random(len(notes)) < rng.uniform(0.1, 0.5)
        onset, offset, velocity = (np.r_[x, x[doubled]] for x in (onset, offset, velocity))
        pitch = np.r_[pitch, pitch[doubled] + rng.choice([-12, 12, 12, 19])]
    onset = onset + rng.normal(0, rng.uniform(0, 0.008), len(onset))
    velocity = velocity + rng.normal(0, 7) + rng.normal(0, 4, len(onset))
    varied = clip_at_restrike(on_keyboard(make_notes(onset, offset, pitch, velocity.clip(12, 127))))
    # Two strikes of one key closer than any action allows are one note, doubled by mistake.
    return replace(passage, notes=varied[varied.offset - varied.onset > 0.025].view(np.recarray))


def transposed(shard: Shard, start: int, samples: int, rng: np.random.Generator) -> Clip:
    """Part of a recording, resampled by up to two semitones and a few cents."""
    semitones = int(rng.integers(-2, 3))
    speed = 2 ** ((semitones + rng.normal(0, 0.07)) / 12)
    start += int(rng.integers(-LEAD, LEAD))
    source = shard.samples(start, start + int(samples * speed) + 16)
    begin = start / SAMPLE_RATE
    passage = labels(shard).excerpt(begin, begin + len(source) / SAMPLE_RATE, speed)
    passage.notes.pitch += semitones
    return soxr.resample(source, speed, 1, "MQ")[:samples], passage
