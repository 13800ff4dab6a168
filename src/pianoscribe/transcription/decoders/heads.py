"""A note starts at a peak of the onset head, and ends at one of the offset head or when the frame
head falls."""

import numpy as np

from pianoscribe.notes import KEYS
from pianoscribe.transcription.decoders.base import Stretch, StretchDecoder
from pianoscribe.transcription.peaks import around, earlier, is_peak, pick_onsets, sigmoid

ONSET, OFFSET, FRAME = HEADS = range(3)


class Decoder(StretchDecoder):
    defaults = {"onset": 0.5, "offset": 0.5, "frame": 0.5}

    def decide(self, outputs: np.ndarray, keep: slice) -> Stretch:
        keys = outputs[:, :KEYS]
        onset, offset, frame = (sigmoid(keys[..., head]) for head in HEADS)
        starts, confidence, attributes = pick_onsets(onset, keys, self.thresholds["onset"])
        ends = is_peak(offset) & (around(offset) > self.thresholds["offset"])
        # The old note's offset, a frame late, must not end the note that replaced it.
        covered = (frame > self.thresholds["frame"]) & ~(ends & ~earlier(starts))
        return Stretch(starts, covered | starts, confidence, attributes)
