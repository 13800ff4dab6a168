"""Which recordings `pianoscribe transcribe` was given, and where each one's output goes."""

import os
import re
import unicodedata
from collections import Counter
from pathlib import Path

from pianoscribe.errors import PianoscribeError
from pianoscribe.folders import files_below

MEDIA = re.compile(
    r"\.(wave?|w64|aif[fc]?|caf|flac|mp[234]|og[ga]|opus|m4[av]|aac|wm[av]|wv|ape|amr|mk[av]|mov"
    r"|webm|avi|3gp|mpe?g|mts)",
    re.IGNORECASE,
)
"""The suffixes that are taken from a folder."""


def find_recordings(given: Path) -> dict[Path, Path]:
    """Each recording at or below `given`, with its path from there."""
    if not given.is_dir():
        return {given: Path(given.name)}
    media = (file for file in files_below(given) if MEDIA.fullmatch(file.suffix))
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
