"""Reading each recording once, so that a broken one is named before any work is spent on it."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed

from pianoscribe.corpus.entries import Entry, digest_of_labels, file_digests, labels_of
from pianoscribe.corpus.recording import Fitter, Recording
from pianoscribe.errors import PianoscribeError, describe
from pianoscribe.formats import digests
from pianoscribe.formats.audio import Audio
from pianoscribe.formats.files import read_json, write_json
from pianoscribe.progress import progress_bar

LATE_NOTE_SECONDS = 0.5


def check_all(recordings: list[Recording], fitter: Fitter | None, cache: Path) -> list[Entry]:
    """Each recording's entry, with a `fault` if it has one. Those that pass are remembered."""
    jobs = (delayed(check)(recording, fitter, cache) for recording in recordings)
    pool = Parallel(int(os.environ.get("OMP_NUM_THREADS", -1)), return_as="generator")
    return list(progress_bar(pool(jobs), desc="checking", total=len(recordings), unit="recording"))


def check(recording: Recording, fitter: Fitter | None, cache: Path) -> Entry:
    entry = asdict(recording)
    try:
        each_file = file_digests(entry)
        entry |= {"files": digests.of_values(each_file), "sound": each_file[0]}
        passed = cache / f"{digests.of_values(entry['files'], bool(fitter))}.json"
        if not passed.exists():
            write_json(passed, measure(entry, fitter))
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
