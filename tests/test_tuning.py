"""Pianos that are not at 440 Hz get the names that were played."""

from functools import cache

import numpy as np
import pytest
import soxr
from sounds import RATE, agreement, play

import pianoscribe
from pianoscribe.synthesis.compose import compose


@cache
def music():
    played = compose(12, np.random.default_rng(8)).sounding()
    sound = play(played, 12)
    own = pianoscribe.transcribe(sound, RATE).tuning[0].cents
    return played, sound, own


def detuned(cents):
    played, sound, own = music()
    speed = 2 ** ((cents - own) / 1200)
    return played.excerpt(0, 99, speed), soxr.resample(sound, speed, 1)


@pytest.mark.parametrize("pause", [0, 2])
def test_each_passage_has_its_own_tuning(pause):
    (first, sharp), (second, flat) = detuned(35), detuned(-35)
    heard = pianoscribe.transcribe(np.concatenate([sharp, np.zeros(pause * RATE), flat]), RATE)
    joint = len(sharp) / RATE + pause
    assert agreement(first, heard.between(0, joint)) > 0.9
    assert agreement(second.shifted(joint), heard.between(joint, 99)) > 0.9
    assert [tuning.cents for tuning in heard.tuning] == pytest.approx([35, -35], abs=5)
    assert heard.tuning[1].start == pytest.approx(joint, abs=1.5)


def test_continuous_playing_never_crosses_a_semitone():
    parts = [detuned(cents) for cents in (-42, -46, -50, -54)]
    heard = pianoscribe.transcribe(np.concatenate([sound for _, sound in parts]), RATE)
    start = 0
    for played, sound in parts:
        end = start + len(sound) / RATE
        assert agreement(played.shifted(start), heard.between(start, end)) > 0.85
        start = end


def test_a_piano_at_415():
    played, sound = detuned(1200 * np.log2(415 / 440))
    assert agreement(played, pianoscribe.transcribe(sound, RATE)) < 0.2
    heard = pianoscribe.transcribe(sound, RATE, tuning=415)
    assert agreement(played, heard) > 0.9
    assert heard.tuning[0].hz == pytest.approx(415, abs=1)
