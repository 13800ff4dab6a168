"""A recording's entry in a manifest: the fields of `Recording`, and these.

| `kind` | `recordings`, or `scores` for the notation model |
| `seconds` | its length |
| `alignment` | the offset and drift that bring its labels onto the audio's clock, or null |
| `files` | a digest of its files |
| `sound` | a digest of its audio file, or of its MIDI file if it has no audio |
| `content` | a digest of its audio file and of its labels as they are read, which names its shard |
| `annotated` | for a score, the file in which its check left it as arrays |
| `identity` | what results know it by, the same on every machine |
"""

from pathlib import Path
from typing import Any

import numpy as np

from pianoscribe.formats import digests
from pianoscribe.formats.labels import read_labels
from pianoscribe.notes import Performance

Entry = dict[str, Any]


def file_digests(entry: Entry) -> list[str]:
    files = [entry["audio"], entry["midi"], entry["notelist"]]
    files += entry["score"]["files"] if entry["score"] else []
    return [digests.of_file(Path(file)) for file in files if file]


def labels_of(entry: Entry) -> Performance:
    labels = read_labels(entry["midi"], entry["notelist"])
    if not entry["alignment"]:
        return labels
    offset, drift = entry["alignment"]
    return labels.shifted(offset, 1 + drift).between(0, np.inf)


def label_arrays(entry: Entry) -> dict[str, np.ndarray]:
    """As a shard holds them."""
    if entry["score"]:
        with np.load(entry["annotated"]) as arrays:
            return dict(arrays)
    labels = labels_of(entry)
    known = {"notes": labels.notes, "sustain": labels.sustain, "soft": labels.soft}
    return {name: array for name, array in known.items() if array is not None}


def digest_of_labels(labels: Performance) -> str:
    pedals = [None if pedal is None else pedal.tolist() for pedal in labels.pedals]
    return digests.of_values(digests.of_bytes(labels.notes.tobytes()), pedals)
