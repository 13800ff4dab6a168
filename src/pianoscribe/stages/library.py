"""Pack folders of sampled pianos, rooms and MIDI for the renderer."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from pianoscribe.corpus.recording import AUDIO_SUFFIXES
from pianoscribe.errors import PianoscribeError
from pianoscribe.formats import midi
from pianoscribe.formats.audio import Audio
from pianoscribe.formats.folders import files_below
from pianoscribe.formats.labels import read_labels
from pianoscribe.synthesis.library import Library
from pianoscribe.synthesis.piano import LEAD_SECONDS, RATE, Piano


def main(recipe: dict[str, Any], pianos: Path, rooms: Path, music: Path, out: Path) -> None:
    held_out = set(recipe["held_out"])
    instruments = [folder for folder in sorted(pianos.iterdir()) if folder.is_dir()]
    responses = files_of(rooms, AUDIO_SUFFIXES)
    if unknown := held_out - {f.name for f in instruments} - {f.stem for f in responses}:
        raise PianoscribeError(f"library.held_out: there is no piano or room {min(unknown)!r}")
    if not instruments:
        raise PianoscribeError(f"{pianos}: it holds no folder of samples")
    library = Library(
        [read_piano(folder) for folder in instruments if folder.name not in held_out],
        [Audio.from_file(file).read() for file in responses if file.stem not in held_out],
        Parallel(-1)(delayed(read_labels)(file) for file in files_of(music, midi.SUFFIXES)),
    )
    library.save(out)


def files_of(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    if files := [file for file in files_below(folder) if file.suffix.lower() in suffixes]:
        return files
    raise PianoscribeError(f"{folder}: it holds no {', '.join(suffixes)} files")


def read_piano(folder: Path) -> Piano:
    samples = []
    for file in files_of(folder, AUDIO_SUFFIXES):
        if not (match := re.fullmatch(r"(\d+)_(\d+)", file.stem)):
            raise PianoscribeError(f"{file}: a sample is named <pitch>_<velocity>")
        wave = from_attack(Audio.from_file(file).read(RATE))
        samples.append((int(match[1]), int(match[2]), wave))
    return Piano.of(samples)


def from_attack(wave: np.ndarray) -> np.ndarray:
    """Cut off a lead-in that is longer than any attack, which would put the note off its label."""
    attack = int(np.argmax(np.abs(wave) > 0.2 * np.abs(wave).max()))
    return wave[attack - 2 * round(LEAD_SECONDS * RATE) :] if attack > 0.04 * RATE else wave
