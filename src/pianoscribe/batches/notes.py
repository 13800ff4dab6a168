"""Batches of consecutive notes, for the models that need no audio."""

from pathlib import Path

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from pianoscribe.batches.order import Order
from pianoscribe.models.notewise import COLUMNS, NoteNetwork
from pianoscribe.shards import Shard


class NoteBatches:
    def __init__(self, shards: list[Shard], seed: int, passages: int, length: int) -> None:
        self.shards, self.passages, self.length = shards, passages, length
        self.order = Order([-(-len(shard.rows["notes"]) // length) for shard in shards], seed)

    def __len__(self) -> int:
        return -(-self.order.total // self.passages)

    def __getitem__(self, step: int) -> dict[str, np.ndarray]:
        """`notes` (passages, length, 4), and `present`, which is false after a piece's end."""
        drawn = [
            self.shards[recording].rows["notes"].read(item * self.length, (item + 1) * self.length)
            for recording, item in self.order.draw(step, self.passages)
        ]
        notes = np.stack(drawn)
        columns = structured_to_unstructured(notes[list(COLUMNS)], np.float32)
        return {"notes": columns, "present": notes["offset"] > notes["onset"]}


def batches(
    model: NoteNetwork, shards: list[Shard], seed: int, training: bool, library: Path | None
) -> NoteBatches:
    return NoteBatches(shards, seed, model.settings.batch, model.settings.passage_notes)
