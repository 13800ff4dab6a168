"""Scoring a piece

`pianoscribe evaluate` on two MIDI files as a whole process, and the scoring alone from Python.
"""

from pathlib import Path

import numpy as np

from benchmarks.measure import BIN, Peers, Rows, call, command
from pianoscribe.formats.midi_writer import midi_bytes
from pianoscribe.metrics.scores import score
from pianoscribe.notes import Performance, make_notes


def run(folder: Path, peers: Peers) -> Rows:
    rows, rng, files = [], np.random.default_rng(0), [folder / "a.mid", folder / "b.mid"]
    for count in (2_000, 20_000):
        onset, pitch = rng.uniform(1, count / 10, count), rng.integers(40, 90, count)
        moved = (onset + rng.normal(0, 0.02, count) for _ in files)
        pair = [Performance(make_notes(times, times + 0.3, pitch)) for times in moved]
        for file, played in zip(files, pair, strict=True):
            file.write_bytes(midi_bytes(played))
        cost = command(BIN / "pianoscribe", "evaluate", *files)
        alone = call(lambda pair=pair: score(*pair))
        rows.append({"Notes": f"{count:,}", **cost.cells(), "Scoring alone, s": f"{alone:.2f}"})
    return rows
