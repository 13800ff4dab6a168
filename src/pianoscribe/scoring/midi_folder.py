"""Scoring the transcriptions that another tool has written, paired with the recordings by name."""

from pathlib import Path

import numpy as np

from pianoscribe.errors import PianoscribeError
from pianoscribe.metrics import files
from pianoscribe.notes import Performance
from pianoscribe.scoring.base import Prediction, TranscriptionScorer
from pianoscribe.shards import Corpus, Shard


class FolderScorer(TranscriptionScorer):
    def __init__(self, folder: Path, name: str, corpus: Corpus) -> None:
        """`name` is the folder as the user knows it."""
        super().__init__(corpus.features.frame_rate)
        self.name, estimates = name, files.groups(folder)
        shards = [*corpus.test, *(shard for test in corpus.test_sets.values() for shard in test)]
        partners = files.pair_names(list(map(name_of, shards)), list(estimates))
        self.estimates = {name: estimates[partner] for name, partner in partners.items()}

    def covers(self, test: list[Shard]) -> bool:
        return any(name_of(shard) in self.estimates for shard in test)

    def predict(self, shard: Shard, seconds: float) -> Prediction:
        if name_of(shard) not in self.estimates:
            raise PianoscribeError(f"{self.name}: it has no {name_of(shard)}.mid")
        played = files.read(self.estimates[name_of(shard)], extend=True)
        # A tool that writes no pedal has missed every press.
        sustain, soft = (np.empty((0, 2)) if p is None else p for p in played.pedals)
        return Prediction(Performance(played.notes, sustain, soft))


def name_of(shard: Shard) -> str:
    """A further test set's recordings may stand in a folder of its name."""
    name, split = shard.entry["name"], shard.entry["split"]
    return name if split == "test" else f"{split}/{name}"
