"""Scores and annotated performances, for the notation model. Each top folder is a set."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from pianoscribe.corpus import asap
from pianoscribe.corpus.recording import CorpusSettings, Found, Recording
from pianoscribe.corpus.splits import UNUSED, shuffled
from pianoscribe.formats import midi
from pianoscribe.formats.delimited import read_rows
from pianoscribe.formats.folders import files_below
from pianoscribe.scores.sources import annotated

MUSICXML = (".musicxml", ".xml", ".mxl")
TEST_SHARE, DEV_SHARE = 0.1, 0.05
TRUSTED_AGREEMENT = 0.9


class Settings(CorpusSettings):
    tested: list[str] | None = None
    """The sets whose test pieces are this corpus's. Those of the others are left out."""

    def kinds(self) -> tuple[str, ...]:
        return ("scores",)


def find(settings: Settings, source: Path, unpacked: Path, out: Path) -> Found:
    found, index = Found(annotator=annotated), read_index(source)
    for folder in sorted(path for path in source.iterdir() if path.is_dir()):
        if (folder / asap.TABLE).exists():
            own = list(asap.recordings(folder))
        else:
            own = with_splits(list(recordings(folder, index)), settings.split_seed)
        if settings.tested is not None and folder.name not in settings.tested:
            own = [replace(r, split=UNUSED) if r.split == "test" else r for r in own]
        found.recordings += own
    return found


def read_index(source: Path) -> dict[str, dict[str, str]]:
    if not (source / "index.csv").exists():
        return {}
    rows = read_rows(source / "index.csv", ("set", "piece"))
    return {f"{row['set']}/{row['piece']}": row for _, row in rows}


def recordings(folder: Path, index: dict[str, dict[str, str]]) -> Iterator[Recording]:
    for file in files_below(folder):
        stem = file.name.removesuffix(file.suffix).removesuffix(".notes")
        name = (folder.name / file.relative_to(folder)).with_name(stem).as_posix()
        facts, beats = index.get(name, {}), file.with_name(f"{stem}.beats.tsv")
        source: dict[str, Any]
        if file.suffix.lower() in midi.SUFFIXES and beats.exists():
            is_trusted = float(facts.get("downbeatsagree") or 1) > TRUSTED_AGREEMENT
            source = {"kind": "performance", "files": [str(beats)], "has_downbeats": is_trusted}
        elif file.suffix.lower() in midi.SUFFIXES:
            source = {
                "kind": "midi",
                "files": [],
                "pickup": float(Fraction(facts.get("pickup") or 0)),
            }
        elif file.name.endswith(".notes.csv"):
            source = {"kind": "tables", "files": [str(file.with_name(f"{stem}.bars.csv"))]}
        elif file.suffix.lower() in MUSICXML:
            source = {"kind": "musicxml", "files": []}
        else:
            continue
        yield Recording(name, name, folder.name, "train", None, str(file), score=source)


def with_splits(own: list[Recording], seed: int) -> list[Recording]:
    pieces = shuffled((recording.piece for recording in own), seed)
    test, dev = (max(1, round(share * len(pieces))) for share in (TEST_SHARE, DEV_SHARE))
    held_out = ["test"] * test + ["dev"] * dev if len(pieces) > 2 else []
    split_of = dict(zip(pieces, held_out, strict=False))
    return [replace(recording, split=split_of.get(recording.piece, "train")) for recording in own]
