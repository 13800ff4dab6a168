"""A trained network as the transcriber sees it, whatever runs it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pianoscribe.features.front import FrontEnd


@dataclass(frozen=True)
class Runtime:
    front: FrontEnd
    network: Callable[[np.ndarray], np.ndarray]
    """From one window of the front end's output to (frames, tracks, channels)."""
    decoding: str
    """A module of `transcription.decoders`."""
    thresholds: dict[str, float]
    window: int
    """The most frames to keep from one window."""
    margin: int
    """Frames on each side of those, which are seen and dropped."""
    levelled: bool = True
    """Whether it was trained on audio at the standard level."""
    fixed_windows: bool = False
    """Whether its output depends on where the windows are cut, so that they must not move."""

    @property
    def frame_rate(self) -> float:
        return self.front.sample_rate / self.front.hop
