import mido
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pianoscribe.errors import PianoscribeError
from pianoscribe.formats.midi_reader import read_midi
from pianoscribe.formats.midi_writer import TICKS_PER_SECOND, midi_bytes
from pianoscribe.notes import (
    Performance,
    clip_at_restrike,
    extend_by_pedal,
    make_notes,
    piano_roll,
    union,
)
from pianoscribe.transcription.lengths import for_notation, for_playback

spans = st.tuples(st.integers(0, 300), st.integers(1, 80))


@st.composite
def performances(draw):
    """Times on a grid of 1/64 s, so that ties are common and exact."""
    rows = draw(st.lists(st.tuples(spans, st.integers(60, 63), st.integers(1, 127)), max_size=25))
    notes = make_notes(*zip(*[(t / 64, (t + n) / 64, *r) for (t, n), *r in rows], strict=True))
    pedals = (np.cumsum(np.reshape(draw(st.lists(spans)), (-1, 2)), 1) / 64 for _ in range(2))
    return Performance(clip_at_restrike(notes), *map(union, pedals))


def through_midi(played, folder):
    (folder / "x.mid").write_bytes(midi_bytes(played))
    return read_midi(folder / "x.mid")


def assert_same_notes(left, right):
    np.testing.assert_allclose(left.tolist(), right.tolist(), atol=1 / TICKS_PER_SECOND)


@given(performances())
def test_notes_survive_midi(tmp_path_factory, played):
    back = through_midi(played, tmp_path_factory.getbasetemp())
    assert_same_notes(back.notes, played.notes)
    np.testing.assert_allclose(back.sustain, played.sustain)
    np.testing.assert_allclose(back.soft, played.soft)


@given(performances())
def test_pedal_extension_follows_its_definition(played):
    extended = extend_by_pedal(played.notes, played.sustain)
    for before, after in zip(played.notes, extended, strict=True):
        lift = [up for down, up in played.sustain if down <= before.offset < up]
        again = [
            n.onset for n in played.notes if n.pitch == before.pitch and n.onset > before.onset
        ]
        assert after.offset == min([*(lift or [before.offset]), *again])


@given(performances())
def test_playback_sounds_the_same_with_and_without_its_pedal(tmp_path_factory, played):
    written = through_midi(for_playback(played), tmp_path_factory.getbasetemp())
    assert_same_notes(written.sounding().notes, written.notes)
    assert written.notes.onset.tolist() == pytest.approx(played.notes.onset.tolist(), abs=1e-3)
    assert (written.notes.offset >= played.notes.offset - 1e-3).all()


@given(performances())
def test_playback_invents_no_lift(played):
    sustain = for_playback(played).sustain
    assert set(sustain[:, 1]) <= set(played.sustain[:, 1])
    assert (sustain[1:, 0] - sustain[:-1, 1] >= 0.06 - 1e-9).all()


def test_a_note_that_fades_under_the_pedal_does_not_lift_it():
    played = for_playback(Performance(make_notes([0, 0], [1, 3], [96, 40]), np.array([[0.1, 3]])))
    assert (played.sustain.tolist(), played.notes.offset.tolist()) == ([[0.1, 3]], [3, 3])


def test_notation_shortens_an_arpeggio_but_not_the_other_hand():
    notes = make_notes([0, 0, 0.5, 1], 3, [36, 60, 64, 67])
    short = for_notation(Performance(notes, np.array([[0.1, 3]])))
    assert short.notes.offset.tolist() == [3, 0.5, 1, 3]
    assert short.sounding().notes.tolist() == notes.tolist()


def test_roll_marks_the_frames_whose_centres_sound():
    roll = piano_roll(make_notes([0.1, 0], [0.35, 9], [21, 10]), 5, 10)
    assert roll[:, 0].tolist() == [False, True, True, True, False]
    assert roll.sum() == 3


def test_midi_as_it_really_comes(tmp_path):
    beat, message = 32767, mido.Message
    tempo = [
        mido.MetaMessage("set_tempo", tempo=t, time=d) for t, d in ((10**6, 0), (500000, beat))
    ]
    keys = [
        message("note_on", note=60, velocity=80),
        message("note_on", note=60, velocity=70, time=beat),  # struck before the old one's release
        message("note_on", note=60, velocity=0),
        message("note_on", note=60, velocity=0, time=beat),
        message("note_on", note=64, velocity=50, time=2000 * beat),  # never released
        message("note_on", channel=9, note=40, velocity=90, time=2 * beat),  # a drum
    ]
    pedal = [message("control_change", control=64, value=64, time=beat)]  # never lifted
    tracks = [mido.MidiTrack(track) for track in (tempo, keys, pedal)]
    mido.MidiFile(ticks_per_beat=beat, tracks=tracks).save(tmp_path / "x.mid")
    played = read_midi(tmp_path / "x.mid")
    expected = make_notes([0, 1, 1001.5], [1, 1.5, 1002.5], [60, 60, 64], [80, 70, 50])
    assert_same_notes(played.notes, expected)
    assert played.sustain.tolist() == [[1, 1002.5]]
    assert played.soft is None
    assert played.sounding().notes.offset.tolist() == [1, 1002.5, 1002.5]


@pytest.mark.parametrize("keep", [0, 10, 40])
def test_broken_midi_is_named(tmp_path, keep):
    whole = midi_bytes(Performance(make_notes(np.arange(9), np.arange(9) + 1, 60)))
    (tmp_path / "cut.mid").write_bytes(whole[:keep])
    with pytest.raises(PianoscribeError, match=r"cut\.mid: not a readable MIDI"):
        read_midi(tmp_path / "cut.mid")
