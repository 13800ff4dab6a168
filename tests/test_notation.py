"""From performances to scores, with the shipped model."""

import io
import shutil
import subprocess
from pathlib import Path

import mido
import music21
import numpy as np
import pypdf
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from scores import assert_holds_every_note, checked, pitch_of

import pianoscribe
from pianoscribe.cli import main
from pianoscribe.formats.files import write
from pianoscribe.formats.midi_reader import read_midi
from pianoscribe.formats.midi_writer import midi_bytes
from pianoscribe.formats.notelist import notes_csv
from pianoscribe.notation.grid_midi import grid_midi
from pianoscribe.notation.musicxml import musicxml
from pianoscribe.notation.network import load_network
from pianoscribe.notation.notate import Choices, notate
from pianoscribe.notes import Performance, clip_at_restrike, make_notes
from pianoscribe.synthesis.compose import compose, flourish

BEAT = 0.5
TUNE = [[74, 67, 71], [72, 69, 66], [67, 71, 74], [79, 76, 72], [78, 74, 72], [71, 74, 67]] * 2
BASS = [43, 38, 43, 48, 38, 43] * 2
CHORDS = {43: (55, 59), 38: (54, 57), 48: (55, 60)}


def waltz(*more):
    """In G, with a pickup, and a downbeat at 1.5 s. `more` are (beat, beats, pitch)."""
    rows = [(-1, 1, 71, 66), *((*note, 70) for note in more)]
    for bar, (tune, bass) in enumerate(zip(TUNE, BASS, strict=True)):
        rows += [(3 * bar + beat, 1, pitch, 80 - 8 * bool(beat)) for beat, pitch in enumerate(tune)]
        rows.append((3 * bar, 1, bass, 72))
        rows += [(3 * bar + beat, 0.8, pitch, 50) for beat in (1, 2) for pitch in CHORDS[bass]]
    rows += [(36, 3, pitch, 70) for pitch in (43, 55, 67)]
    start, length, pitch, velocity = np.array(rows).T
    onset = 1.5 + BEAT * start + np.random.default_rng(0).normal(0, 0.006, len(rows))
    pedal = 1.5 + 3 * BEAT * np.arange(12)[:, None] + [0.15, 1.5]
    return Performance(
        clip_at_restrike(make_notes(onset, onset + 0.95 * BEAT * length, pitch, velocity)), pedal
    )


def score_of(played, **choices):
    score = notate(load_network(), played, Choices.of(**choices))
    root = checked(musicxml(score, "a title"))
    assert_holds_every_note(root, played.notes)
    return score, root


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(Path("take.mid"), midi_bytes(waltz()))


def command(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_a_waltz_is_written_as_one():
    score, root = score_of(waltz())
    assert score.summary() == "3/4, G major, 120 beats a minute"
    pickup, first, *rest = root.iter("measure")
    assert (pickup.get("implicit"), len(rest)) == ("yes", 12)
    written = [(pitch_of(n), n.findtext("type"), n.findtext("staff")) for n in first.iter("note")]
    left = [(pitch, "quarter", "2") for pitch in (43, 55, 59, 55, 59)]
    assert written == [(pitch, "quarter", "1") for pitch in TUNE[0]] + left
    assert {
        (p.findtext("step"), p.findtext("alter")) for p in root.iterfind(".//pitch[alter]")
    } == {("F", "1")}
    assert root.find(".//accidental") is None
    assert len(root.findall(".//pedal[@type='start']")) == 12
    assert 1 <= len(root.findall(".//dynamics")) <= 2


def test_triplets_trills_and_rolled_chords():
    triplet = [(7 + 1 / 3, 1 / 3, 72), (7 + 2 / 3, 1 / 3, 73)]
    trill = [(15 + n / 7, 1 / 7, 84 + 2 * (n % 2)) for n in range(14)]
    played = waltz(
        *triplet, *trill, *((36 + 0.09 * n, 2, p) for n, p in enumerate((71, 74, 79), 1))
    )
    _, root = score_of(played)
    assert {72, 73} <= {
        pitch_of(note) for note in root.iterfind(".//note[time-modification][pitch]")
    }
    assert root.find(".//trill-mark") is not None
    assert not {"32nd", "64th"} & {kind.text for kind in root.iter("type")}
    last = root.findall(".//measure")[-1]
    assert {71, 74, 79} <= {
        pitch_of(note) for note in last.iterfind("note/notations/arpeggiate/../..")
    }


@pytest.mark.parametrize("metre", ["4/4", "6/8", "2/2", "5/4", "7/8"])
def test_a_given_metre_and_key_hold_throughout(metre):
    score, root = score_of(waltz(), metre=metre, key="F# minor")
    assert score.summary().startswith(f"{metre}, F# minor")
    assert [len(root.findall(f".//{tag}")) for tag in ("time", "key")] == [1, 1]


@pytest.mark.parametrize("tempo", [40, 120, 240])
def test_a_given_tempo_chooses_the_beat(tempo):
    score, _ = score_of(waltz(), tempo=tempo)
    assert np.median(np.diff(score.grid.times)) == pytest.approx(60 / tempo, rel=0.05)


@pytest.mark.parametrize("downbeats", [[2.0], [5.0, 11.5], [0.4]])
def test_given_downbeats_start_bars(downbeats):
    grid = score_of(waltz(), metre="3/4", downbeats=downbeats)[0].grid
    assert all(abs(grid.times[grid.starts] - time).min() < 0.02 for time in downbeats)


strikes = st.tuples(st.integers(0, 900), st.integers(1, 400), st.integers(21, 108))


@settings(max_examples=120)
@given(
    st.lists(strikes, max_size=60),
    st.sampled_from([0.002, 0.01, 0.3]),
    st.sampled_from([None, "6/8", "3/16", "3/2"]),
)
def test_any_notes_give_a_valid_score_and_a_grid_that_sounds_the_same(
    tmp_path_factory, rows, unit, metre
):
    onset, length, pitch = np.reshape(rows, (-1, 3)).T
    played = Performance(clip_at_restrike(make_notes(onset * unit, (onset + length) * unit, pitch)))
    score, _ = score_of(played, metre=metre)
    write(path := tmp_path_factory.getbasetemp() / "grid.mid", grid_midi(score))
    by_key = [
        np.sort(p.notes[["pitch", "onset", "offset"]]).tolist() for p in (read_midi(path), played)
    ]
    np.testing.assert_allclose(*by_key, atol=1e-3)


@pytest.mark.parametrize("music", [compose, flourish])
def test_other_readers_open_a_score(music):
    score = notate(load_network(), music(40, np.random.default_rng(3)), Choices())
    write(Path("x.musicxml"), content := musicxml(score, "x"))
    root = checked(content)
    parsed = music21.converter.parse("x.musicxml", forceSource=True)
    assert len(parsed.flatten().pitches) == len(root.findall(".//pitch")) > 100
    if program := shutil.which("mscore3"):
        subprocess.run([program, "-platform", "offscreen", "x.musicxml", "-o", "x.mid"], check=True)
        assert len(read_midi(Path("x.mid")).notes) > 100


def test_the_command_says_what_it_chose_and_keeps_what_exists():
    result = command("notate", "take.mid")
    assert (result.stdout, result.stderr) == (
        "take.musicxml\n",
        "take.mid: 3/4, G major, 120 beats a minute\n",
    )
    for arguments in ([], ["-f"], ["-o", "take.musicxml"], ["-f", "-o", "take.mid"]):
        assert command("notate", "take.mid", *arguments).exit_code == 1
    for bad in (["--metre", "3"], ["--key", "H"], ["--tempo", "0"], ["-o", "x.txt"]):
        assert command("notate", "take.mid", *bad).exit_code == 2
    assert (
        "nothing is played near"
        in command("notate", "take.mid", "-o", "y.xml", "--downbeat", "9:00").stderr
    )
    write(Path("notes.csv"), notes_csv(waltz().notes))
    title = "<b>&amp;\0 é"
    assert "3/4, Eb major" in command("notate", "notes.csv", "--key", "Eb", "--title", title).stderr
    assert checked(Path("notes.musicxml").read_bytes()).findtext(".//work-title") == "<b>&amp;  é"


def test_a_grid_has_bars_and_hands():
    assert command("notate", "take.mid", "-o", "grid.mid").exit_code == 0
    midi = mido.MidiFile("grid.mid")
    assert [track.name for track in midi.tracks[1:]] == ["Right hand", "Left hand"]
    ticks = np.cumsum([message.time for message in midi.tracks[2]]) / midi.ticks_per_beat
    basses = ticks[[m.type == "note_on" and m.note in CHORDS for m in midi.tracks[2]]]
    np.testing.assert_allclose(basses, 3 * np.arange(1, 14), atol=0.05)
    np.testing.assert_allclose(read_midi(Path("grid.mid")).sustain, waltz().sustain, atol=1e-3)


def test_notes_that_a_piano_lacks_and_no_notes():
    write(Path("band.mid"), midi_bytes(Performance(make_notes([0, 1], [1, 2], [3, 125]))))
    write(Path("none.mid"), midi_bytes(Performance(make_notes())))
    assert command("notate", "band.mid").exit_code == 0
    assert sorted(
        {
            pitch_of(n)
            for n in checked(Path("band.musicxml").read_bytes()).iterfind(".//note[pitch]")
        }
    ) == [27, 101]
    assert "no notes" in command("notate", "none.mid").stderr
    assert checked(Path("none.musicxml").read_bytes()).find(".//pitch") is None


def test_from_a_recording_to_musicxml_and_pdf(recording):
    heard = pianoscribe.transcribe(recording)
    heard.save("python.musicxml", metre="4/4")
    assert_holds_every_note(checked(Path("python.musicxml").read_bytes()), heard.notes)
    result = command("transcribe", "piece.wav", "--score", "--metre", "3/4")
    assert (result.stdout.split(), "piece.wav: 3/4, " in result.stderr) == (
        ["piece.mid", "piece.musicxml"],
        True,
    )
    assert "skipped" in command("transcribe", "piece.wav", "--score", "--metre", "3/4").stderr
    assert command("transcribe", "piece.wav", "--metre", "3/4").exit_code == 2
    assert command("transcribe", "piece.wav", "-o", "x.pdf").stdout == "x.pdf\n"
    (page,) = pypdf.PdfReader(io.BytesIO(Path("x.pdf").read_bytes())).pages
    assert "piece" in page.extract_text()
    assert len(page.get_contents().get_data()) > 20_000
