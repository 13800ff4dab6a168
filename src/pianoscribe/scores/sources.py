"""From the files of a piece to an annotated performance."""

import csv
import zlib
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np

from pianoscribe.errors import PianoscribeError
from pianoscribe.formats.midi_reader import read_midi
from pianoscribe.notation.outputs import UNWRITTEN
from pianoscribe.notes import Notes
from pianoscribe.scores import readers
from pianoscribe.scores.annotated import BEAT, Annotated, unknown_writing
from pianoscribe.scores.rubato import perform

SAME_ONSET_SECONDS = 0.02
LEAST_TEMPO_CHANGES = 8
"""A score's MIDI with fewer has no tempo worth following."""


def annotated(main: Path, source: Mapping[str, Any]) -> Annotated:
    """`source` has the `kind` of `main`, its further `files`, and any facts from the index."""
    files, clock = [Path(file) for file in source["files"]], None
    try:
        if source["kind"] == "performance":
            return performance(main, files, source["has_downbeats"])
        if source["kind"] == "midi":
            score, clock = readers.read_score_midi(main, source["pickup"])
            clock = clock if len(clock) > LEAST_TEMPO_CHANGES else None
        elif source["kind"] == "tables":
            score = readers.read_tables(main, *files)
        else:
            score = readers.read_musicxml(main)
        return perform(score, clock, np.random.default_rng(zlib.crc32(main.read_bytes())))
    except (ValueError, LookupError, EOFError, ParseError, ZeroDivisionError) as error:
        raise PianoscribeError(f"{main}: not readable as a score ({error})") from error


def performance(midi: Path, files: list[Path], has_downbeats: bool) -> Annotated:
    """`files` are its beats, and perhaps its alignment and its MusicXML."""
    played, beats = read_midi(midi), read_beats(files[0])
    if not has_downbeats:
        beats["is_downbeat"] = np.nan
    writing = aligned(played.notes, *files[1:]) if files[1:] else unknown_writing(len(played.notes))
    return Annotated(played, beats, writing)


def read_beats(path: Path) -> np.ndarray:
    """Lines that start with a time and end with a label such as `b` or `db,3/4,-2`."""
    rows = []
    for line in filter(str.strip, path.read_text("utf-8-sig").splitlines()):
        time, *_, label = line.split()
        kind, metre, fifths, *_ = [*label.split(","), "", ""]
        signature = readers.metre_of(metre) if metre else (np.nan, np.nan)
        rows.append((float(time), kind == "db", *signature, float(fifths or "nan")))
    beats = np.array(sorted(rows), BEAT)
    for name in ("numerator", "denominator", "fifths"):  # Each holds until the next.
        if len(given := np.flatnonzero(~np.isnan(beats[name]))):
            latest = (np.searchsorted(given, np.arange(len(beats)), side="right") - 1).clip(0)
            beats[name] = beats[name][given[latest]]
    return beats


def aligned(notes: Notes, alignment: Path, musicxml: Path) -> np.ndarray:
    """By ASAP's table, which gives each played note's pitch, onset and name in the score."""
    rows, written = score_writing(musicxml)
    writing = unknown_writing(len(notes))
    with alignment.open(newline="") as file:
        lines = [line for line in csv.DictReader(file, delimiter="\t") if line["onset"]]
    places = notes.pitch * 1e5 + notes.onset
    order = np.argsort(places)
    wanted = np.array([int(line["pitch"]) * 1e5 + float(line["onset"]) for line in lines])
    found = order[
        np.searchsorted(places[order], wanted - SAME_ONSET_SECONDS).clip(0, len(notes) - 1)
    ]
    is_found = np.abs(places[found] - wanted) < SAME_ONSET_SECONDS
    for line, index in zip(np.array(lines)[is_found], found[is_found], strict=True):
        if (name := line["xml_id"].partition("-")[0]) in rows:
            writing[index] = written[rows[name]]
        elif name == "insertion":
            writing["kind"][index] = UNWRITTEN
    return writing


@lru_cache(maxsize=2)
def score_writing(musicxml: Path) -> tuple[dict[str, int], np.ndarray]:
    score = readers.read_musicxml(musicxml)
    return {note.name: row for row, note in enumerate(score.notes)}, score.writing()
