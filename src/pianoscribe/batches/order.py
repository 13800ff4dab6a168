"""Shuffling a corpus without holding a list of its examples."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np


class Order:
    """Visits every item of every recording once an epoch, in an order that changes each epoch."""

    def __init__(self, counts: Sequence[int], seed: int) -> None:
        self.starts = np.cumsum([0, *counts])
        self.total, self.seed = int(self.starts[-1]), seed

    def draw(self, step: int, size: int) -> list[tuple[int, int]]:
        """The (recording, item) pairs of one batch."""
        places = []
        for position in range(step * size, (step + 1) * size):
            epoch, index = divmod(position, self.total)
            stride, shift = walk(self.total, self.seed, epoch)
            places.append((index * stride + shift) % self.total)
        recordings = np.searchsorted(self.starts, places, side="right") - 1
        items = np.array(places) - self.starts[recordings]
        return list(zip(recordings.tolist(), items.tolist(), strict=True))


@lru_cache(maxsize=8)
def walk(total: int, seed: int, epoch: int) -> tuple[int, int]:
    """A stride that visits each of `total` places and spreads a batch widely, and a start.

    Strides near a simple fraction of the total keep returning to a few spots, so this takes the
    one, among random candidates, whose first places lie farthest apart.
    """
    rng = np.random.default_rng([seed, epoch])
    strides = [s for s in rng.integers(1, total + 1, 64).tolist() if math.gcd(s, total) == 1]
    steps = np.arange(1, 257)

    def spread(stride: int) -> int:
        places = steps * stride % total
        return int((steps * np.minimum(places, total - places)).min())

    return max(strides, key=spread, default=1), int(rng.integers(total))
