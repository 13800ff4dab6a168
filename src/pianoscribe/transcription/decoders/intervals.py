"""Joins the segments that Viterbi decoded one by one, so that a note may outlast many."""

import numpy as np

from pianoscribe.transcription.channels import ATTRIBUTES
from pianoscribe.transcription.decoders.base import Stretch, StretchDecoder
from pianoscribe.transcription.peaks import earlier

AGE, COVERED, CONFIDENCE = CHANNELS = range(3)
"""The age is the number of frames since the event's start."""
NO_EVENT = 1e4
"""The age of a frame that lies in no event, or in one that began before its segment."""
DISPUTED_FRAMES = 3


class Decoder(StretchDecoder):
    def decide(self, outputs: np.ndarray, keep: slice) -> Stretch:
        age, covered = outputs[..., AGE], outputs[..., COVERED] > 0
        # Two segments may each put an onset near their border on the other's side, or on their own.
        unclaimed = (age <= DISPUTED_FRAMES) & covered & ~earlier(covered)
        starts = (age == 0) | unclaimed
        starts &= ~earlier(starts)
        return Stretch(starts, covered, outputs[..., CONFIDENCE], outputs[..., ATTRIBUTES])
