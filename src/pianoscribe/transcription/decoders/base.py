"""From a network's output, a stretch at a time, to where events start and which steps they cover.

Every decoder takes (frames, tracks, channels) arrays.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import NamedTuple

import numpy as np

HISTORY = 4
"""Frames before a stretch that a decoder may look at."""


class Stretch(NamedTuple):
    """All are (frames, tracks), and attributes need only be right where an event starts or ends."""

    onset: np.ndarray
    covered: np.ndarray
    """Whether the step after each frame lies in an event."""
    confidence: np.ndarray
    attributes: np.ndarray
    """(frames, tracks, 3), as `transcription.channels` orders them."""


class StretchDecoder(ABC):
    defaults: dict[str, float] = {}
    """The thresholds that can be tuned."""
    lookahead = HISTORY
    shortest = 1
    """In frames; shorter events are dropped."""

    def __init__(self, thresholds: dict[str, float]) -> None:
        self.thresholds = self.defaults | thresholds

    @abstractmethod
    def decide(self, outputs: np.ndarray, keep: slice) -> Stretch:
        """Decide all of `outputs`. Only `keep` is used, and the next call's starts at its end."""

    def stretches(self, windows: Iterable[np.ndarray]) -> Iterator[Stretch]:
        held, seen = [], 0
        for window in windows:
            held.append(window)
            stop = sum(map(len, held)) - self.lookahead
            if stop > seen + 3 * self.lookahead:  # Enough to be worth the repeated lookahead.
                outputs, keep = np.concatenate(held), slice(seen, stop)
                yield Stretch(*(x[keep] for x in self.decide(outputs, keep)))
                held, seen = [outputs[stop - HISTORY :]], HISTORY
        outputs = np.concatenate(held)
        yield Stretch(*(x[seen:] for x in self.decide(outputs, slice(seen, len(outputs)))))


def decoder_class(name: str) -> type[StretchDecoder]:
    return import_module(f"pianoscribe.transcription.decoders.{name}").Decoder
