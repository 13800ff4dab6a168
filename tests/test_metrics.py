import tracemalloc

import mir_eval
import numpy as np
import pandas as pd
import pytest

from pianoscribe.metrics import bootstrap, breakdown, frames
from pianoscribe.metrics.scores import PARTS, score, score_notes
from pianoscribe.notes import Performance, make_notes


def noisy_pair(seed, count, seconds, pitches):
    rng = np.random.default_rng(seed)
    onset, length = rng.uniform(1, seconds, count), rng.uniform(0.05, 1, count)
    pitch, velocity = rng.integers(40, 40 + pitches, count), rng.integers(20, 110, count)
    kept = rng.integers(count, size=count)
    moved = (onset[kept] + rng.normal(0, 0.03, count)).round(2)
    guess = (moved, moved + length[kept] * rng.lognormal(0, 0.2, count), pitch[kept])
    heard = velocity[kept] // 2 + rng.integers(10, size=count)
    return make_notes(onset.round(2), onset + length, pitch, velocity), make_notes(*guess, heard)


@pytest.mark.parametrize(("seed", "seconds", "pitches"), [(0, 60, 40), (1, 8, 3), (2, 40, 1)])
def test_scores_are_mir_evals_exactly(seed, seconds, pitches):
    pair = noisy_pair(seed, 900, seconds, pitches)
    sides = [
        (np.column_stack([n.onset, n.offset]), mir_eval.util.midi_to_hz(n.pitch), n.velocity)
        for n in pair
    ]
    plain = mir_eval.transcription.precision_recall_f1_overlap
    expected = {
        "note": plain(*sides[0][:2], *sides[1][:2], offset_ratio=None),
        "note_offset": plain(*sides[0][:2], *sides[1][:2]),
        "note_velocity": mir_eval.transcription_velocity.precision_recall_f1_overlap(
            *sides[0], *sides[1]
        ),
    }
    scores = score_notes(*pair)
    for metric, values in expected.items():
        assert 0 < values[2] < 1
        assert [scores[f"{metric}_{part}"] for part in PARTS] == list(values[:3])


@pytest.mark.parametrize("pitches", [1, 60])
def test_a_long_piece_needs_little_memory(pitches):
    pair = noisy_pair(0, 20_000, 3000, pitches)
    tracemalloc.start()
    assert score_notes(*pair)["note_f1"] > 0.4
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50 * 2**20


def test_activation_counts_seconds():
    scores = score_notes(make_notes([0, 0], [4, 4], [60, 62]), make_notes([3, 0], [6, 1], [60, 61]))
    assert (scores["activation_precision"], scores["activation_recall"]) == (1 / 4, 1 / 8)


def test_nothing_predicted_scores_zero():
    truth = Performance(make_notes([0], [1], [60]), np.array([[0.0, 1.0]]), np.empty((0, 2)))
    scores = score(truth, Performance(make_notes(), np.empty((0, 2)), np.empty((0, 2))))
    assert set(scores.values()) == {0}
    assert "sustain_onset_f1" in scores
    assert "soft_onset_f1" not in scores
    counted = frames.counts(np.zeros((5, 88)), np.ones((5, 88), np.uint8))
    assert not any(value.any() for value in frames.measures(counted).values())


def test_frame_counts_at_each_threshold():
    rng = np.random.default_rng(0)
    probability, roll = rng.random((50, 88)), rng.integers(2, size=(50, 88), dtype=np.uint8)
    probability[0] = 0.5
    counted, truth = frames.counts(probability, roll), roll > 0
    for threshold in (0.01, 0.5, 0.99):
        on = probability > threshold
        expected = [(on & truth).sum(), (on & ~truth).sum(), (~on & truth).sum()]
        assert counted[frames.at(threshold)].tolist() == expected
    measures = frames.measures(counted[frames.at(0.5)])
    assert measures["accuracy"] == pytest.approx(measures["f1"] / (2 - measures["f1"]))


def test_errors_by_length():
    truth = make_notes([0, 0, 5], [3, 0.2, 8], [60, 62, 60])
    fates = breakdown.outcomes(truth, make_notes([0.02], [1.52], [60]), "piano")
    table = breakdown.errors(fates).query("by == 'length'").set_index("group")
    assert table.loc["2 to 4", "note_recall"] == 0.5
    assert table.loc["2 to 4", "activation_recall"] == pytest.approx(0.25)
    assert breakdown.deviations(fates).set_index("ms")["onset"][[18, 22]].tolist() == [0, 1]


def test_intervals_resample_pieces_and_pair_rows():
    scores = pd.DataFrame(
        {"piece": list("aabcdefg"), "f": [0.1, 0.2, 0.9, 0.5, 0.3, 0.8, 0.6, 0.6]}
    )
    counts = bootstrap.weights(scores["piece"])
    assert (counts[:, 0] == counts[:, 1]).all()
    mean = bootstrap.mean_of("f")
    seeds = [scores.assign(f=scores["f"] + gain) for gain in (0.01, 0.03)]
    found = bootstrap.summary("f", bootstrap.draws(seeds, mean), bootstrap.draws([scores], mean))
    assert found["f_low"] < 0.4 < found["f"] == pytest.approx(0.52)
    assert found["f_high"] > 0.6
    assert found["f_sd"] == pytest.approx(0.01 * 2**0.5)
    assert [found["f_diff_low"], found["f_diff_high"]] == pytest.approx([0.02, 0.02])
