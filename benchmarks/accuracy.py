"""Score a model on real pianos, plain and degraded: `python -m benchmarks.accuracy --help`."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import click
import numpy as np
import pandas as pd
import soundfile
import soxr
from scipy import signal

from benchmarks import mistakes
from benchmarks.measure import save
from pianoscribe import Transcriber, digests
from pianoscribe.audio import SAMPLE_RATE, Audio
from pianoscribe.corpus import maestro, maps
from pianoscribe.corpus.labels import read_labels
from pianoscribe.folders import files_below
from pianoscribe.metrics.scores import first_seconds, score
from pianoscribe.notes import Performance
from pianoscribe.params import load_params
from pianoscribe.stages.library import read_piano
from pianoscribe.synthesis import acoustics, noises
from pianoscribe.synthesis.render import render
from pianoscribe.transcription.transcriber import SHIPPED_MODEL

SECONDS = 30
Clip = tuple[np.ndarray, Performance]
COLUMNS = {
    "note_precision": "Note P",
    "note_recall": "Note R",
    "note_f1": "Note F1",
    "note_offset_f1": "With offset",
    "note_velocity_f1": "With offset and velocity",
    "activation_f1": "Activation",
    "sustain_activation_f1": "Sustain activation",
}
ABOUT = f"""Accuracy of a model

In %, on the first {SECONDS} s of each recording, as a mean over recordings and against sounding
lengths. Detuning resamples the audio. The phone is a small room that training never hears, a 200 Hz
high-pass, automatic gain, noise 20 dB down and a 48 kbit/s MP3. The held-out piano plays the real
recordings' notes in the held-out rooms.
"""


def real(recordings: list) -> list[Clip]:
    clips = []
    for found in recordings:
        sound = Audio.from_file(Path(found.audio)).read()[: SECONDS * SAMPLE_RATE]
        labels = read_labels(found.midi, found.notelist)
        clips.append((sound, first_seconds(labels, len(sound) / SAMPLE_RATE)))
    return clips


def detuned(cents: int) -> Callable[[Clip], Clip]:
    speed = 2 ** (cents / 1200)
    return lambda clip: (soxr.resample(clip[0], speed, 1), clip[1].excerpt(0, np.inf, speed))


def through_phone(clip: Clip, room: np.ndarray | None) -> Clip:
    sound = clip[0] if room is None else acoustics.reverberate(clip[0], room, -3, np.zeros(2))
    sound = signal.sosfilt(signal.butter(4, 200, "highpass", fs=SAMPLE_RATE, output="sos"), sound)
    sound = noises.unit(acoustics.automatic_gain(sound, 0.6, 0.5))
    sound += 0.1 * noises.hiss(len(sound), np.random.default_rng(len(clip[1].notes)))
    with tempfile.TemporaryDirectory() as folder:
        # At 16 kHz, libsndfile's levels run from 160 down to 8 kbit/s.
        options = {"bitrate_mode": "CONSTANT", "compression_level": (160 - 48) / (160 - 8)}
        path = Path(folder, "phone.mp3")
        soundfile.write(path, 0.7 * sound / np.abs(sound).max(), SAMPLE_RATE, **options)
        return Audio.from_file(path).read(), clip[1]


def conditions(maps_folder: Path, table: Path) -> Iterator[tuple[str, str, list[Clip]]]:
    library = load_params(Path("params.yaml")).layout.library
    pianos = [p for p in Path(library.pianos).iterdir() if p.name in library.held_out]
    files = [f for f in files_below(Path(library.rooms)) if f.stem in library.held_out]
    rooms = [
        acoustics.reflections(Audio.from_file(f).read()) for f in files if "Piano" not in f.stem
    ]
    smallest = min(rooms, key=lambda room: np.arange(len(room)) @ room**2)
    found = maps.read_layout(files_below(maps_folder), maps.REAL, maps.REAL, 0, leaky=False)
    sets = {
        "MAPS, real": real(found.recordings),
        "MAESTRO": real(maestro.read_table(table).recordings),
    }
    for name, clips in sets.items():
        yield name, "as recorded", clips
        yield name, "40 cents flat", list(map(detuned(-40), clips))
        yield name, "40 cents sharp", list(map(detuned(40), clips))
        yield name, "phone", [through_phone(clip, smallest) for clip in clips]
        yield name, "phone, without its room", [through_phone(clip, None) for clip in clips]
    for folder in pianos:
        piano, rng, clips = read_piano(folder), np.random.default_rng(0), []
        for index, (sound, played) in enumerate(sets["MAESTRO"]):
            dry, room = render(played, piano, len(sound), rng), rooms[index % len(rooms)]
            clips.append((acoustics.reverberate(dry, room, -6, np.zeros(2)), played))
        yield "MAESTRO's notes", f"held-out piano {folder.name}", clips


@click.command()
@click.argument("maps_folder", type=click.Path(exists=True, path_type=Path))
@click.argument("maestro_csv", type=click.Path(exists=True, path_type=Path))
@click.option("--model", type=Path, default=SHIPPED_MODEL)
@click.option("--output", type=Path, default="results/shipped/accuracy.md", show_default=True)
def main(maps_folder: Path, maestro_csv: Path, model: Path, output: Path) -> None:
    """Score every real recording of MAPS_FOLDER, and every recording that MAESTRO_CSV lists."""
    transcriber, rows, errors = Transcriber(model), [], {}
    for name, condition, clips in conditions(maps_folder, maestro_csv):
        pairs = [(true, transcriber.transcribe(sound, SAMPLE_RATE)) for sound, true in clips]
        scores = pd.DataFrame(score(*pair) for pair in pairs)
        means = {heading: f"{100 * scores[key].mean():.1f}" for key, heading in COLUMNS.items()}
        rows.append({"Recordings": f"{name} ({len(clips)})", "Condition": condition, **means})
        if condition in ("as recorded", "phone"):
            errors[f"{name}, {condition}"] = mistakes.describe(pairs)
    about = f"{ABOUT}\nThe model's SHA-256 begins {digests.of_file(model)[:12]}."
    kinds = pd.DataFrame(errors).reset_index(names="Error").to_dict("records")
    save(output, about, rows, (mistakes.ABOUT, kinds))


if __name__ == "__main__":
    main()
