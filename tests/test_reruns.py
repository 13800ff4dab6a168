"""A second run over the same recordings, and a run that is ended."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import mido
import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from sounds import RATE

from pianoscribe.cli import main


@pytest.fixture(autouse=True)
def here(piece, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    soundfile.write("in/take.wav", piece[1][: 2 * RATE], RATE)


def transcribe(*arguments):
    return CliRunner().invoke(main, ["transcribe", *arguments], catch_exceptions=False)


def listing():
    return sorted(os.listdir("in"))


def test_what_is_done_is_skipped_also_when_a_file_was_added(piece):
    assert transcribe("in", "--csv").exit_code == 0
    again = transcribe("in", "--csv")
    assert (again.exit_code, again.stdout) == (0, "")
    assert again.stderr == "in/take.wav: skipped; already transcribed as in/take.mid\n"
    soundfile.write("in/take.flac", piece[1][2 * RATE : 4 * RATE], RATE)
    assert transcribe("in").stdout == "in/take.flac.mid\n"
    assert transcribe("in").stderr.count("skipped") == 2
    assert listing() == ["take.csv", "take.flac", "take.flac.mid", "take.mid", "take.wav"]


def test_other_audio_or_options_are_not_taken_for_done(piece):
    transcribe("in")
    assert "--overwrite replaces it" in transcribe("in", "--lengths", "notation").stderr
    soundfile.write("in/take.wav", piece[1][2 * RATE : 4 * RATE], RATE)
    assert transcribe("in").exit_code == 1
    assert transcribe("in", "--overwrite").stdout == "in/take.mid\n"


@pytest.mark.parametrize("is_edited", [False, True], ids=["the user's own", "edited"])
def test_only_our_own_unedited_midi_is_replaced(is_edited):
    midi = mido.MidiFile(tracks=[[]])
    if is_edited:
        transcribe("in")
        midi = mido.MidiFile("in/take.mid")
    midi.tracks[0].insert(len(midi.tracks[0]) // 2, mido.Message("note_on", note=99))
    midi.save("in/take.mid")
    before = Path("in/take.mid").read_bytes()
    for arguments in (["in"], ["in", "-f"], ["in/take.wav", "-o", "in/take.mid"]):
        result = transcribe(*arguments)
        assert (result.exit_code, "another folder" in result.stderr) == (1, True)
        assert Path("in/take.mid").read_bytes() == before
    assert transcribe("in/take.wav", "-o", "in/take.mid", "-f").exit_code == 0
    assert Path("in/take.mid").read_bytes() != before


def test_nothing_in_a_folder_is_passed_over_without_a_word():
    for name in ("take.xyz", ".hidden.wav", "...and then.wav"):
        shutil.copy("in/take.wav", f"in/{name}")
    for name in ("up", "again"):
        Path("in", name).symlink_to(".." if name == "up" else ".")
    result = transcribe("in")
    assert result.stdout.splitlines() == ["in/...and then.mid", "in/take.mid"]
    assert "take.xyz, .hidden.wav" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_partial_file(piece, number):
    soundfile.write("in/take.wav", np.tile(piece[1], 60), RATE)
    command = [sys.executable, "-c", "from pianoscribe.cli import main; main()", "transcribe", "in"]

    def heed_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=heed_interrupts) as process:
        while len(listing()) == 1 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
        assert b"Traceback" not in process.communicate()[1]
    assert (process.returncode, listing()) == (-number, ["take.wav"])
