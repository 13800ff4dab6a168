"""Shards: one HDF5 file for each recording, with all that training and scoring read.

| Dataset | Shape | Holds |
| `cqt` | (frames, bins) | the frame models' features, of whatever kind |
| `roll` | (frames, 88) | the keys that sound at each frame's centre |
| `audio` | (samples,) | 16 kHz mono as int16; the attribute `scale` restores the standard level |
| `notes`, `sustain`, `soft` | | the labels, on the audio's clock; an unknown pedal is absent |
| `beats`, `writing` | | for the notation model; see `scores.annotated` |

A performance without audio lacks the first three. Datasets are contiguous, so a few rows cost one
read and nothing stays in memory.
"""

import zlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from pianoscribe.errors import PianoscribeError
from pianoscribe.features.framed import Features, features_of
from pianoscribe.formats import envelope
from pianoscribe.formats.files import atomic, read_json
from pianoscribe.notes import Performance

BLOCK_ROWS = 2**16
REBUILD = "; `dvc repro -f -s shards` rebuilds it"
Variant = Mapping[str, Any]
"""Some `features`, and the `name` that the shards which hold them carry."""


def shard_name(entry: Mapping[str, Any], variant: Variant) -> str:
    return f"{entry['key']}.{variant['name']}.h5"


def write_shard(path: Path, arrays: Mapping[str, np.ndarray], scale: float) -> None:
    # Built in memory: HDF5 does not recover from a disk that fills up under it.
    with h5py.File.in_memory() as file:
        for name, array in arrays.items():
            file.create_dataset(name, data=array, track_times=False)
        file.attrs.update(format=envelope.FORMAT, scale=scale)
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
    """An open shard, checked against its checksum, with its entry in the index."""

    def __init__(self, path: Path, entry: Mapping[str, Any]) -> None:
        self.path, self.entry = path, entry
        try:
            with h5py.File(path, locking=False) as file:
                envelope.check_version(path, file.attrs["format"])
                envelope.check_sum(path, file.attrs["checksum"], checksum(file), REBUILD)
                self.scale = float(file.attrs["scale"])
                self.rows = {
                    name: Rows(path, data.id.get_offset() or 0, data.shape, data.dtype)
                    for name, data in file.items()
                }
        except (OSError, KeyError, ValueError, RuntimeError, TypeError) as error:
            raise envelope.DamagedFile(path, error, REBUILD) from error

    @property
    def cqt(self) -> Rows:
        return self.of_audio("cqt")

    @property
    def roll(self) -> Rows:
        return self.of_audio("roll")

    @property
    def audio(self) -> Rows:
        return self.of_audio("audio")

    def of_audio(self, dataset: str) -> Rows:
        if dataset not in self.rows:
            raise PianoscribeError(f"{self.entry['name']}: this row needs audio, and it has none")
        return self.rows[dataset]

    def samples(self, start: int = 0, stop: int | None = None) -> np.ndarray:
        """Audio at the standard level."""
        return self.audio.read(start, stop) * np.float32(self.scale)

    def labels(self) -> Performance:
        pedals = (self.rows[p].read() if p in self.rows else None for p in ("sustain", "soft"))
        return Performance(self.rows["notes"].read().view(np.recarray), *pedals)


@dataclass(frozen=True)
class Corpus:
    """The shards of each split and of each further test set, and the features that they hold."""

    features: Features
    train: list[Shard]
    dev: list[Shard]
    test: list[Shard]
    test_sets: dict[str, list[Shard]]

    @classmethod
    def open(
        cls,
        index_file: Path,
        dev_to_train: float = 0.0,
        variant: Variant | None = None,
        kind: str = "recordings",
    ) -> "Corpus":
        """Open the shards of one kind, with a share of the dev pieces moved into training."""
        index = read_json(index_file)
        envelope.check_version(index_file, index.get("format", 1))
        # An index of format 1 has one set of features, and names each shard itself.
        variant = variant or index.get("variants", [index])[0]
        entries = [e for e in index["recordings"] if e.get("kind", "recordings") == kind]
        own = {entry["piece"] for entry in entries}
        pieces = [piece for piece in index["dev_pieces"] if piece in own]
        moved = pieces[: min(int(np.ceil(dev_to_train * len(pieces))), len(pieces) - 1)]
        if dev_to_train and not moved:
            raise PianoscribeError("`dev_to_train` needs a corpus with two dev pieces or more")
        splits = defaultdict(list)
        for entry in entries:
            is_moved = entry["split"] == "dev" and entry["piece"] in moved
            path = index_file.parent / (entry.get("shard") or shard_name(entry, variant))
            splits["train" if is_moved else entry["split"]].append(Shard(path, entry))
        train, dev, test = (splits.pop(split, []) for split in ("train", "dev", "test"))
        return cls(features_of(variant["features"]), train, dev, test, dict(splits))
