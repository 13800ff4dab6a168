"""How far a piano is from A440, passage by passage, so that the front end can follow it.

Sound only tells the tuning within a semitone, so each moment's evidence is a point in the complex
plane: a turn is 100 cents, and its length says how well the spectral peaks agree. A passage ends
where that angle jumps. Within one the angle is followed without wrapping, and the whole passage
takes the note names that lie nearest to the reference.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pianoscribe.features.spectra import hann
from pianoscribe.formats.timeline import Block

MOMENT_SECONDS = 0.25
LEAST_RATE = 8000
MOMENTS_AT_ONCE = 64
LOW_HZ, HIGH_HZ = 100, 1200
"""The middle of the keyboard, where tuners do not stretch."""
PEAK_OVER_MEAN, PEAK_UNDER_TOP = 2.0, 4.6
"""In nepers: how far a peak must stand out, and how far below the strongest it may lie."""
QUIET_WEIGHT, FULL_WEIGHT = 0.1, 0.3
"""As shares of a loud moment's weight: below the first is a pause, and the second counts fully."""
LEAST_AGREEMENT = 0.3
SIDE_MOMENTS, LEAST_SIDE_MOMENTS = 16, 8
"""The playing that is compared before and after a possible jump."""
JUMP_CENTS, JUMP_CENTS_AFTER_PAUSE, PAUSE_SECONDS = 20, 13, 1.0
DRIFT_MOMENTS, DRIFT_CENTS = 32, 10
"""Drift is measured over so many moments to each side, and followed once it is this large."""
TOLERATED_CENTS, STEP_CENTS = 10, 5


class Tuning(NamedTuple):
    """From `start`, in seconds, the piano is `cents` above A440."""

    start: float
    cents: float

    @property
    def hz(self) -> float:
        return 440 * 2 ** (self.cents / 1200)


def front_end_cents(cents: float) -> int:
    return STEP_CENTS * round(cents / STEP_CENTS) if abs(cents) > TOLERATED_CENTS else 0


class Tuner:
    """Listens to a whole recording, keeping three numbers for each moment."""

    def __init__(self) -> None:
        self.times: list[float] = []
        self.directions, self.weights = [np.empty(0, complex)], [np.empty(0)]
        self.waiting: list[np.ndarray] = []
        self.rate = 0.0

    def listen(self, time: float, block: Block) -> None:
        factor = max(block.rate // LEAST_RATE, 1)
        if block.rate / factor != self.rate or len(self.waiting) >= MOMENTS_AT_ONCE:
            self.analyse()
            self.rate = block.rate / factor
        size = 100 * int(self.rate * MOMENT_SECONDS / 100)  # A round number, for a fast FFT.
        count = block.planes.shape[1] // (size * factor)
        # One channel, since channels may cancel each other.
        loudest = block.planes[np.abs(block.planes[:, ::97]).sum(axis=1).argmax()]
        groups = loudest[: count * size * factor].reshape(count * size, factor)
        self.waiting.extend((groups @ np.full(factor, 1 / factor, np.float32)).reshape(count, size))
        self.times += [time + index * size / self.rate for index in range(count)]

    def analyse(self) -> None:
        if self.waiting:
            directions, weights = peak_directions(np.array(self.waiting), self.rate)
            self.directions.append(directions)
            self.weights.append(weights)
            self.waiting = []

    def tunings(self, reference_hz: float = 440.0) -> list[Tuning]:
        """In order of time, the first from time zero."""
        self.analyse()
        reference = float(1200 * np.log2(reference_hz / 440))
        directions, weights = np.concatenate(self.directions), np.concatenate(self.weights)
        if not weights.any():
            return [Tuning(0.0, reference)]
        loud = np.percentile(weights[weights > 0], 90)
        playing = weights > QUIET_WEIGHT * loud
        evidence = directions[playing] / np.maximum(weights[playing], FULL_WEIGHT * loud)
        times = np.array(self.times)[playing]
        starts = (np.append(0, times[:-1] + MOMENT_SECONDS) + times) / 2  # Amid any pause.
        found: list[Tuning] = []
        for first, last in pairwise(passage_borders(evidence, times)):
            found += follow(evidence[first:last], starts[first:last], reference)
        return [found[0]._replace(start=0.0), *found[1:]] if found else [Tuning(0.0, reference)]


def peak_directions(moments: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """For each moment, the weighted sum of its peaks' directions, and the sum of the weights."""
    size = moments.shape[1]
    level = np.log(np.abs(np.fft.rfft(moments * hann(size))) + 1e-12)
    low, high = (int(hz * size / rate) for hz in (LOW_HZ, HIGH_HZ))
    left, centre, right = (level[:, low + step : high + step] for step in (-1, 0, 1))
    top = level[:, low:].max(axis=1)
    floor = np.maximum(centre.mean(axis=1) + PEAK_OVER_MEAN, top - PEAK_UNDER_TOP)
    peaks = moment, peak_bin = ((centre > left) & (centre > right) & (floor < centre.T).T).nonzero()
    left, centre, right = left[peaks], centre[peaks], right[peaks]
    parabola_top = low + peak_bin + (left - right) / (2 * (left - 2 * centre + right))
    semitones = 12 * np.log2(parabola_top * rate / size / 440)
    weight = np.exp(centre / 2)
    directions = np.zeros(len(moments), complex)
    np.add.at(directions, moment, weight * np.exp(2j * np.pi * semitones))
    return directions, np.bincount(moment, weight, len(moments))


def cents_of(direction: np.ndarray | complex) -> np.ndarray:
    return np.angle(direction) * 50 / np.pi


def means(evidence: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Of each range of moments, as far as it lies within the evidence."""
    first, last = first.clip(0, len(evidence)), last.clip(0, len(evidence))
    totals = np.append(0, evidence.cumsum())
    return (totals[last] - totals[first]) / np.maximum(last - first, 1)


def passage_borders(evidence: np.ndarray, times: np.ndarray) -> list[int]:
    """The moments at which a passage starts, then the number of moments."""
    at = np.arange(LEAST_SIDE_MOMENTS, len(evidence) - LEAST_SIDE_MOMENTS + 1)
    after_pause = np.diff(times, prepend=0) > PAUSE_SECONDS
    least_jump = np.where(after_pause, JUMP_CENTS_AFTER_PAUSE, JUMP_CENTS)

    def jumps(first: np.ndarray, at: np.ndarray, last: np.ndarray) -> np.ndarray:
        """How much the evidence changes, or zero where that is little or unclear."""
        before, after = means(evidence, first, at), means(evidence, at, last)
        is_clear = np.minimum(np.abs(before), np.abs(after)) > LEAST_AGREEMENT
        is_large = np.abs(cents_of(after * before.conj())) >= least_jump[at]
        return np.where(is_clear & is_large, np.abs(after - before), 0)

    sizes = jumps(at - SIDE_MOMENTS, at, at + SIDE_MOMENTS)
    starts: list[int] = []
    while sizes.any():
        starts.append(int(at[sizes.argmax()]))
        sizes[np.abs(at - starts[-1]) < SIDE_MOMENTS] = 0
    # A few odd notes can look like a jump, so it must hold for the whole passages too.
    borders = np.array([0, *sorted(starts), len(evidence)])
    while (false := np.flatnonzero(jumps(borders[:-2], borders[1:-1], borders[2:]) == 0)).size:
        borders = np.delete(borders, false[0] + 1)
    return borders.tolist()


def follow(evidence: np.ndarray, times: np.ndarray, reference: float) -> list[Tuning]:
    """A passage's tuning, and any drift from it; nothing where no pitch is clear."""
    moments = np.arange(len(evidence))
    smooth = means(evidence, moments - DRIFT_MOMENTS, moments + DRIFT_MOMENTS)
    clear = np.abs(smooth) > LEAST_AGREEMENT
    if not clear.any():
        return []
    course = np.unwrap(cents_of(smooth[clear]), period=100)
    course -= 100 * np.round((course.mean() - reference) / 100)
    if np.abs(course - course.mean()).max() <= DRIFT_CENTS:
        return [Tuning(float(times[0]), float(course.mean()))]
    steps = [Tuning(float(times[0]), float(course[0]))]
    for time, cents in zip(times[clear].tolist(), course.tolist(), strict=True):
        if abs(cents - steps[-1].cents) > DRIFT_CENTS:
            steps.append(Tuning(time, cents))
    return steps
