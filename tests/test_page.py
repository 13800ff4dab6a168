"""The page, as a musician uses it."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import soundfile
from browser import VIEWER, WIDTHS, opened, until
from click.testing import CliRunner
from scores import checked
from sounds import RATE, play

import pianoscribe
from pianoscribe.cli import main
from pianoscribe.formats.files import write
from pianoscribe.formats.midi_reader import read_midi
from pianoscribe.formats.midi_writer import midi_bytes
from pianoscribe.notes import Performance, make_notes

NAME = "<img src=x onerror=alert(1)> & 'é' <!--"
TIME = f"{VIEWER}.player.time"
EARS = f"""() => {{
  const {{ context, sides }} = {VIEWER}.player;
  const merger = new ChannelMergerNode(context, {{ numberOfInputs: 2 }});
  sides.reference.level.connect(merger, 0, 0);
  sides.notes.level.connect(merger, 0, 1);
  const splitter = merger.connect(new ChannelSplitterNode(context));
  const ear = () => new AnalyserNode(context, {{ fftSize: 32768 }});
  window.ears = [0, 1].map((side) => splitter.connect(ear(), side));
}}"""
HEARD = """() => {
  const samples = ears.map(() => new Float32Array(32768));
  ears.forEach((ear, side) => ear.getFloatTimeDomainData(samples[side]));
  return [ears[0].context.sampleRate, ...samples.map((side) => [...side])];
}"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def path(recording):
    heard = pickle.loads(pickle.dumps(pianoscribe.transcribe(recording)))
    heard.notes.confidence[:] = 1
    heard.notes.confidence[[4, 9]] = 0.6
    heard.save(f"{NAME}.html")
    return Path(f"{NAME}.html")


@WIDTHS
def test_playing_seeking_looping_and_saving(path, clean, width):
    with opened(path, width) as page:
        assert page.title() == page.inner_text("h1") == NAME
        page.get_by_role("button", name="Play").click()
        until(page, f"{TIME} > 400")
        page.get_by_role("button", name="Pause").click()

        roll = page.locator(".roll")
        x, y = page.evaluate(
            f"(r => [r.x(r.notes.onset[6] + 60), r.y(r.notes.pitch[6] - 0.5)])({VIEWER}.roll)"
        )
        roll.click(position={"x": x, "y": y})
        assert page.evaluate(TIME) == pytest.approx(1000 * clean.notes.onset[6] + 60, abs=30)
        assert f"velocity {clean.notes.velocity[6]} · confidence 100%" in page.inner_text(
            "output.note"
        )
        for key, note in (("n", 9), ("n", 4), ("p", 9)):
            page.keyboard.press(key)
            assert page.evaluate(TIME) == pytest.approx(1000 * clean.notes.onset[note], abs=2)
        assert "confidence 60%" in page.inner_text("output.note")

        until(page, "document.querySelector('#n9.sounding') !== null")
        page.locator("#n12 .notehead").click(force=True)
        assert page.evaluate(TIME) == pytest.approx(1000 * clean.notes.onset[12], abs=2)

        roll.focus()
        page.evaluate(f"{VIEWER}.seek(1000)")
        page.keyboard.press("[")
        page.evaluate(f"{VIEWER}.seek(1600)")
        page.keyboard.press("]")
        page.get_by_label("Speed").select_option("0.7")
        roll.press(" ")
        for condition in ("< 1200", "> 1400", "< 1200"):
            until(page, f"{TIME} {condition}")
        assert page.evaluate(
            f"(c => [c.playbackRate, c.preservesPitch])({VIEWER}.player.clock)"
        ) == [0.7, True]

        for kind, suffix in (("MIDI", "mid"), ("MusicXML", "musicxml")):
            with page.expect_download() as download:
                page.get_by_role("button", name=f"Save {kind}").click()
            download.value.save_as(f"saved.{suffix}")
    assert len(read_midi(Path("saved.mid")).notes) == len(clean.notes)
    assert checked(Path("saved.musicxml").read_bytes()).findtext(".//work-title") == NAME


def lags(page, count):
    """How much later each of the next notes is struck in the right ear than in the left."""
    found = []
    for _ in range(40 * count):
        page.wait_for_timeout(90)
        rate, *ears = page.evaluate(HEARD)
        onsets = [np.argmax(np.abs(ear) > 0.2 * np.abs(ear).max()) / rate for ear in ears]
        if min(onsets) > 0.1 and np.abs(ears).max(axis=1).min() > 0.02:
            found.append(onsets[1] - onsets[0])
        if len(found) == count:
            return found
    raise AssertionError("too few notes were heard in both ears")


def test_the_notes_sound_with_the_recording_and_a_hand_can_be_muted():
    onsets = np.arange(1, 40, 1.0)
    sound = play(Performance(make_notes(onsets, onsets + 0.15, 72, 80)), 41)
    soundfile.write("take.wav", sound, RATE)
    result = CliRunner().invoke(main, ["transcribe", "take.wav", "--page", "--start", "10.5"])
    assert result.stdout.split() == ["take.mid", "take.html"]
    with opened(Path("take.html")) as page:
        page.evaluate(f"{VIEWER}.seek(20_500)")
        page.keyboard.press("3")
        page.keyboard.press(" ")
        page.evaluate(EARS)
        assert abs(np.median(lags(page, 7))) < 0.03
        page.get_by_label("Right hand").uncheck()
        page.wait_for_timeout(900)
        for _ in range(4):
            page.wait_for_timeout(300)
            assert np.abs(page.evaluate(HEARD)[2]).max() < 1e-3


@WIDTHS
def test_evaluate_shows_hits_misses_and_false_notes(width):
    for name, pitches in (("true", [60, 62, 64]), ("mine", [60, 62, 65])):
        write(
            Path(f"{name}.mid"), midi_bytes(Performance(make_notes([0, 1, 2], [1, 2, 3], pitches)))
        )
    assert CliRunner().invoke(main, ["evaluate", "mine.mid", "true.mid", "--page"]).exit_code == 0
    with opened(Path("mine.evaluation.html"), width) as page:
        assert "2 found, 1 missed and 1 false" in page.inner_text("header")
        for expected in ("E4 · missed · 0:02.00", "F4 · false · 0:02.00"):
            page.keyboard.press("n")
            assert expected in page.inner_text("output.note")
        page.keyboard.press(" ")
        until(page, f"{TIME} > 2900 && !{VIEWER}.player.isPlaying")
