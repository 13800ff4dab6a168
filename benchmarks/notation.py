"""Scores that the workflow cannot give: `python -m benchmarks.notation --help`."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import click
import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.measure import save
from pianoscribe import Transcriber
from pianoscribe.corpus.entries import Entry, label_arrays
from pianoscribe.formats.files import read_json
from pianoscribe.metrics.matching import match
from pianoscribe.metrics.notation import measures
from pianoscribe.notation.musicxml import musicxml
from pianoscribe.notation.network import load_network
from pianoscribe.notation.notate import Choices, notate
from pianoscribe.scores.annotated import Annotated, unknown_writing
from pianoscribe.sound import SAMPLE_RATE
from pianoscribe.stages import provenance
from pianoscribe.stages.library import read_piano
from pianoscribe.synthesis import acoustics
from pianoscribe.synthesis.render import render

RATES = ("Pitch", "Missing", "Extra", "Onset", "Offset", "Mean")
"""The first figures of MUSTER's output. Its mean is of the five before."""
SECONDS, MOST_TAKES = 90, 2
MUSTER = """MUSTER

Error rates in %, of the shipped notation model on whole performances of ASAP's {split} split,
against ASAP's own scores. Beyer and Dai score against their corrected copies of those.
"""
FROM_AUDIO = f"""Notation from audio

The first {SECONDS} s of up to {MOST_TAKES} performances of each piece of ASAP's {{split}}
split, as means by piece. The audio is rendered on a sampled piano that the transcriber never
trained on, in a synthetic room. Staves are counted on the notes that were transcribed rightly.
"""


def error_rates(entry: Entry, script: Path) -> dict[str, float]:
    score = notate(load_network(), Annotated.of(label_arrays(entry)).played, Choices())
    with tempfile.TemporaryDirectory() as folder:
        reference, estimate, out = (Path(folder, name) for name in ("true", "ours", "out"))
        shutil.copy(Path(entry["midi"]).with_name("xml_score.musicxml"), f"{reference}.xml")
        estimate.with_suffix(".xml").write_bytes(musicxml(score, "score"))
        subprocess.run(["bash", script, reference, estimate, out], capture_output=True)
        figures = out.with_suffix(".txt").read_text().partition(":")[2].split()
    return {"piece": entry["piece"], **dict(zip(RATES, map(float, figures), strict=False))}


def through_audio(entry: Entry, piano: Path) -> list[dict[str, object]]:
    piece = Annotated.of(label_arrays(entry))
    played = piece.played.between(-1, SECONDS)
    writing = piece.writing[: len(played.notes)]
    dry = render(
        played.sounding(), read_piano(piano), SECONDS * SAMPLE_RATE, np.random.default_rng(0)
    )
    sound = acoustics.reverberate(dry, acoustics.invent_room(7), -8, np.zeros(2))
    heard = Transcriber(threads=1).transcribe(sound, SAMPLE_RATE)
    true, found = match(played.notes, heard.notes, offsets=False).T
    heard_writing = unknown_writing(len(heard.notes))
    heard_writing[found] = writing[true]
    beats = piece.beats[piece.beats["time"] < SECONDS]
    return [
        {"From": source, "piece": entry["piece"]}
        | measures(notate(load_network(), notes, Choices()), beats, labels)
        for source, notes, labels in (("MIDI", played, writing), ("Audio", heard, heard_writing))
    ]


@click.command()
@click.option(
    "--muster", type=Path, help="MUSTER's evaluate_XML_voicePlus.sh, with its programs built."
)
@click.option("--piano", type=Path, help="A folder of samples, for the scores from audio.")
@click.option("--split", type=click.Choice(["dev", "test"]), default="test", show_default=True)
def main(muster: Path | None, piano: Path | None, split: str) -> None:
    """Write results/asap/muster.md and from-audio.md. Build the corpus `asap` first."""
    entries = read_json(Path("work/asap/corpus/manifest.json"))["recordings"]
    entries = [e for e in entries if e["split"] == split and e["name"].startswith("asap/")]
    commit = f"\nCommit: {provenance.commit()}."
    if muster:
        table = pd.DataFrame(Parallel(-1)(delayed(error_rates)(entry, muster) for entry in entries))
        scored = table.dropna()
        means = {
            f"{len(scored)} of {len(table)} performances": scored[list(RATES)].mean(),
            f"{scored['piece'].nunique()} pieces": scored.groupby("piece").mean().mean(),
        }
        rows = [{"Mean over": name, **mean.map("{:.2f}".format)} for name, mean in means.items()]
        save(Path("results/asap/muster.md"), MUSTER.format(split=split) + commit, rows)
    if piano:
        takes = pd.DataFrame(entries).groupby("piece").head(MOST_TAKES).index
        found = Parallel(-1)(delayed(through_audio)(entries[take], piano) for take in takes)
        table = pd.DataFrame([line for lines in found for line in lines])
        means = table.groupby(["From", "piece"]).mean().groupby("From").mean()
        rows = means.map("{:.3f}".format).reset_index().to_dict("records")
        save(Path("results/asap/from-audio.md"), FROM_AUDIO.format(split=split) + commit, rows)


if __name__ == "__main__":
    main()
