"""Scoring a frame model, on the features that the shards hold."""

from typing import Any

import numpy as np

from pianoscribe.metrics import frames
from pianoscribe.models.runtime import runtime_of
from pianoscribe.scoring.base import Prediction
from pianoscribe.scoring.events import EventScorer
from pianoscribe.shards import Shard
from pianoscribe.transcription.assemble import decode
from pianoscribe.transcription.decoders.frames import Decoder
from pianoscribe.transcription.peaks import sigmoid


class FrameScorer(EventScorer):
    def tune(self, dev: list[Shard]) -> dict[str, float]:
        """The threshold with the best pooled F."""
        counts = [
            frames.counts(sigmoid(self.logits(shard, len(shard.cqt))[..., 0]), shard.roll.read())
            for shard in dev
        ]
        f1 = frames.measures(np.sum(counts, axis=0))["f1"]
        best = float(frames.THRESHOLDS[f1.argmax()]) if f1.any() else frames.PAPER_THRESHOLD
        self.runtime.thresholds["frame"] = best
        return {"frame": best}

    def predict(self, shard: Shard, seconds: float) -> Prediction:
        logits = self.logits(shard, self.frames_in(shard, seconds))
        decoder = Decoder(self.runtime.thresholds)
        played = decode(decoder, [logits], self.frame_rate, 0, seconds)
        return Prediction(played, sigmoid(logits[..., 0]), decoder.thresholds["frame"])

    def logits(self, shard: Shard, count: int) -> np.ndarray:
        """For the first `count` frames."""
        windows, window, margin = [], self.runtime.window, self.runtime.margin
        for first in range(0, count, window):
            features = shard.cqt.read(first - margin, min(first + window, count) + margin)
            windows.append(self.runtime.network(features)[margin : len(features) - margin])
        return np.concatenate(windows)


def scorer(model: Any, frame_rate: float) -> FrameScorer:
    return FrameScorer(runtime_of(model), frame_rate)
