"""Scoring a model that turns audio into notes, through the transcriber that musicians use."""

import time
from typing import Any

import numpy as np
import soxr

from pianoscribe.formats.audio import Audio
from pianoscribe.metrics.scores import score_notes
from pianoscribe.models.runtime import runtime_of
from pianoscribe.scoring.base import Prediction, TranscriptionScorer, spread
from pianoscribe.shards import Shard
from pianoscribe.sound import SAMPLE_RATE
from pianoscribe.transcription.decoders.base import decoder_class
from pianoscribe.transcription.runtime import Runtime
from pianoscribe.transcription.transcriber import Transcriber

TUNING_RECORDINGS, TUNING_SECONDS = 24, 60
CANDIDATES = (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
TIMED_SECONDS, TIMED_RATE = 60, 44_100


class EventScorer(TranscriptionScorer):
    def __init__(self, runtime: Runtime, frame_rate: float) -> None:
        super().__init__(frame_rate)
        self.runtime, self.transcriber = runtime, Transcriber(runtime, threads=1)

    def tune(self, dev: list[Shard]) -> dict[str, float]:
        """Search one threshold at a time for the best note F1, with and without offsets."""
        best = dict(decoder_class(self.runtime.decoding).defaults)
        heard = []
        for shard in spread(dev, TUNING_RECORDINGS) if best else []:
            audio = Audio.from_array(first_seconds(shard, TUNING_SECONDS), SAMPLE_RATE)
            truth = shard.labels().between(-np.inf, audio.seconds).notes
            outputs = np.concatenate(list(self.transcriber.outputs(audio)))
            heard.append((outputs, audio.seconds, truth))

        def merit(thresholds: dict[str, float]) -> float:
            total = 0.0
            for outputs, seconds, truth in heard:
                notes = self.transcriber.decode(iter([outputs]), seconds, **thresholds).notes
                scores = score_notes(truth, notes)
                total += scores["note_f1"] + scores["note_offset_f1"]
            return total

        for name in best:
            nearest_first = sorted(CANDIDATES, key=lambda value: abs(value - best[name]))
            best[name] = max(nearest_first, key=lambda value: merit(best | {name: value}))
        self.runtime.thresholds.update(best)
        return best

    def predict(self, shard: Shard, seconds: float) -> Prediction:
        return Prediction(self.transcriber.transcribe(first_seconds(shard, seconds), SAMPLE_RATE))

    def running_time(self, test: list[Shard]) -> dict[str, float]:
        """From 44.1 kHz samples to notes, front end included, with everything already loaded."""
        longest = max(test, key=lambda shard: len(shard.audio))
        samples = soxr.resample(first_seconds(longest, TIMED_SECONDS), SAMPLE_RATE, TIMED_RATE)
        self.transcriber.transcribe(samples[:TIMED_RATE], TIMED_RATE)
        start = time.perf_counter()
        self.transcriber.transcribe(samples, TIMED_RATE)
        return {"audio_seconds": len(samples) / TIMED_RATE, "seconds": time.perf_counter() - start}


def first_seconds(shard: Shard, seconds: float) -> np.ndarray:
    return shard.samples(0, min(len(shard.audio), int(seconds * SAMPLE_RATE)))


def scorer(model: Any, frame_rate: float) -> EventScorer:
    return EventScorer(runtime_of(model), frame_rate)
