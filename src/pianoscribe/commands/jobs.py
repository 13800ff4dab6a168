"""Which recordings `pianoscribe transcribe` was given, and where each one's output goes."""

import os
import unicodedata
from collections import Counter
from pathlib import Path

from pianoscribe.errors import PianoscribeError
from pianoscribe.folders import files_below

MEDIA_SUFFIXES = frozenset(
    [".wav", ".wave", ".w64", ".aif", ".aiff", ".aifc", ".caf", ".flac", ".mp3", ".mp2", ".ogg", ".oga", ".opus", ".m4a", ".aac", ".wma", ".wv", ".ape", ".amr", ".mka", ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".3gp", ".mpg", ".mpeg", ".mts"]
)


def find_recordings(given: Path) -> dict[Path, Path]:
    """Each recording at or below `given`, with its path from there."""
    if not given.is_dir():
        return {given: Path(given.name)}
    media = (file for file in files_below(given) if file.suffix.lower() in MEDIA_SUFFIXES)
    if found := {file: file.relative_to(given) for file in media}:
        return found
    raise PianoscribeError(f"{given}: it holds no sound or video files")


def assign_outputs(recordings: dict[Path, Path], folder: Path | None) -> dict[Path, Path]:
    """`<stem>.mid` in `folder`, or beside each recording. No two recordings get the same.

    Where names would clash, even only in letter case, the recording's extension stays in the name;
    if that is not enough, a number is added.
    """
    once = set({os.path.realpath(file): file for file in reversed(recordings)}.values())
    places = {f: folder / p if folder else f for f, p in recordings.items() if f in once}
    uses = Counter(identity(place.with_suffix(".mid")) for place in places.values())
    taken = {name for name, count in uses.items() if count == 1}
    outputs = {}
    for file, place in places.items():
        output, number = place.with_suffix(".mid"), 1
        if uses[identity(output)] > 1:
            output = place.with_name(f"{place.name}.mid")
            while identity(output) in taken:
                output = place.with_name(f"{place.name}-{(number := number + 1)}.mid")
            taken.add(identity(output))
        outputs[file] = output
    return outputs


def identity(path: Path) -> str:
    return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()
