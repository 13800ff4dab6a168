"""Reading each recording once, so that a broken one is named before any work is spent on it."""

import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from pianoscribe.corpus.entries import Entry, digest_of_labels, file_digests, labels_of
from pianoscribe.corpus.recording import Annotator, Fitter, Found, Recording
from pianoscribe.errors import PianoscribeError, describe
from pianoscribe.formats import digests
from pianoscribe.formats.audio import Audio
from pianoscribe.formats.files import atomic, read_json, write_json
from pianoscribe.progress import progress_bar

LATE_NOTE_SECONDS = 0.5


def check_all(recordings: list[Recording], found: Found, cache: Path) -> list[Entry]:
    """Each recording's entry, with a `fault` if it has one. Those that pass are remembered."""
    jobs = (
        delayed(check)(recording, replace(found, recordings=[]), cache) for recording in recordings
    )
    pool = Parallel(int(os.environ.get("OMP_NUM_THREADS", -1)), return_as="generator")
    return list(progress_bar(pool(jobs), desc="checking", total=len(recordings), unit="recording"))


def check(recording: Recording, found: Found, cache: Path) -> Entry:
    entry = asdict(recording) | {"kind": "scores" if recording.score else "recordings"}
    facts = {key: value for key, value in (recording.score or {}).items() if key != "files"}
    try:
        each_file = file_digests(entry)
        entry |= {"files": digests.of_values(each_file), "sound": each_file[0]}
        passed = cache / f"{digests.of_values(entry['files'], bool(found.fitter), facts)}.json"
        if not passed.exists() and recording.score and found.annotator:
            write_json(passed, annotate(entry, found.annotator, passed.with_suffix(".npz")))
        elif not passed.exists():
            write_json(passed, measure(entry, found.fitter))
    except (PianoscribeError, OSError) as error:
        return entry | {"fault": describe(error)}
    return entry | read_json(passed)


def measure(entry: Entry, fitter: Fitter | None) -> dict[str, Any]:
    labels, alignment = labels_of(entry | {"alignment": None}), None
    if not len(labels.notes):
        raise PianoscribeError("its labels hold no notes")
    seconds = labels.notes.offset.max()
    if entry["audio"]:
        seconds = Audio.from_file(Path(entry["audio"])).whole().seconds
        if fitter and (alignment := fitter(Path(entry["audio"]), labels.notes)):
            labels = labels_of(entry | {"alignment": alignment})
    if (last := labels.notes.onset[-1]) > seconds + LATE_NOTE_SECONDS:
        raise PianoscribeError(
            f"the audio ends at {seconds:.1f} s, but notes go on to {last:.1f} s"
        )
    content = digests.of_values(entry["audio"] and entry["sound"], digest_of_labels(labels))
    return {"seconds": round(seconds, 3), "alignment": alignment, "content": content}


def annotate(entry: Entry, annotator: Annotator, store: Path) -> dict[str, Any]:
    piece = annotator(Path(entry["midi"]), entry["score"])
    if len(piece.played.notes) < 2 or len(piece.beats) < 2:
        raise PianoscribeError("it has too few notes or beats")
    arrays = piece.arrays()
    with atomic(store) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)
    content = digests.of_values([digests.of_bytes(array.tobytes()) for array in arrays.values()])
    seconds = round(piece.played.notes.offset.max(), 3)
    return {"seconds": seconds, "alignment": None, "content": content, "annotated": str(store)}
