"""Decoding a recording in pieces gives what decoding it whole does."""

from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from pianoscribe import Transcriber
from pianoscribe.models.intervals import Found
from pianoscribe.models.runtime import runtime_of
from pianoscribe.notes import TRACKS
from pianoscribe.transcription.assemble import decode
from pianoscribe.transcription.decoders.base import decoder_class

FRAMES, RATE = 1200, 31.25


def evidence(events, decoding, rng, noise):
    """Noisy scores such as a trained network would give for (track, start, end) events."""
    scores = np.zeros((FRAMES, TRACKS, 6))
    scores[..., :3] = (-9, -9, -2) if decoding == "chain" else (-9, -9, -4)
    for track, start, end in events:
        scores[start, track, 0] = scores[end, track, 1] = 4
        scores[start:end, track, 2] *= -1
    scores = (scores + rng.normal(0, noise, scores.shape)).astype(np.float32)
    return scores[:, :88, 2:3] if decoding == "frames" else scores


def decoded(decoding, scores, cuts=()):
    return decode(
        decoder_class(decoding)({}), np.split(scores, sorted(cuts)), RATE, 0, FRAMES / RATE
    )


@pytest.mark.parametrize("decoding", ["chain", "heads", "frames"])
@settings(max_examples=15)
@given(st.integers(0, 999), st.sets(st.integers(1, FRAMES - 1), max_size=12))
@pytest.mark.filterwarnings("error")
def test_whole_against_segmented(decoding, seed, cuts):
    rng = np.random.default_rng(seed)
    events = [
        (track, start, end)
        for track in (0, 40, 87, 88)
        for start, end in pairwise(np.unique(rng.integers(FRAMES, size=rng.integers(2, 60))))
        if rng.random() < 0.6
    ]
    scores = evidence(events, decoding, rng, noise=1.2)
    whole, parts = decoded(decoding, scores), decoded(decoding, scores, cuts)
    np.testing.assert_allclose(parts.notes.tolist(), whole.notes.tolist(), atol=1e-4)
    if whole.sustain is not None:
        np.testing.assert_allclose(parts.sustain, whole.sustain, atol=1e-4)


@pytest.mark.parametrize("decoding", ["chain", "heads"])
def test_long_and_restruck_notes_come_out_whole(decoding):
    events = [(39, 50, 1050), (39, 1050, 1100)]
    scores = evidence(events, decoding, np.random.default_rng(0), noise=0)
    notes = decoded(decoding, scores, range(100, FRAMES, 100)).notes
    found = np.column_stack([notes.pitch - 21, notes.onset * RATE, notes.offset * RATE])
    np.testing.assert_allclose(found, events, atol=0.01)


def test_an_onset_split_between_two_frames_is_found_between_them():
    scores = evidence([(0, 100, 103)], "chain", np.random.default_rng(0), noise=0)
    scores[100:102, 0, 0], scores[100:103, 0, 2] = -4.3, 0
    (note,) = decoded("chain", scores).notes
    assert note.onset * RATE == pytest.approx(100.5, abs=0.02)
    assert 0.5 < note.confidence < 0.7


class Listener(torch.nn.Linear):
    """A stand-in for an interval model: A4 sounds wherever its segment of samples is loud."""

    decoding, thresholds, clip_frames = "intervals", {}, 40

    class front:
        sample_rate, hop, reach, follows_tuning = 16_000, 512, 256, False

        def __new__(cls, samples, cents):
            return np.abs(samples).reshape(-1, 512).mean(1)

    def find(self, segment):
        edges = np.flatnonzero(np.diff(np.r_[0, segment.numpy() > 0.03, 0])).reshape(-1, 2)
        events = torch.tensor([(48, a, min(b, len(segment) - 1)) for a, b in edges]).view(-1, 3)
        return Found(events, torch.zeros(len(events), 3), torch.ones(len(segment), TRACKS))


@settings(max_examples=15)
@given(st.integers(10, 60), st.integers(4, 1000))
def test_interval_models_join_notes_across_segments(start, length):
    sound = np.zeros(1100 * 512, np.float32)
    sound[start * 512 - 256 :][: length * 512] = np.tile([1, -1], length * 256)
    (note,) = Transcriber(runtime_of(Listener(1, 1)), threads=1).transcribe(sound, 16_000).notes
    assert [note.onset * RATE, note.offset * RATE] == pytest.approx([start, start + length])
