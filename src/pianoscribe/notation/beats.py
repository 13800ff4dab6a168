"""Finding the beats: the best path through the chords, on which the tempo changes little.

A step of the path goes from one chord to a later one in one or more beats, since a beat may fall
in a rest or under a tie.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pianoscribe.notation.outputs import PERIODS
from pianoscribe.notation.reading import Reading

LOG_PERIODS = np.log(PERIODS)
STEPS_IN_A_BIN = 2
TEMPOS = np.linspace(LOG_PERIODS[0], LOG_PERIODS[-1], STEPS_IN_A_BIN * (len(PERIODS) - 1) + 1)
"""The states: logarithms of the period."""
SPANS = np.array([1, 2, 3, 4, 6, 8])
REACH = 40
"""The most candidates that one step may pass over."""
LEAST_ODDS, ALWAYS_EVERY = -6.0, 8
"""Chords that are less likely on a beat are no candidates, but for one in so many."""
BEAT_BIAS, SILENT_BEAT_COST, PERIOD_WEIGHT, WORST_PERIOD = 2.0, 1.0, 0.5, -6.0
CHANGE_WEIGHT, WORST_CHANGE = 3.0, 5.0
UNCOVERED_COST = 3.0
GIVEN, GIVEN_TEMPO_RANGE, GIVEN_TEMPO_WEIGHT, GIVEN_SECONDS = 1000.0, 0.25, 40.0, 0.15
LONGEST_PERIOD = 4.0
EASY_PERIOD, EASY_WEIGHT = 0.55, 1.0
"""People count at about this pace, other things being equal."""


class Beats(NamedTuple):
    times: np.ndarray
    chords: np.ndarray
    """The chord on each beat, or -1."""


class Candidates(NamedTuple):
    times: np.ndarray
    chords: np.ndarray
    odds: np.ndarray
    fit: np.ndarray
    """(candidates, tempos): how well each tempo suits all that comes before the candidate."""
    elapsed: np.ndarray
    """The beats before it, as the network expects them."""


def find_beats(reading: Reading, period: float | None, downbeats: Sequence[float]) -> Beats:
    """The beats cover every note. `period` and `downbeats` are the user's."""
    found = candidates(reading, period, downbeats)
    path = search(found)
    times, chords = [found.times[path[0][0]]], [found.chords[path[0][0]]]
    for node, span in path[1:]:
        span = max(span, int(np.ceil((found.times[node] - times[-1]) / LONGEST_PERIOD)))
        times += np.linspace(times[-1], found.times[node], span + 1)[1:].tolist()
        chords += [*[-1] * (span - 1), found.chords[node]]
    usual = period or PERIODS[reading.of_chords["period"].sum(axis=0).argmax()]
    return covering(Beats(np.array(times), np.array(chords)), reading.chords.times, usual)


def candidates(reading: Reading, period: float | None, downbeats: Sequence[float]) -> Candidates:
    times, odds = reading.chords.times, reading.odds("beat") + BEAT_BIAS
    likelihood = reading.of_chords["period"].astype(float)
    expected = np.exp(np.exp(likelihood) @ LOG_PERIODS) if period is None else period
    likelihood = np.maximum(likelihood - likelihood.max(axis=1, keepdims=True), WORST_PERIOD)
    if not period:
        likelihood = likelihood - EASY_WEIGHT * (LOG_PERIODS - np.log(EASY_PERIOD)) ** 2
    else:
        off = np.abs(LOG_PERIODS - np.log(period)) - GIVEN_TEMPO_RANGE
        likelihood = likelihood - GIVEN_TEMPO_WEIGHT * off.clip(0)
    worth = np.minimum(np.diff(times, append=times[-1]) / expected, 1)
    between_bins = np.array([np.interp(TEMPOS, LOG_PERIODS, unit) for unit in np.eye(len(PERIODS))])
    fit = np.vstack([0 * TEMPOS, (worth[:, None] * likelihood).cumsum(axis=0) @ between_bins])
    elapsed = np.append(0, worth.cumsum())

    nodes = {
        i: (times[i], odds[i])
        for i in range(len(times))
        if odds[i] > LEAST_ODDS or i % ALWAYS_EVERY == 0
    }
    in_rests = []
    for time in downbeats:
        nearest = int(np.abs(times - time).argmin())
        if abs(times[nearest] - time) < GIVEN_SECONDS:
            nodes[nearest] = (times[nearest], GIVEN)
        else:
            in_rests.append((time, GIVEN, -1))
    rows = sorted({*((*node, index) for index, node in nodes.items()), *in_rests})
    at, own_odds, chords = map(np.array, zip(*rows, strict=True))
    before = np.searchsorted(times, at)
    return Candidates(at, chords, own_odds, PERIOD_WEIGHT * fit[before], elapsed[before])


def search(found: Candidates) -> list[tuple[int, int]]:
    """The candidates on the best path, each with the beats since the one before."""
    count, states = len(found.times), np.arange(len(TEMPOS))
    change = np.minimum(CHANGE_WEIGHT * np.abs(TEMPOS[:, None] - TEMPOS), WORST_CHANGE)
    # For a step that leaves each candidate at each tempo: the best score so far, and its last step.
    leaving = np.empty((count, len(TEMPOS)))
    steps = np.zeros((count, len(TEMPOS), 3), np.int32)
    for node in range(count):
        leaving[node] = -UNCOVERED_COST * max(found.elapsed[node] - 1, 0)
        if node:
            earlier = np.arange(max(node - REACH, 0), node)[:, None]
            log_period = np.log((found.times[node] - found.times[earlier]) / SPANS)
            tempo = np.rint(np.interp(log_period, TEMPOS, states)).astype(int)
            total = leaving[earlier, tempo] + found.fit[node, tempo] - found.fit[earlier, tempo]
            total -= SILENT_BEAT_COST * (SPANS - 1) + CHANGE_WEIGHT * np.abs(
                log_period - TEMPOS[tempo]
            )
            good = np.flatnonzero(total > total.max() - WORST_CHANGE)
            options = total.ravel()[good, None] - change[tempo.ravel()[good]]
            best, score = good[options.argmax(axis=0)], options.max(axis=0)
            row, column = np.divmod(best, len(SPANS))
            is_better = score > leaving[node]
            steps[node] = np.column_stack(
                [earlier[row, 0], tempo[row, column], SPANS[column] * is_better]
            )
            leaving[node] = np.maximum(score, leaving[node])
        leaving[node] += found.odds[node]
    ending = leaving - UNCOVERED_COST * (found.elapsed[-1] - found.elapsed - 1).clip(0)[:, None]
    node, state = map(int, np.unravel_index(ending.argmax(), ending.shape))
    path = []
    while True:
        before, state, span = steps[node, state].tolist()
        path.append((node, span))
        if not span:
            return path[::-1]
        node = before


def covering(beats: Beats, chords: np.ndarray, usual: float) -> Beats:
    """With beats added at both ends, so that every chord lies between two."""
    periods = np.diff(beats.times) if len(beats.times) > 1 else np.array([usual])
    first, last = np.median(periods[:3]), np.median(periods[-3:])
    before = int(np.ceil(max(beats.times[0] - chords[0], 0) / first))
    after = int(max(chords[-1] - beats.times[-1], 0) / last) + 1
    early, late = first * np.arange(-before, 0), last * np.arange(1, after + 1)
    times = np.concatenate([beats.times[0] + early, beats.times, beats.times[-1] + late])
    return Beats(times, np.pad(beats.chords, (before, after), constant_values=-1))
