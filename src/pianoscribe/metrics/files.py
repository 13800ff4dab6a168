"""Scoring files from any transcriber: pairing them, reading them and laying out the scores."""

import json
from collections import Counter
from pathlib import Path

import pandas as pd

from pianoscribe import midi, notelist
from pianoscribe.corpus.labels import read_labels
from pianoscribe.errors import PianoscribeError
from pianoscribe.folders import by_stem, files_below
from pianoscribe.metrics.scores import first_seconds, score
from pianoscribe.notes import Performance
from pianoscribe.tabular import to_csv, to_text

Group = list[Path]
"""The files that share a name: a MIDI file, a note list, or one of each."""
SUFFIXES = (*midi.SUFFIXES, *notelist.SUFFIXES)


def pair(estimate: Path, reference: Path) -> tuple[dict[str, tuple[Group, Group]], list[str]]:
    """Pair by path, then by a file name that is unique on both sides. Name what is left over."""
    if estimate.is_file() and reference.is_file():
        return {reference.stem: ([estimate], [reference])}, []
    given, wanted = groups(estimate), groups(reference)
    pairs = {name: (given.pop(name), wanted.pop(name)) for name in sorted(given.keys() & wanted)}
    spare = [Counter(Path(name).name for name in side) for side in (given, wanted)]
    places = {Path(name).name: name for name in given}
    for name in list(wanted):
        if all(side[Path(name).name] == 1 for side in spare):
            pairs[name] = (given.pop(places[Path(name).name]), wanted.pop(name))
    faults = [f"{files[0]}: no reference has this name" for files in given.values()]
    if estimate.is_dir():
        faults += [f"{files[0]}: no estimate has this name" for files in wanted.values()]
    return dict(sorted(pairs.items())), faults


def groups(path: Path) -> dict[str, Group]:
    if path.is_file():
        return {path.stem: [path]}
    files = [file for file in files_below(path) if file.suffix.lower() in SUFFIXES]
    files = [f for f in files if not (f.suffix == ".csv" and f.name.startswith("maestro-v"))]
    if not files:
        raise PianoscribeError(f"{path}: it holds no MIDI files or note lists")
    return by_stem(files, path)


def read(group: Group, extend: bool) -> Performance:
    """A MIDI file with a .txt beside it is read as MAPS is; other companions are passed over."""
    midis = [file for file in group if file.suffix.lower() in midi.SUFFIXES]
    if len(midis or group) > 1:
        raise PianoscribeError(f"{group[0]}: several files share this name")
    if not midis:
        return Performance(notelist.read_notelist(group[0]))
    if not extend:
        return midi.read_midi(midis[0])
    return read_labels(midis[0], next((f for f in group if f.suffix.lower() == ".txt"), None))


def score_files(given: Group, wanted: Group, extend: str, first: float | None) -> dict[str, float]:
    sides = (read(wanted, extend != "none"), read(given, extend == "both"))
    return score(*(first_seconds(side, first) if first else side for side in sides))


def render(scores: dict[str, dict[str, float]], faults: list[str], style: str) -> str:
    table = pd.DataFrame.from_dict(scores, orient="index")
    if style == "json":
        whole = {"mean": table.mean().to_dict(), "recordings": scores, "not_scored": faults}
        return json.dumps(whole, indent=1)
    table = pd.concat([table, table.mean().to_frame("(mean)").T]).reset_index(names="recording")
    if style == "csv":
        return to_csv(table).rstrip()
    return to_text(table.filter(regex="^recording|^note_(precision|recall)|^(?!soft).*_f1$"))
