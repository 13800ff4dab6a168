"""Compute the shards that the cache lacks, and link all of them into the output."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from pianoscribe.corpus.entries import Entry, file_digests, label_arrays
from pianoscribe.errors import PianoscribeError
from pianoscribe.features.framed import Features, features_of
from pianoscribe.formats import digests, envelope
from pianoscribe.formats.audio import Audio
from pianoscribe.formats.files import atomic, read_json, write_json
from pianoscribe.notes import piano_roll
from pianoscribe.progress import progress_bar
from pianoscribe.shards import Shard, shard_name, write_shard
from pianoscribe.sound import SAMPLE_RATE

KEPT = ("name", "piece", "piano", "split", "kind", "seconds", "identity", "key")
LOUDEST = np.iinfo(np.int16).max


def main(recipe: dict[str, Any], manifest_file: Path, scratch: Path, out: Path) -> None:
    manifest, cache = read_json(manifest_file), scratch / "shards"
    entries = manifest["recordings"]
    for entry in entries:
        entry["key"] = digests.of_values(entry["content"], recipe["code"])
    wanted = {
        shard_name(entry, variant): (entry, features_of(variant["features"]))
        for entry in entries
        for variant in recipe["variants"]
    }
    missing = [name for name in wanted if not is_valid(cache / name)]
    print(f"computing {len(missing)} of {len(wanted)} shards", flush=True)
    workers = int(os.environ.get("OMP_NUM_THREADS", -1)) if len(missing) > 1 else 1
    jobs = (delayed(compute)(*wanted[name], cache / name) for name in missing)
    pool = Parallel(workers, return_as="generator_unordered")
    list(progress_bar(pool(jobs), desc="shards", total=len(missing), unit="recording"))
    for name in wanted:
        with atomic(out / name) as partial:
            partial.hardlink_to(cache / name)

    listed = [{key: entry[key] for key in KEPT} for entry in entries]
    index = {"format": envelope.FORMAT, "dev_pieces": manifest["dev_pieces"]}
    # Training depends on an index of its own, which a new test recording or row leaves as it is.
    seen = [entry for entry in listed if entry["split"] in ("train", "dev")]
    write_json(out / "training.json", index | {"recordings": seen})
    write_json(out / "index.json", index | {"variants": recipe["variants"], "recordings": listed})


def is_valid(path: Path) -> bool:
    try:
        return path.exists() and bool(Shard(path, {}))
    except envelope.DamagedFile:
        print(f"{path}: a damaged shard; computing it again")
        return False


def compute(entry: Entry, features: Features, path: Path) -> None:
    first = Path(entry["audio"] or entry["midi"])
    if not first.exists() or digests.of_values(file_digests(entry)) != entry["files"]:
        raise PianoscribeError(
            f"{first}: not as the manifest has it; `dvc repro -f -s corpus` looks again"
        )
    arrays, scale = label_arrays(entry), 0.0
    if entry["audio"]:
        audio = Audio.from_file(first)
        samples = audio.read()
        same_rate = features.sample_rate == SAMPLE_RATE
        frames = features(samples if same_rate else audio.read(features.sample_rate))
        step = float(np.abs(samples).max(initial=1e-12)) / LOUDEST
        scale = step * audio.gain
        arrays |= {
            "cqt": frames,
            "roll": piano_roll(
                arrays["notes"].view(np.recarray), len(frames), features.frame_rate
            ).astype(np.uint8),
            "audio": np.rint(samples / step).astype(np.int16),
        }
    write_shard(path, arrays, scale)
