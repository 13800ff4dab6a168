"""MAPS: `<piano>/MUS/MAPS_MUS-<piece>_<piano>.{wav,mid,txt}`, unpacked, zipped or downloaded."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pianoscribe.corpus import archive
from pianoscribe.corpus.recording import AUDIO_SUFFIXES, CorpusSettings, Found, Recording
from pianoscribe.corpus.splits import shuffled, without_shared_pieces
from pianoscribe.formats import midi
from pianoscribe.formats.folders import files_below

SYNTHETIC = ("AkPnBcht", "AkPnBsdf", "AkPnCGdD", "AkPnStgb", "SptkBGAm", "SptkBGCl", "StbgTGd2")
REAL = ("ENSTDkAm", "ENSTDkCl")
STEM = re.compile(r"MAPS_MUS-(?P<piece>.+)_(?P<piano>[A-Za-z0-9]+)")
LITERATURE_DEV_SHARE = 1 / 7
"""Of the synthetic pieces, as 30 of the 210 synthetic recordings are."""


class Settings(CorpusSettings):
    url: str | None = None
    pianos: list[str] = [*SYNTHETIC, *REAL]
    split: Literal["halves", "literature"] = "halves"


def find(settings: Settings, source: Path, unpacked: Path, out: Path) -> Found:
    files = [source] if source.is_file() else files_below(source)
    faults: dict[str, str] = {}
    if settings.path is None and settings.url:
        for piano in settings.pianos:
            faults |= archive.download(settings.url.replace("{piano}", piano), source, is_music)
        files = files_below(source)
    for file in [file for file in files if file.suffix.lower() == ".zip"]:
        members, damaged = archive.unpack(file, unpacked, is_music)
        files += members
        faults |= damaged
    found = read_layout(files, settings.pianos)
    split = in_halves if settings.split == "halves" else as_in_the_literature
    found.recordings = split(found.recordings, REAL, settings.split_seed)
    if not settings.leaky:
        found.recordings = without_shared_pieces(found.recordings)
    found.faults |= {Path(member).stem: fault for member, fault in faults.items()}
    return found


def is_music(member: str) -> bool:
    return STEM.fullmatch(Path(member).stem) is not None


def read_layout(files: list[Path], pianos: Collection[str]) -> Found:
    """Every recording, as one to train on. Only names count: folders differ between mirrors."""
    groups: dict[str, dict[str, Path]] = defaultdict(dict)
    for file in files:
        groups[file.stem].setdefault(file.suffix.lower(), file)
    found = Found()
    for name, group in sorted(groups.items()):
        match = STEM.fullmatch(name)
        if not match or match["piano"] not in pianos:
            continue
        if picked := found.pick(
            name, list(group.values()), audio=AUDIO_SUFFIXES, MIDI=midi.SUFFIXES, note=[".txt"]
        ):
            audio, labels, notelist = picked
            found.recordings.append(
                Recording(name, match["piece"], match["piano"], "train", audio, labels, notelist)
            )
    return found


def in_halves(recordings: list[Recording], real: Collection[str], seed: int) -> list[Recording]:
    """Synthetic pianos train, and the real pianos' pieces are halved into dev and test."""
    pieces = shuffled((r.piece for r in recordings if r.piano in real), seed)
    dev = pieces[: len(pieces) // 2]
    return [
        replace(r, split="dev" if r.piece in dev else "test") if r.piano in real else r
        for r in recordings
    ]


def as_in_the_literature(
    recordings: list[Recording], real: Collection[str], seed: int
) -> list[Recording]:
    """Every real recording is test, and dev is drawn from the pieces that no real piano plays."""
    tested = {r.piece for r in recordings if r.piano in real}
    pieces = shuffled((r.piece for r in recordings if r.piece not in tested), seed)
    dev = pieces[: max(1, round(LITERATURE_DEV_SHARE * len(pieces)))]
    return [
        replace(r, split="test" if r.piano in real else "dev" if r.piece in dev else "train")
        for r in recordings
    ]
