"""Scoring a model of notes, which has measures of its own."""

from pathlib import Path

import numpy as np
import torch

from pianoscribe.models.notewise import NoteNetwork
from pianoscribe.scoring.base import Scored, Scorer
from pianoscribe.shards import Shard


class MeasureScorer(Scorer):
    def __init__(self, model: NoteNetwork) -> None:
        self.model = model

    @torch.inference_mode()
    def score(self, shard: Shard, seconds: float = np.inf, midi: Path | None = None) -> Scored:
        measured = self.model.measure(shard.labels().between(-np.inf, seconds))
        return Scored({f"measure_{name}": value for name, value in measured.items()})


def scorer(model: NoteNetwork, frame_rate: float) -> MeasureScorer:
    return MeasureScorer(model)
