"""Transcription beside the peers

Whole processes on 44.1 kHz stereo WAV of composed music: the median of three runs, or one run for
transkun. basic-pitch runs its ONNX model. The last column is the time over that of `pianoscribe
transcribe` on the same file.
"""

from pathlib import Path

import soundfile

import pianoscribe
from benchmarks.measure import BIN, Peers, Rows, call, command
from benchmarks.music import recording


def run(folder: Path, peers: Peers) -> Rows:
    rows, out = [], folder / "out.mid"
    for seconds in (5, 60, 600):
        audio = recording(folder / f"{seconds}.wav", seconds)
        script = "import sys, pianoscribe; pianoscribe.transcribe(sys.argv[1]).save(sys.argv[2])"
        lines = {
            "pianoscribe transcribe": [BIN / "pianoscribe", "transcribe", audio, "-f", "-o", out],
            "pianoscribe, from Python": [BIN / "python", "-c", script, audio, out],
        }
        if where := peers.get("basic-pitch"):  # It refuses to overwrite.
            fresh = 'rm -f "$1"/*_basic_pitch.mid; exec "$0" "$@"'
            lines["basic-pitch"] = ["/bin/sh", "-c", fresh, where / "basic-pitch", folder, audio]
        if where := peers.get("harmonica"):
            lines["harmonica-amt nano"] = [
                where / "harmonica",
                "infer",
                audio,
                "-m",
                "nano",
                "-o",
                out,
            ]
        costs = {name: command(*line, repeats=3) for name, line in lines.items()}
        if (where := peers.get("transkun")) and seconds == 60:
            costs["transkun"] = command(where / "transkun", audio, out)
        for name, cost in costs.items():
            ratio = cost.seconds / costs["pianoscribe transcribe"].seconds
            rows.append(
                {"Audio": f"{seconds} s", "Tool": name, **cost.cells(), "Ratio": f"{ratio:.1f}"}
            )
        if seconds < 600:
            sound = soundfile.read(audio, dtype="float32")
            loaded = call(lambda sound=sound: pianoscribe.transcribe(*sound))
            rows.append(
                {
                    "Audio": f"{seconds} s",
                    "Tool": "an array, model loaded",
                    "Seconds": f"{loaded:.2f}",
                }
            )
    return rows
