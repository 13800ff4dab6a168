"""Batches of CQT frames: shuffled runs of consecutive frames, read from the shards."""

from pathlib import Path

import numpy as np

from pianoscribe.batches.order import Order
from pianoscribe.models.framewise import FrameNetwork
from pianoscribe.shards import Shard

COLOUR_TERMS = 12


class FrameBatches:
    def __init__(
        self, shards: list[Shard], seed: int, runs: int, run: int, context: int, colour_db: float
    ) -> None:
        self.shards, self.seed, self.colour_db = shards, seed, colour_db
        self.runs, self.run, self.context = runs, run, context
        self.order = Order([-(-len(shard.cqt) // run) for shard in shards], seed)

    def __len__(self) -> int:
        return -(-self.order.total // self.runs)

    def __getitem__(self, step: int) -> dict[str, np.ndarray]:
        """`cqt` (runs, run + 2 * context, bins) and `roll` (runs, run, 88)."""
        cqts, rolls = [], []
        for recording, item in self.order.draw(step, self.runs):
            shard, start = self.shards[recording], item * self.run
            cqts.append(shard.cqt.read(start - self.context, start + self.run + self.context))
            rolls.append(shard.roll.read(start, start + self.run))
        cqt = np.stack(cqts)
        if self.colour_db:
            cqt *= self.colour(step, cqt.shape[2])
        return {"cqt": cqt, "roll": np.stack(rolls)}

    def colour(self, step: int, bins: int) -> np.ndarray:
        """A random gain and smooth equaliser for each run, as another microphone would give."""
        terms = np.arange(COLOUR_TERMS)[:, None]
        shapes = np.cos(terms * np.linspace(0, np.pi, bins)) / np.sqrt(1 + terms)
        draws = np.random.default_rng([self.seed, step]).normal(size=(self.runs, 1, COLOUR_TERMS))
        return 10 ** (draws @ shapes * self.colour_db / 20)


def batches(
    model: FrameNetwork, shards: list[Shard], seed: int, training: bool, library: Path | None
) -> FrameBatches:
    settings = model.settings
    runs, colour_db = settings.batch // settings.run, settings.colour_db if training else 0.0
    return FrameBatches(shards, seed, runs, settings.run, model.context, colour_db)
