"""Find a corpus's recordings, check each one, and write the manifest."""

import os
from collections import Counter
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed

from pianoscribe import digests
from pianoscribe.audio import Audio
from pianoscribe.corpus.labels import read_labels
from pianoscribe.corpus.recording import SPLITS, Recording, content_of, shuffled
from pianoscribe.errors import PianoscribeError, describe
from pianoscribe.files import read_json, write_json
from pianoscribe.progress import progress_bar

MAX_RECORDINGS = 100_000
LATE_NOTE_SECONDS = 0.5


def main(recipe: dict[str, Any], scratch: Path, out: Path) -> None:
    reader = import_module(f"pianoscribe.corpus.{recipe['settings']['reader']}")
    settings = reader.Settings(**recipe["settings"])
    found = reader.find(settings, Path(recipe["folder"]), scratch / "unpacked", out)
    names = Counter(recording.name for recording in found.recordings)
    if len(names) > MAX_RECORDINGS:
        raise PianoscribeError(f"more than the limit of {MAX_RECORDINGS:,} recordings")
    if unknown := [n for n in settings.exclude if n not in names and n not in found.faults]:
        raise PianoscribeError(f"`exclude` names no recording of this corpus: {unknown[0]}")
    faults = found.faults | {name: "listed twice" for name, count in names.items() if count > 1}
    used = [r for r in found.recordings if r.split in SPLITS and r.name not in settings.exclude]
    jobs = (delayed(check)(recording, scratch / "checks", recipe["source"]) for recording in used)
    pool = Parallel(int(os.environ.get("OMP_NUM_THREADS", -1)), return_as="generator")
    entries = list(progress_bar(pool(jobs), desc="checking", total=len(used), unit="recording"))
    faults |= {entry["name"]: entry["fault"] for entry in entries if "fault" in entry}
    if lines := [f"  {n}: {why}" for n, why in sorted(faults.items()) if n not in settings.exclude]:
        raise PianoscribeError(
            "repair these recordings, or list their names under the corpus's `exclude` in "
            "params.yaml:\n" + "\n".join(lines)
        )
    if empty := [split for split in SPLITS if all(entry["split"] != split for entry in entries)]:
        raise PianoscribeError(f"{recipe['folder']}: no recordings for {' or '.join(empty)}")
    manifest = {
        "title": settings.title,
        "excluded": sorted(set(settings.exclude)),
        "unused": [r.name for r in found.recordings if r.split not in SPLITS],
        "dev_pieces": shuffled((r.piece for r in used if r.split == "dev"), settings.split_seed),
        "recordings": entries,
    }
    write_json(out / "manifest.json", manifest)


def check(recording: Recording, cache: Path, source: dict[str, str]) -> dict[str, Any]:
    """The recording's entry in the manifest, with a digest of its files or with its fault."""
    entry = asdict(recording)
    try:
        entry["content"] = content_of(entry)
        passed = cache / f"{digests.of_values(entry['content'], source)}.json"
        if passed.exists():
            return entry | read_json(passed)
        seconds = Audio.from_file(Path(recording.audio)).seconds
        notes = read_labels(recording.midi, recording.notelist).notes
    except (PianoscribeError, OSError) as error:
        return entry | {"fault": describe(error)}
    if not len(notes):
        return entry | {"fault": "its labels hold no notes"}
    if notes.onset[-1] > seconds + LATE_NOTE_SECONDS:
        fault = f"the audio ends at {seconds:.1f} s, but notes go on to {notes.onset[-1]:.1f} s"
        return entry | {"fault": fault}
    write_json(passed, {"seconds": round(seconds, 3)})
    return entry | read_json(passed)
