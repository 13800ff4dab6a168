"""From a network's output, a stretch at a time, to where events start and which steps they cover.

Every decoder takes (frames, tracks, channels) arrays. The event models' last three channels are
velocity and the remainders of onset and offset.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from pianoscribe.crf import chain
from pianoscribe.notes import KEYS

HISTORY = 4
"""Frames before a stretch that a decoder may look at."""
CERTAIN = 200.0
"""Log-odds that no evidence overturns."""


class Stretch(NamedTuple):
    """All are (frames, tracks), and attributes need only be right where an event starts or ends."""

    onset: np.ndarray
    covered: np.ndarray
    """Whether the step after each frame lies in an event."""
    confidence: np.ndarray
    attributes: np.ndarray
    """(frames, tracks, 3)."""


class Decoder:
    defaults: dict[str, float] = {}
    """The thresholds that can be tuned."""
    lookahead = HISTORY
    shortest = 1
    """In frames; shorter events are dropped."""

    def __init__(self, thresholds: dict[str, float]) -> None:
        self.thresholds = self.defaults | thresholds

    def decide(self, outputs: np.ndarray, keep: slice) -> Stretch:
        """Decide all of `outputs`. Only `keep` is used, and the next call's starts at its end."""
        raise NotImplementedError

    def stretches(self, windows: Iterable[np.ndarray]) -> Iterator[Stretch]:
        held, seen = [], 0
        for window in windows:
            held.append(window)
            if (stop := sum(map(len, held)) - self.lookahead) > seen + 3 * self.lookahead:
                outputs, keep = np.concatenate(held), slice(seen, stop)
                yield Stretch(*(x[keep] for x in self.decide(outputs, keep)))
                held, seen = [outputs[stop - HISTORY :]], HISTORY
        outputs = np.concatenate(held)
        yield Stretch(*(x[seen:] for x in self.decide(outputs, slice(seen, len(outputs)))))


class ChainDecoder(Decoder):
    """The linear-time semi-CRF: onsets by their marginals, then the best ends given those onsets.

    Viterbi alone loses a note whose onset's probability is split between two frames.
    """

    defaults = {"onset": 0.5}
    lookahead = 96
    arriving: np.ndarray | None = None
    sounding: np.ndarray | None = None

    def decide(self, outputs: np.ndarray, keep: slice) -> Stretch:
        onset, offset, inside = (np.ascontiguousarray(outputs[..., i]) for i in range(3))
        free = np.zeros_like(onset[0])
        before = free - CERTAIN if self.arriving is None else self.arriving
        links = chain.Chain(onset, offset, np.zeros_like(onset), inside[:-1], before, free)
        arriving, leaving = chain.messages(np, links)
        self.arriving = arriving[max(keep.stop - HISTORY, 0)]
        marginals = chain.marginals(np, links, arriving, leaving)
        starts, confidence, attributes = peaks(marginals.onset, outputs, self.thresholds["onset"])

        first = keep.start
        before = np.where(False if self.sounding is None else self.sounding, CERTAIN, -CERTAIN)
        given = chain.Chain(
            np.where(starts[first:], CERTAIN, -CERTAIN).astype(np.float32),
            offset[first:],
            links.through[first:],
            links.inside[first:],
            (free + before).astype(np.float32),
            free,
        )
        covered = marginals.covered > 0.5
        best = chain.best_path(np, given, chain.best_odds(np, given))[2][1:]
        covered[first:, :KEYS] = best[:, :KEYS]
        self.sounding = covered[keep.stop - 1]
        # A pedal's onset is too vague for a peak, so a press also starts where it becomes likely.
        down = covered[:, KEYS:]
        held = down & earlier(down) & earlier(down, 2) & earlier(down, 3)
        starts[:, KEYS:] = (down & ~earlier(down)) | (starts[:, KEYS:] & held)
        return Stretch(starts, covered, confidence, attributes)


class HeadsDecoder(Decoder):
    """A note starts at a peak of the onset head, and ends at one of the offset head or when the
    frame head falls."""

    defaults = {"onset": 0.5, "offset": 0.5, "frame": 0.5}

    def decide(self, outputs: np.ndarray, keep: slice) -> Stretch:
        onset, offset, frame = np.moveaxis(sigmoid(outputs[:, :KEYS, :3]), 2, 0)
        starts, confidence, attributes = peaks(onset, outputs[:, :KEYS], self.thresholds["onset"])
        ends = is_peak(offset) & (around(offset) > self.thresholds["offset"])
        # The old note's offset, a frame late, must not end the note that replaced it.
        covered = (frame > self.thresholds["frame"]) & ~(ends & ~earlier(starts))
        return Stretch(starts, covered | starts, confidence, attributes)


class IntervalDecoder(Decoder):
    """Joins the segments that Viterbi decoded one by one, so that a note may outlast many."""

    def decide(self, outputs: np.ndarray, keep: slice) -> Stretch:
        age, covered = outputs[..., 0], outputs[..., 1] > 0
        # Two segments may each put an onset near their border on the other's side, or on their own.
        starts = (age == 0) | ((age <= 3) & covered & ~earlier(covered))
        starts &= ~earlier(starts)
        return Stretch(starts, covered, outputs[..., 2], outputs[..., 3:])


class FrameDecoder(Decoder):
    """Each run of active frames is a note, with gaps of 1 or 2 filled and such runs dropped."""

    defaults = {"frame": 0.5}
    shortest = 3

    def decide(self, outputs: np.ndarray, keep: slice) -> Stretch:
        probability = sigmoid(outputs[..., 0])
        active = probability > self.thresholds["frame"]
        before, after = earlier(active), earlier(active, -1)
        active |= (before & (after | earlier(active, -2))) | (after & earlier(active, 2))
        # A run's ends lie, on average, half a frame before its first and first silent frames.
        attributes = np.broadcast_to(np.array([0, -0.5, -0.5]), (*active.shape, 3))
        return Stretch(active & ~earlier(active), active, around(probability) / 3, attributes)


DECODERS: dict[str, type[Decoder]] = {
    "chain": ChainDecoder,
    "heads": HeadsDecoder,
    "intervals": IntervalDecoder,
    "frames": FrameDecoder,
}


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def earlier(x: np.ndarray, frames: int = 1) -> np.ndarray:
    """`x` as it was some frames before each, and zero beyond its ends."""
    shifted = np.zeros_like(x)
    if frames > 0:
        shifted[frames:] = x[:-frames]
    else:
        shifted[:frames] = x[-frames:]
    return shifted


def around(x: np.ndarray) -> np.ndarray:
    return earlier(x) + x + earlier(x, -1)


def is_peak(x: np.ndarray) -> np.ndarray:
    return (x > earlier(x)) & (x >= earlier(x, -1))


def peaks(
    probability: np.ndarray, outputs: np.ndarray, threshold: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Onsets with enough probability within a frame, that probability, and attributes by it."""
    mass = around(probability)
    starts = is_peak(probability) & (mass > threshold)
    frame, track = starts.nonzero()
    near = (frame + np.arange(-1, 2)[:, None]).clip(0, len(starts) - 1)
    weights = probability[near, track] / probability[near, track].sum(0)
    attributes = outputs[..., -3:].copy()
    attributes[frame, track, 0] = (weights * outputs[near, track, -3]).sum(0)
    attributes[frame, track, 1] = (weights * (outputs[near, track, -2] + near - frame)).sum(0)
    return starts, mass.clip(0, 1), attributes
