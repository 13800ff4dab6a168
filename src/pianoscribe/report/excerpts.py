"""The test passages that a model gets most right and most wrong, to look at and listen to."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pianoscribe.formats.audio import Audio
from pianoscribe.formats.midi_reader import read_midi
from pianoscribe.metrics.matching import match
from pianoscribe.notes import Notes, Performance
from pianoscribe.page import sound, views
from pianoscribe.shards import Shard
from pianoscribe.sound import SAMPLE_RATE

SECONDS = 10
FEWEST_NOTES = 20


@dataclass(frozen=True)
class Excerpt:
    shard: Shard
    found: Performance
    start: float
    notes: int
    f1: float

    @property
    def end(self) -> float:
        return min(self.start + SECONDS, self.shard.entry["seconds"])

    @property
    def seconds(self) -> float:
        return self.end - self.start

    def cut(self, played: Performance) -> Notes:
        """The passage's notes, timed from its start as its sound is."""
        return played.excerpt(self.start, self.end).notes

    def view(self, title: str) -> views.View:
        true, found = (p.between(self.start, self.end) for p in (self.shard.labels(), self.found))
        samples = self.shard.samples(int(self.start * SAMPLE_RATE), int(self.end * SAMPLE_RATE))
        audio = replace(Audio.from_array(samples, SAMPLE_RATE), start=self.start)
        view = views.comparison(true, found, match(true.notes, found.notes, offsets=False), title)
        return view | sound.recording(audio) | {"sides": ["Recording", "Transcription"]}


def prediction(run: Path, shard: Shard) -> Performance:
    return read_midi(run / "midi" / f"{shard.entry['name']}.mid").sounding()


def best_and_worst(run: Path, test: list[Shard]) -> tuple[Excerpt, Excerpt]:
    """By note F1, among the passages that have enough notes to judge."""
    excerpts = []
    for shard in test:
        truth, found = shard.labels().notes, prediction(run, shard)
        hits = truth.onset[match(truth, found.notes, offsets=False)[:, 0]]
        edges = np.arange(0, shard.entry["seconds"] + SECONDS, SECONDS)
        counts = [np.histogram(x, edges)[0] for x in (hits, truth.onset, found.notes.onset)]
        excerpts += [
            Excerpt(shard, found, start, wanted, min(1, 2 * hit / max(wanted + given, 1)))
            for start, hit, wanted, given in zip(edges, *counts, strict=False)
        ]
    enough = min(FEWEST_NOTES, max(excerpt.notes for excerpt in excerpts))
    ranked = sorted((e for e in excerpts if e.notes >= enough), key=lambda e: (e.f1, e.notes))
    return ranked[-1], ranked[0]
