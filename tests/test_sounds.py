"""The harder clips of training: cut ones, quirky pianos and flourishes."""

import numpy as np
import pytest
from sounds import RATE

from pianoscribe.batches.cuts import cut
from pianoscribe.notes import Performance, make_notes, next_strike
from pianoscribe.synthesis import piano, quirks
from pianoscribe.synthesis.compose import flourish
from pianoscribe.synthesis.render import mix, voices


@pytest.mark.parametrize("faded", [False, True])
def test_a_cut_clip_labels_only_what_is_struck_in_it(faded):
    onsets = np.arange(-0.5, 4, 0.05)
    played = Performance(
        make_notes(onsets, 9.0, np.arange(len(onsets)) + 21), np.array([[-1, 9.0]])
    )
    sides = set()
    for seed in range(20):
        sound, kept = cut(np.ones(4 * RATE, np.float32), played, faded, np.random.default_rng(seed))
        softened = np.mean((sound > 0) & (sound < 1)) * 4
        assert 0.099 < softened < 3 if faded else softened < 0.021
        start, end = np.flatnonzero(sound)[[0, -1]] / RATE
        sides.add((start > 0, end < 3.99))
        struck = onsets[kept.notes.pitch - 21]
        assert set(onsets[(onsets > start) & (onsets < end - 0.02)]) <= set(struck)
        if start > 0:
            assert struck.min() > start - 0.031
            assert kept.notes.onset.min() > start - 1e-3
            assert kept.sustain[0, 0] == pytest.approx(start, abs=1e-3)
        if end < 3.99:
            assert struck.max() < end
            assert [kept.notes.offset.max(), kept.sustain[0, 1]] == pytest.approx([end] * 2, 1e-3)
    assert sides == {(True, False), (False, True), (True, True)}
    assert played.notes.offset.min() == 9


def test_a_restruck_string_rings_until_its_new_note_ends():
    rng, notes = np.random.default_rng(0), make_notes([0, 0.5], [0.5, 1.0], 60)
    tone = piano.Piano.of([(60, 64, np.sin(np.arange(4 * piano.RATE) * 0.07))])
    played = voices(Performance(notes), np.empty((0, 2)), tone, 46, rng)

    def first_note_levels():
        out = np.zeros(2 * RATE, np.float32)
        mix(out, tone.sound, played[:1])
        before, after, ended = (out[int(t * RATE) :][:800].std() for t in (0.4, 0.9, 1.4))
        return after / before, ended / before

    assert first_note_levels()[0] < 0.01
    quirks.ring_through_restrikes(played, notes, rng)
    after, ended = first_note_levels()
    assert 0.1 < after < 1
    assert ended < 0.01


def test_flourishes_are_fast_but_playable_and_reach_both_ends():
    pieces = [flourish(6, np.random.default_rng(seed)).notes for seed in range(40)]
    gaps = np.concatenate([next_strike(notes) - notes.onset for notes in pieces])
    assert 0.06 < gaps.min() < 0.1
    assert {21, 108} <= set(np.concatenate([notes.pitch for notes in pieces]))
