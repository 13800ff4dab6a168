"""Scoring the notation model by the scores that are decoded from it."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from pianoscribe.metrics.notation import measures
from pianoscribe.notation.notate import Choices, notate
from pianoscribe.notation.reading import Network
from pianoscribe.scores.annotated import Annotated
from pianoscribe.scoring.base import Scored, Scorer
from pianoscribe.shards import Shard


class NotationScorer(Scorer):
    def __init__(self, network: Network) -> None:
        self.network = network

    def score(self, shard: Shard, seconds: float = np.inf, midi: Path | None = None) -> Scored:
        piece = Annotated.of({name: rows.read() for name, rows in shard.rows.items()})
        found = measures(notate(self.network, piece.played, Choices()), piece.beats, piece.writing)
        return Scored({f"measure_{name}": value for name, value in found.items()})


def network_of(model: Any) -> Network:
    @torch.inference_mode()
    def network(*inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        device = next(model.parameters()).device
        of_chords, of_notes = model(*(torch.from_numpy(array).to(device) for array in inputs))
        return of_chords.cpu().numpy(), of_notes.cpu().numpy()

    return network


def scorer(model: Any, frame_rate: float) -> NotationScorer:
    return NotationScorer(network_of(model))
