import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import soundfile
from click.testing import CliRunner
from PIL import Image
from sounds import RATE, agreement, encode

from pianoscribe.cli import main
from pianoscribe.formats.midi_reader import read_midi


@pytest.fixture(autouse=True)
def here(recording, monkeypatch):
    monkeypatch.chdir(recording.parent)


def transcribe(*arguments):
    return CliRunner().invoke(main, ["transcribe", *arguments], catch_exceptions=False)


def test_writes_midi_csv_and_picture(piece, tmp_path):
    result = transcribe("piece.wav", "--csv", "--picture")
    assert (result.exit_code, result.stdout.split()) == (0, ["piece.mid", "piece.csv", "piece.png"])
    played, table = read_midi(tmp_path / "piece.mid"), pd.read_csv("piece.csv")
    assert agreement(piece[0], played) > 0.9
    assert played.sounding().notes.tolist() == played.notes.tolist()
    assert sorted(table["velocity"]) == sorted(played.notes.velocity)
    assert table["confidence"].between(0.5, 1).all()
    assert len(Image.open("piece.png").getcolors()) > 10
    transcribe("piece.wav", "-o", "score.mid", "--lengths", "notation")
    shorter = read_midi(tmp_path / "score.mid").notes
    assert (shorter.offset - shorter.onset).sum() < (table["offset"] - table["onset"]).sum() - 1


def test_a_part_the_tuning_and_the_soft_pedal(piece, tmp_path):
    transcribe("piece.wav", "--start", "0:02.5", "--end", "6")
    played = read_midi(tmp_path / "piece.mid")
    assert agreement(piece[0].between(2.5, 6), played) > 0.9
    assert played.soft is None
    soundfile.write("piece.wav", piece[1], round(RATE * 415 / 440))
    result = transcribe("piece.wav", "-f", "--tuning", "415", "--soft-pedal")
    assert result.stderr.startswith("piece.wav: tuned to A = 41")
    assert read_midi(tmp_path / "piece.mid").soft is not None
    for bad in (["--start", "soon"], ["--start", "5", "--end", "4"], ["--tuning", "44"]):
        assert transcribe("piece.wav", *bad).exit_code == 2


def test_lost_sound_is_one_line(tmp_path):
    (tmp_path / "cut.wav").write_bytes((tmp_path / "piece.wav").read_bytes()[: 44 + 10 * RATE])
    result = transcribe("cut.wav")
    assert (result.exit_code, result.stdout) == (0, "cut.mid\n")
    assert result.stderr == "cut.wav: damaged or truncated; sound is lost from 0:05.00 to 0:08.00\n"


def test_never_replaces_a_users_file_or_the_input(tmp_path):
    (tmp_path / "piece.csv").write_text("mine")
    result = transcribe("piece.wav", "--csv", "--overwrite")
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert "piece.csv: it exists" in result.stderr
    assert sorted(file.name for file in tmp_path.iterdir()) == ["piece.csv", "piece.wav"]
    assert (tmp_path / "piece.csv").read_text() == "mine"
    shutil.copy("piece.wav", "sound.mid")
    assert "its own input" in transcribe("sound.mid", "-f").stderr
    assert transcribe("piece.wav", "-f", "-o", "piece.wav").exit_code == 2


def test_no_two_inputs_share_an_output(tmp_path):
    names = ["in/a.wav", "in/A.FLAC", "in/deep/a.wav", "other/a.wav", "other/b.x.wav"]
    for name in [*names, "in/.hidden.wav", "in/notes.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        soundfile.write(name, np.zeros(800), RATE, format="WAV")
    result = transcribe("in", "other", "in/a.wav", "-o", "out")
    expected = ["A.FLAC.mid", "a.wav.mid", "deep/a.mid", "a.wav-2.mid", "b.x.mid"]
    assert result.stdout.split() == [f"out/{name}" for name in expected]
    assert (result.exit_code, result.stderr.count("no notes found")) == (0, 5)
    assert not len(read_midi(tmp_path / "out/b.x.mid").notes)


def test_each_bad_file_gets_one_line_and_stops_no_other(tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.mp3").write_text("not a sound\n" * 99)
    encode(tmp_path / "mute.mp4", np.zeros(RATE), None, video=True)
    soundfile.write("nan.wav", np.r_[np.zeros(999), np.nan], RATE, "FLOAT")
    causes = {
        "empty.wav": "it is empty",
        "text.mp3": "not readable as audio",
        "mute.mp4": "it has no sound",
        "nan.wav": "NaN",
        "gone.wav": "there is no such file",
    }
    result = transcribe(*causes, "piece.wav", "-o", "out")
    assert (result.exit_code, result.stdout) == (1, "out/piece.mid\n")
    for line, (name, cause) in zip(result.stderr.splitlines(), causes.items(), strict=True):
        assert line.startswith(f"error: {name}: {cause}")
    assert [file.name for file in (tmp_path / "out").iterdir()] == ["piece.mid"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["-o", "piece.wav/x/y.mid"],
            "piece.wav/x/y.mid: cannot make its folder (Not a directory)",
        ),
        (["--model", "none.onnx"], "none.onnx: No such file or directory"),
        (["--model", "piece.wav"], "piece.wav: damaged, or not a pianoscribe model"),
    ],
)
def test_bad_outputs_and_models(arguments, message):
    result = transcribe("piece.wav", *arguments)
    assert (result.exit_code, result.stderr) == (1, f"error: {message}\n")


def test_needs_none_of_the_workflows_libraries():
    absent = ["torch", "scipy", "numba", "pandas", "librosa", "h5py", "pydantic", "matplotlib"]
    code = f"import sys; sys.modules |= dict.fromkeys({absent})\n"
    code += "from pianoscribe.cli import main; main()"
    command = [sys.executable, "-c", code, "transcribe", "piece.wav", "--csv", "--picture"]
    assert subprocess.run(command, capture_output=True, text=True).stdout.count("piece") == 3
