"""Scoring files from any transcriber: pairing them, reading them and laying out the scores."""

import json
import math
from collections import Counter
from pathlib import Path

import pandas as pd

from pianoscribe.errors import PianoscribeError
from pianoscribe.formats import midi, notelist
from pianoscribe.formats.folders import by_stem, files_below
from pianoscribe.formats.labels import read_labels
from pianoscribe.formats.midi_reader import read_midi
from pianoscribe.formats.tabular import to_csv, to_text
from pianoscribe.metrics.alignment import align
from pianoscribe.metrics.scores import score, score_notes
from pianoscribe.notes import Performance

Group = list[Path]
"""The files that share a name: a MIDI file, a note list, or one of each."""
SUFFIXES = (*midi.READ_SUFFIXES, *notelist.SUFFIXES)
POOR_F1, MENDED_F1 = 0.3, 0.5
"""A note F1 below the first that an alignment would lift above the second is worth a word."""


def pair(estimate: Path, reference: Path) -> tuple[dict[str, tuple[Group, Group]], list[str]]:
    """The (estimate, reference) files by name, and a message for each that is left over."""
    if estimate.is_file() and reference.is_file():
        return {reference.stem: ([estimate], [reference])}, []
    estimates, references = groups(estimate), groups(reference)
    partners = pair_names(list(references), list(estimates))
    pairs = {name: (estimates.pop(other), references.pop(name)) for name, other in partners.items()}
    faults = [f"{files[0]}: no reference has this name" for files in estimates.values()]
    if estimate.is_dir():
        faults += [f"{files[0]}: no estimate has this name" for files in references.values()]
    return dict(sorted(pairs.items())), faults


def pair_names(references: list[str], estimates: list[str]) -> dict[str, str]:
    """Pair by path, then by a last part that is unique among the rest on both sides."""
    partners = {name: name for name in set(references) & set(estimates)}
    left = [name for name in references if name not in partners]
    right = [name for name in estimates if name not in partners]
    uses = [Counter(Path(name).name for name in side) for side in (left, right)]
    by_last_part = {Path(name).name: name for name in right}
    unique = (name for name in left if all(side[Path(name).name] == 1 for side in uses))
    return partners | {name: by_last_part[Path(name).name] for name in unique}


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
    midis = [file for file in group if file.suffix.lower() in midi.READ_SUFFIXES]
    if len(midis or group) > 1:
        raise PianoscribeError(f"{group[0]}: several files share this name")
    if not midis:
        return Performance(notelist.read_notelist(group[0]))
    if not extend:
        return read_midi(midis[0])
    return read_labels(midis[0], next((f for f in group if f.suffix.lower() == ".txt"), None))


def score_files(
    estimated: Group, true: Group, extend: str, first: float | None, aligned: bool
) -> tuple[dict[str, float], str, tuple[Performance, Performance]]:
    """The scores, what there is to say of the two sides' clocks, and both as they were scored."""
    reference, estimate = read(true, extend != "none"), read(estimated, extend == "both")
    found, remark = {}, ""
    if aligned:
        alignment = align(reference.notes, estimate.notes)
        estimate, found = alignment.onto_reference(estimate), alignment._asdict()
        remark = f"{estimated[0]}: aligned, with {alignment}"
    if first:
        reference, estimate = (side.between(-math.inf, first) for side in (reference, estimate))
    try:
        scores = score(reference, estimate)
    except PianoscribeError as error:
        raise PianoscribeError(f"{estimated[0]}: {error}") from error
    if not aligned and scores["note_f1"] < POOR_F1:
        alignment = align(reference.notes, estimate.notes)
        mended = score_notes(reference.notes, alignment.onto_reference(estimate).notes)["note_f1"]
        if mended > MENDED_F1:
            remark = (
                f"{estimated[0]}: it has {alignment} from its reference; "
                f"--align would raise its note F1 to {mended:.2f}"
            )
    return scores | found, remark, (reference, estimate)


def render(scores: dict[str, dict[str, float]], faults: list[str], style: str) -> str:
    table = pd.DataFrame.from_dict(scores, orient="index")
    if style == "json":
        whole = {"mean": table.mean().to_dict(), "recordings": scores, "not_scored": faults}
        return json.dumps(whole, indent=1)
    table = pd.concat([table, table.mean().to_frame("(mean)").T]).reset_index(names="recording")
    if style == "csv":
        return to_csv(table).rstrip()
    shown = "^recording|^note_(precision|recall)|^(?!soft|sustain_offset).*_f1$"
    return to_text(table.filter(regex=shown))
