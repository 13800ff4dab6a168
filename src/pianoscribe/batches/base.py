"""What the training loop asks of batches, and where a model's come from."""

from importlib import import_module
from pathlib import Path
from typing import Protocol

import numpy as np

from pianoscribe.errors import PianoscribeError
from pianoscribe.models.base import Network
from pianoscribe.shards import Shard


class Batches(Protocol):
    """Batch n depends on n and the seed alone, so that a resumed run sees the same data."""

    def __len__(self) -> int:
        """The number of batches in an epoch."""

    def __getitem__(self, step: int) -> dict[str, np.ndarray]: ...


def batches_for(
    model: Network, shards: list[Shard], seed: int, training: bool, library: Path | None = None
) -> Batches:
    if not shards:
        raise PianoscribeError("this corpus has only test recordings, so no row can train on it")
    feed = import_module(f"pianoscribe.batches.{model.feed}")
    return feed.batches(model, shards, seed, training, library)
