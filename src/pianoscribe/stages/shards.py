"""Compute the shards that the cache lacks, and link all of them into the output."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from pianoscribe import digests
from pianoscribe.audio import SAMPLE_RATE, Audio
from pianoscribe.corpus.labels import read_labels
from pianoscribe.corpus.recording import content_of
from pianoscribe.errors import PianoscribeError
from pianoscribe.features.cqt import CQT
from pianoscribe.files import atomic, read_json, write_json
from pianoscribe.notes import piano_roll
from pianoscribe.progress import progress_bar
from pianoscribe.shards import DamagedShard, Shard, write_shard

KEPT = ("name", "piece", "piano", "split", "seconds")


def main(recipe: dict[str, Any], manifest_file: Path, scratch: Path, out: Path) -> None:
    manifest = read_json(manifest_file)
    features, cache = CQT(**recipe["features"]), scratch / "shards"
    entries = manifest["recordings"]
    names = [f"{digests.of_values(entry['content'], recipe)}.h5" for entry in entries]
    missing = {n: e for n, e in zip(names, entries, strict=True) if not is_sound(cache / n)}
    print(f"computing {len(missing)} of {len(names)} shards", flush=True)
    workers = int(os.environ.get("OMP_NUM_THREADS", -1)) if len(missing) > 1 else 1
    jobs = (delayed(compute)(entry, features, cache / name) for name, entry in missing.items())
    pool = Parallel(workers, return_as="generator_unordered")
    list(progress_bar(pool(jobs), desc="shards", total=len(missing), unit="recording"))
    for name in set(names):
        with atomic(out / name) as partial:
            partial.hardlink_to(cache / name)
    index = {
        "features": recipe["features"],
        "dev_pieces": manifest["dev_pieces"],
        "recordings": [
            {key: entry[key] for key in KEPT} | {"shard": name}
            for name, entry in zip(names, entries, strict=True)
        ],
    }
    write_json(out / "index.json", index)


def is_sound(path: Path) -> bool:
    try:
        return path.exists() and bool(Shard(path, {}))
    except DamagedShard:
        print(f"{path}: a damaged shard; computing it again")
        return False


def compute(entry: dict[str, Any], features: CQT, path: Path) -> None:
    if not Path(entry["audio"]).exists() or content_of(entry) != entry["content"]:
        raise PianoscribeError(
            f"{entry['audio']}: not as the manifest has it; `dvc repro -f -s corpus` looks again"
        )
    audio = Audio.from_file(Path(entry["audio"]))
    labels = read_labels(entry["midi"], entry["notelist"])
    samples = audio.read()
    same_rate = features.sample_rate == SAMPLE_RATE
    cqt = features(samples if same_rate else audio.read(features.sample_rate))
    step = float(np.abs(samples).max(initial=1e-12)) / 32767
    arrays = {
        "cqt": cqt,
        "roll": piano_roll(labels.notes, len(cqt), features.frame_rate).astype(np.uint8),
        "audio": np.rint(samples / step).astype(np.int16),
        "notes": labels.notes,
        "sustain": labels.sustain,
        "soft": labels.soft,
    }
    write_shard(path, {name: a for name, a in arrays.items() if a is not None}, step * audio.gain)
