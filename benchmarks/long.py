"""Long recordings and many files

`pianoscribe transcribe` as a whole process, one run each, on 44.1 kHz stereo. The last column is
the onset of the last note in the MIDI file, minus its true time.
"""

from pathlib import Path

from benchmarks.measure import BIN, Peers, Rows, command
from benchmarks.music import SECONDS, recording, ten_minutes
from pianoscribe.formats.midi_reader import read_midi


def run(folder: Path, peers: Peers) -> Rows:
    rows, ours = [], (BIN / "pianoscribe", "transcribe")
    last = ten_minutes()[0].notes[-1]
    for name, seconds in (("10 min.wav", 600), ("10 min.mp3", 600), ("3 hours.wav", 10_800)):
        cost = command(*ours, recording(folder / name, seconds), "-f", "-o", folder / "out.mid")
        found = read_midi(folder / "out.mid").notes
        late = found.onset[found.pitch == last.pitch][-1] - (last.onset + seconds - SECONDS)
        rows.append({"Input": name, **cost.cells(), "Last note, ms": f"{1000 * late:+.1f}"})
        (folder / name).unlink()
    for count in (10, 200):
        for number in range(count):
            recording(folder / f"{number}.wav", 5, start=5 * number % SECONDS)
        cost = command(*ours, folder, "-f")
        rows.append({"Input": f"a folder of {count} files of 5 s", **cost.cells()})
    return rows
