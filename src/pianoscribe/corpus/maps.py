"""MAPS: `<piano>/MUS/MAPS_MUS-<piece>_<piano>.{wav,mid,txt}`, unpacked, zipped or downloaded."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from pianoscribe import midi
from pianoscribe.corpus import archive
from pianoscribe.corpus.recording import (
    AUDIO_SUFFIXES,
    CorpusSettings,
    Found,
    Recording,
    shuffled,
)
from pianoscribe.folders import files_below

SYNTHETIC = ("AkPnBcht", "AkPnBsdf", "AkPnCGdD", "AkPnStgb", "SptkBGAm", "SptkBGCl", "StbgTGd2")
REAL = ("ENSTDkAm", "ENSTDkCl")
STEM = re.compile(r"MAPS_MUS-(?P<piece>.+)_(?P<piano>[A-Za-z0-9]+)")


class Settings(CorpusSettings):
    url: str | None = None
    pianos: list[str] = [*SYNTHETIC, *REAL]
    leaky: bool = False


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
    found = read_layout(files, settings.pianos, REAL, settings.split_seed, settings.leaky)
    found.faults |= {Path(member).stem: fault for member, fault in faults.items()}
    return found


def is_music(member: str) -> bool:
    return STEM.fullmatch(Path(member).stem) is not None


def read_layout(
    files: list[Path], pianos: Collection[str], real: Collection[str], seed: int, leaky: bool
) -> Found:
    """Synthetic pianos train; the real pianos' pieces are halved into dev and test.

    Only names count, not folders, which differ between mirrors. Unless `leaky`, a synthetic
    recording of a dev or test piece is marked `unused`.
    """
    groups: dict[str, dict[str, Path]] = defaultdict(dict)
    for file in files:
        groups[file.stem].setdefault(file.suffix.lower(), file)
    found = Found()
    real_pieces = set()
    for name, group in sorted(groups.items()):
        match = STEM.fullmatch(name)
        if not match or match["piano"] not in pianos:
            continue
        if match["piano"] in real:
            real_pieces.add(match["piece"])
        if picked := found.pick(
            name, list(group.values()), audio=AUDIO_SUFFIXES, MIDI=midi.SUFFIXES, note=[".txt"]
        ):
            found.recordings.append(
                Recording(name, match["piece"], match["piano"], "train", *picked)
            )
    dev = shuffled(real_pieces, seed)[: len(real_pieces) // 2]
    for index, recording in enumerate(found.recordings):
        if recording.piano in real:
            split = "dev" if recording.piece in dev else "test"
            found.recordings[index] = replace(recording, split=split)
        elif recording.piece in real_pieces and not leaky:
            found.recordings[index] = replace(recording, split="unused")
    return found
