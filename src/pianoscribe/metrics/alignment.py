"""Finding the offset and the clock drift between two accounts of one performance.

Every pair of notes on one key votes for the offset that would make them coincide, once for each
drift that is tried. The winner is then refined by least squares.
"""

from typing import NamedTuple

import numpy as np

from pianoscribe.metrics.matching import expand_ranges, match
from pianoscribe.notes import Notes, Performance

MOST_DRIFT = 0.02
BIN_SECONDS = 0.04
VOTERS, MOST_PAIRS = 300, 200_000
LEAST_VOTERS = 20
LEAST_DRIFT_SECONDS = 0.015
"""A drift that adds up to less than this over the piece is only the scatter of the onsets."""
REFINEMENTS = 3


class Alignment(NamedTuple):
    """A time `t` of the reference is `offset + (1 + drift) * t` in the estimate."""

    offset: float = 0.0
    drift: float = 0.0

    def onto_estimate(self, reference: Performance) -> Performance:
        return reference.shifted(self.offset, 1 + self.drift)

    def onto_reference(self, estimate: Performance) -> Performance:
        return estimate.shifted(-self.offset / (1 + self.drift), 1 / (1 + self.drift))

    def __str__(self) -> str:
        clock = f" and a clock drift of {100 * self.drift:+.3f}%" if self.drift else ""
        return f"an offset of {self.offset:+.3f} s{clock}"


def align(reference: Notes, estimate: Notes) -> Alignment:
    """The alignment under which most onsets agree, which means little if they are still few."""
    alignment = vote(reference, estimate)
    for _ in range(REFINEMENTS):
        moved = alignment.onto_estimate(Performance(reference)).notes
        in_reference, in_estimate = match(moved, estimate, offsets=False).T
        if len(in_reference):
            times = reference.onset[in_reference]
            alignment = fit(times, estimate.onset[in_estimate] - times)
    return alignment


def vote(reference: Notes, estimate: Notes) -> Alignment:
    times, lags = pairs_on_one_key(reference, estimate)
    if not len(times):
        return Alignment()
    middle, half_length = (times.max() + times.min()) / 2, np.ptp(times) / 2
    steps = int(MOST_DRIFT * half_length / BIN_SECONDS)
    best_votes, best = 0, Alignment()
    for step in sorted(range(-steps, steps + 1), key=abs):  # So that a tie goes to less drift.
        drift = step * BIN_SECONDS / half_length if step else 0.0
        bins = np.floor((lags - drift * (times - middle)) / BIN_SECONDS).astype(int)
        lowest = bins.min()
        # Neighbouring bins count together, since the truth may lie on their border.
        votes = np.convolve(np.bincount(bins - lowest), [1, 1])
        if votes.max() > best_votes:
            winners = (lowest + np.flatnonzero(votes == votes.max())) * BIN_SECONDS
            lag_at_middle = winners[np.abs(winners).argmin()]
            best_votes, best = votes.max(), Alignment(lag_at_middle - drift * middle, drift)
    return best


def pairs_on_one_key(reference: Notes, estimate: Notes) -> tuple[np.ndarray, np.ndarray]:
    """For a sample of the estimate's notes and each note of the reference on the same key: the
    latter's onset, and how much later the former's is."""
    by_pitch = reference[np.argsort(reference.pitch, kind="stable")]
    first = np.searchsorted(by_pitch["pitch"], estimate.pitch, "left")
    last = np.searchsorted(by_pitch["pitch"], estimate.pitch, "right")
    pairs_for_each = max((last - first).sum() / max(len(estimate), 1), 1)
    count = min(len(estimate), int(np.clip(MOST_PAIRS / pairs_for_each, LEAST_VOTERS, VOTERS)))
    voters = np.linspace(0, len(estimate) - 1, count).astype(int)
    voter, partner = expand_ranges(first[voters], last[voters])
    times = by_pitch["onset"][partner]
    return times, estimate.onset[voters[voter]] - times


def fit(times: np.ndarray, lags: np.ndarray) -> Alignment:
    if len(times) >= LEAST_VOTERS and np.ptp(times):
        drift, offset = np.polyfit(times, lags, 1)
        if abs(drift) * np.ptp(times) >= LEAST_DRIFT_SECONDS:
            return Alignment(float(offset), float(drift))
    return Alignment(float(np.median(lags)))
