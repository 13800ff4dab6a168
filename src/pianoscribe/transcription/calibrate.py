"""Choosing a decoder's thresholds on the dev split."""

from collections.abc import Iterable

import numpy as np

from pianoscribe.audio import SAMPLE_RATE, Audio
from pianoscribe.metrics import frames
from pianoscribe.metrics.scores import first_seconds, score_notes
from pianoscribe.shards import Shard
from pianoscribe.transcription.decoders import DECODERS
from pianoscribe.transcription.transcriber import Transcriber

RECORDINGS, SECONDS = 24, 60
CANDIDATES = (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def spread(shards: list[Shard], count: int) -> list[Shard]:
    """At most `count` shards, taken evenly."""
    return shards[:: -(-len(shards) // count)]


def frame_threshold(counts: Iterable[np.ndarray]) -> dict[str, float]:
    """The threshold with the best pooled F, from each recording's `frames.counts`."""
    f1 = frames.measures(np.sum(list(counts), axis=0))["f1"]
    return {"frame": float(frames.THRESHOLDS[f1.argmax()]) if f1.any() else frames.PAPER_THRESHOLD}


def note_thresholds(transcriber: Transcriber, dev: list[Shard]) -> dict[str, float]:
    """Search one threshold at a time for the best note F1, with and without offsets."""
    best = dict(DECODERS[transcriber.runtime.decoding].defaults)
    heard = []
    for shard in spread(dev, RECORDINGS) if best else []:
        samples = shard.samples(0, min(len(shard.audio), SECONDS * SAMPLE_RATE))
        audio = Audio.from_array(samples, SAMPLE_RATE)
        truth = first_seconds(shard.labels(), audio.seconds).notes
        heard.append((np.concatenate(list(transcriber.outputs(audio))), audio.seconds, truth))

    def merit(thresholds: dict[str, float]) -> float:
        total = 0.0
        for outputs, seconds, truth in heard:
            notes = transcriber.decode(iter([outputs]), seconds, **thresholds).notes
            scores = score_notes(truth, notes)
            total += scores["note_f1"] + scores["note_offset_f1"]
        return total

    for name in best:
        nearest_first = sorted(CANDIDATES, key=lambda value: abs(value - best[name]))
        best[name] = max(nearest_first, key=lambda value: merit(best | {name: value}))
    return best
