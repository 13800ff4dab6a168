"""Shards: one HDF5 file for each recording, with all that training and scoring read.

| Dataset | Shape | Holds |
| `cqt` | (frames, bins) | Wang's features |
| `roll` | (frames, 88) | the keys that sound at each frame's centre |
| `audio` | (samples,) | 16 kHz mono as int16; the attribute `scale` restores the standard level |
| `notes`, `sustain`, `soft` | | the labels at their original times; an unknown pedal is absent |

Datasets are contiguous, so a few rows cost one read and nothing stays in memory.
"""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from pianoscribe.errors import PianoscribeError
from pianoscribe.features.cqt import CQT
from pianoscribe.files import atomic, read_json
from pianoscribe.notes import Performance

FORMAT = 1
BLOCK_ROWS = 2**16


class DamagedShard(PianoscribeError):
    pass


def write_shard(path: Path, arrays: Mapping[str, np.ndarray], scale: float) -> None:
    # Built in memory: HDF5 does not recover from a disk that fills up under it.
    with h5py.File.in_memory() as file:
        for name, array in arrays.items():
            file.create_dataset(name, data=array, track_times=False)
        file.attrs.update(format=FORMAT, scale=scale)
        file.attrs["checksum"] = checksum(file)
        file.flush()
        with atomic(path) as partial:
            partial.write_bytes(file.id.get_file_image())


def checksum(file: h5py.File) -> int:
    total = zlib.crc32(np.float64(file.attrs["scale"]).tobytes())
    for _, dataset in sorted(file.items()):
        for start in range(0, len(dataset), BLOCK_ROWS):
            total = zlib.crc32(dataset[start : start + BLOCK_ROWS], total)
    return total


@dataclass(frozen=True)
class Rows:
    """A dataset on disk, read by ranges of rows."""

    path: Path
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype

    def __len__(self) -> int:
        return self.shape[0]

    def read(self, start: int = 0, stop: int | None = None) -> np.ndarray:
        """Rows `start` to `stop`; those beyond either end are zeros."""
        stop = len(self) if stop is None else stop
        rows = np.zeros((stop - start, *self.shape[1:]), self.dtype)
        first, last = max(start, 0), min(stop, len(self))
        if first < last:
            with open(self.path, "rb", buffering=0) as file:
                file.seek(self.offset + first * rows.strides[0])
                file.readinto(rows[first - start : last - start].data)
        return rows


class Shard:
    """An open shard, checked against its checksum, with its entry in the manifest."""

    def __init__(self, path: Path, entry: Mapping[str, Any]) -> None:
        self.path, self.entry = path, entry
        try:
            with h5py.File(path, locking=False) as file:
                if file.attrs["format"] > FORMAT:
                    raise PianoscribeError(f"{path}: written by a newer pianoscribe; upgrade")
                if file.attrs["checksum"] != checksum(file):
                    raise ValueError("its checksum is wrong")
                self.scale = float(file.attrs["scale"])
                self.rows = {
                    name: Rows(path, data.id.get_offset() or 0, data.shape, data.dtype)
                    for name, data in file.items()
                }
        except (OSError, KeyError, ValueError, RuntimeError, TypeError) as error:
            raise DamagedShard(
                f"{path}: a damaged shard ({error}); `dvc repro -f -s shards` rebuilds it"
            ) from error
        self.cqt, self.roll, self.audio = (self.rows[name] for name in ("cqt", "roll", "audio"))

    def samples(self, start: int = 0, stop: int | None = None) -> np.ndarray:
        """Audio at the standard level."""
        return self.audio.read(start, stop) * np.float32(self.scale)

    def labels(self) -> Performance:
        pedals = (self.rows[p].read() if p in self.rows else None for p in ("sustain", "soft"))
        return Performance(self.rows["notes"].read().view(np.recarray), *pedals)


@dataclass(frozen=True)
class Corpus:
    """The shards of each split, and the features that they hold."""

    features: CQT
    train: list[Shard]
    dev: list[Shard]
    test: list[Shard]

    @classmethod
    def open(cls, index_file: Path, dev_to_train: float = 0.0) -> "Corpus":
        """Open the shards, with a share of the dev pieces moved into training."""
        index = read_json(index_file)
        pieces = index["dev_pieces"]
        moved = pieces[: min(int(np.ceil(dev_to_train * len(pieces))), len(pieces) - 1)]
        if dev_to_train and not moved:
            raise PianoscribeError("`dev_to_train` needs a corpus with two dev pieces or more")
        splits: dict[str, list[Shard]] = {"train": [], "dev": [], "test": []}
        for entry in index["recordings"]:
            move = entry["split"] == "dev" and entry["piece"] in moved
            shard = Shard(index_file.parent / entry["shard"], entry)
            splits["train" if move else entry["split"]].append(shard)
        return cls(CQT(**index["features"]), **splits)
