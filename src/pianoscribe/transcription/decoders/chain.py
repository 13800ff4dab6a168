"""The linear-time semi-CRF: onsets by their marginals, then the best ends given those onsets.

Viterbi alone loses a note whose onset's probability is split between two frames.
"""

import numpy as np

from pianoscribe.crf import chain
from pianoscribe.notes import KEYS
from pianoscribe.transcription.decoders.base import HISTORY, Stretch, StretchDecoder
from pianoscribe.transcription.peaks import earlier, pick_onsets

ONSET, OFFSET, INSIDE = SCORES = range(3)
CERTAIN = 200.0
"""Log-odds that no evidence overturns."""


class Decoder(StretchDecoder):
    defaults = {"onset": 0.5}
    lookahead = 96
    arriving: np.ndarray | None = None
    sounding: np.ndarray | None = None

    def decide(self, outputs: np.ndarray, keep: slice) -> Stretch:
        onset, offset, inside = (np.ascontiguousarray(outputs[..., score]) for score in SCORES)
        free = np.zeros_like(onset[0])
        before = free - CERTAIN if self.arriving is None else self.arriving
        links = chain.Chain(onset, offset, np.zeros_like(onset), inside[:-1], before, free)
        arriving, leaving = chain.messages(np, links)
        self.arriving = arriving[max(keep.stop - HISTORY, 0)]
        marginals = chain.marginals(np, links, arriving, leaving)
        threshold = self.thresholds["onset"]
        starts, confidence, attributes = pick_onsets(marginals.onset, outputs, threshold)
        covered = marginals.covered > 0.5
        covered[keep.start :, :KEYS] = self.best_cover(links, starts, keep.start)[:, :KEYS]
        self.sounding = covered[keep.stop - 1]
        # A pedal's onset is too vague for a peak, so a press also starts where it becomes likely.
        down = covered[:, KEYS:]
        held = down & earlier(down) & earlier(down, 2) & earlier(down, 3)
        starts[:, KEYS:] = (down & ~earlier(down)) | (starts[:, KEYS:] & held)
        return Stretch(starts, covered, confidence, attributes)

    def best_cover(self, links: chain.Chain, starts: np.ndarray, first: int) -> np.ndarray:
        """The steps from `first` that Viterbi covers when it must start events at `starts`."""
        sounding = np.zeros_like(starts[0]) if self.sounding is None else self.sounding
        given = chain.Chain(
            certainly(starts[first:]),
            links.offset[first:],
            links.through[first:],
            links.inside[first:],
            certainly(sounding),
            links.after,
        )
        _, _, covered = chain.best_path(np, given, chain.best_odds(np, given))
        return covered[1:]


def certainly(is_so: np.ndarray) -> np.ndarray:
    return np.where(is_so, CERTAIN, -CERTAIN).astype(np.float32)
