"""Each run of active frames is a note, with gaps of 1 or 2 filled and such runs dropped."""

import numpy as np

from pianoscribe.transcription.decoders.base import Stretch, StretchDecoder
from pianoscribe.transcription.peaks import around, earlier, sigmoid

ATTRIBUTES = np.array([0, -0.5, -0.5])
"""A middling velocity. A run's ends lie, on average, half a frame before they are seen."""


class Decoder(StretchDecoder):
    defaults = {"frame": 0.5}
    shortest = 3

    def decide(self, outputs: np.ndarray, keep: slice) -> Stretch:
        probability = sigmoid(outputs[..., 0])
        active = probability > self.thresholds["frame"]
        before, after = earlier(active), earlier(active, -1)
        active |= (before & (after | earlier(active, -2))) | (after & earlier(active, 2))
        attributes = np.broadcast_to(ATTRIBUTES, (*active.shape, len(ATTRIBUTES)))
        return Stretch(active & ~earlier(active), active, around(probability) / 3, attributes)
