import dataclasses

import numpy as np
import pytest
import soxr
from sounds import RATE, agreement, play

import pianoscribe
from pianoscribe import Transcriber
from pianoscribe.notes import Performance, make_notes
from pianoscribe.params.rows import SHIPPED_WEIGHTS
from pianoscribe.synthesis import noises


def heard(onsets, length, pitches, timbre=500):
    played = Performance(make_notes(onsets, onsets + length, pitches, 75))
    return played, pianoscribe.transcribe(play(played, onsets[-1] + length + 1, timbre), RATE)


def test_a_piece_with_its_pedal(piece):
    found = pianoscribe.transcribe(piece[1], RATE)
    assert agreement(piece[0], found) > 0.93
    assert agreement(piece[0], found, "note_offset_f1") > 0.75
    score = found.to_pretty_midi().instruments[0]
    assert [(n.start, n.pitch) for n in score.notes] == found.notes[["onset", "pitch"]].tolist()
    assert len(score.control_changes) == 2 * len(found.sustain) > 0
    assert (found.sustain[1:, 0] - found.sustain[:-1, 1]).min() >= 0.06 - 1e-9


@pytest.mark.parametrize("timbre", [500, 501, 502])
def test_every_key_is_heard_alone(timbre):
    played, result = heard(0.5 + np.arange(88) * 0.8, 0.6, np.arange(21, 109), timbre)
    assert set(result.notes.pitch) == set(played.notes.pitch)
    assert agreement(played, result) > 0.95


@pytest.mark.parametrize(("gap", "pitches"), [(0.075, [72, 74] * 12), (0.11, [60] * 24)])
def test_trills_and_repeats(gap, pitches):
    assert agreement(*heard(0.5 + np.arange(24) * gap, gap * 0.7, pitches)) > 0.95


@pytest.mark.parametrize("timbre", [500, 501, 502])
def test_a_chord_that_fades_in_is_not_struck(timbre):
    onsets = np.array([0, 0, 0, 0, 3.5])
    played = Performance(make_notes(onsets, onsets + 3, [43, 55, 62, 71, 60], 90))
    sound = play(played, 7, timbre)[RATE // 2 :]
    sound[: RATE // 2] *= np.linspace(0, 1, RATE // 2)
    assert pianoscribe.transcribe(sound, RATE).notes.pitch.tolist() == [60]


@pytest.mark.parametrize("pitch", [28, 60, 100])
def test_a_note_at_the_very_start_is_kept(pitch):
    assert heard(np.zeros(1), 1, pitch)[1].notes.pitch.tolist() == [pitch]


@pytest.mark.parametrize("cents", [-40, 40])
def test_a_piano_out_of_tune(piece, cents):
    speed = 2 ** (cents / 1200)
    found = pianoscribe.transcribe(soxr.resample(piece[1], speed, 1), RATE)
    assert agreement(piece[0].excerpt(0, 9, speed), found) > 0.9


@pytest.mark.parametrize("noise", [noises.voice, noises.knocks, noises.hum])
def test_noises_before_the_playing(piece, noise):
    before = np.concatenate([0.03 * noise(8 * RATE, np.random.default_rng(n)) for n in range(5)])
    found = pianoscribe.transcribe(np.concatenate([before, piece[1]]), RATE)
    assert (found.notes.onset < 40).sum() <= 1


def test_windows_threads_and_runtime_change_nothing(piece):
    sound = np.tile(piece[1], 3)
    usual = pianoscribe.transcribe(sound, RATE).notes.tolist()
    small = dataclasses.replace(Transcriber().runtime, window=70)
    for transcriber in (Transcriber(small, threads=3), Transcriber(SHIPPED_WEIGHTS, threads=1)):
        np.testing.assert_allclose(
            transcriber.transcribe(sound, RATE).notes.tolist(), usual, atol=2e-3
        )
