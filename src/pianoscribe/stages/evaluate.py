"""Tune one run's thresholds on dev, then score it on the test split and a sample of training."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import soxr

from pianoscribe.audio import SAMPLE_RATE
from pianoscribe.files import write, write_json
from pianoscribe.metrics import breakdown, frames
from pianoscribe.metrics.scores import first_seconds, score
from pianoscribe.midi import midi_bytes, read_midi
from pianoscribe.models.store import load_model, save_model
from pianoscribe.notes import Performance, piano_roll
from pianoscribe.shards import Corpus, Shard
from pianoscribe.training import machine
from pianoscribe.transcription import calibrate
from pianoscribe.transcription.assemble import decode
from pianoscribe.transcription.decoders import FrameDecoder, sigmoid
from pianoscribe.transcription.runtime import Runtime
from pianoscribe.transcription.torch_runtime import runtime_of
from pianoscribe.transcription.transcriber import Transcriber

TRAINING_RECORDINGS, TRAINING_SECONDS = 12, 30
TIMED_SECONDS = 60


def main(recipe: dict[str, Any], weights: Path, index: Path, out: Path) -> None:
    model = load_model(weights)
    model.to(device := machine.set_up(model.settings.threads))
    corpus = Corpus.open(index, model.settings.dev_to_train)
    runtime = runtime_of(model)
    transcriber = Transcriber(runtime, threads=1)
    if runtime.decoding == "frames":
        tuned = calibrate.frame_threshold(
            frames.counts(
                sigmoid(logits(runtime, shard, len(shard.cqt))[..., 0]), shard.roll.read()
            )
            for shard in corpus.dev
        )
    else:
        tuned = calibrate.note_thresholds(transcriber, corpus.dev)
    model.thresholds.update(tuned)
    rows, fates = [], []
    sample = calibrate.spread(corpus.train, TRAINING_RECORDINGS)
    for split, shard in [*(("test", s) for s in corpus.test), *(("train", s) for s in sample)]:
        seconds = min(shard.entry["seconds"], np.inf if split == "test" else TRAINING_SECONDS)
        truth = first_seconds(shard.labels(), np.inf if split == "test" else seconds)
        played, counts = predict(transcriber, shard, seconds, corpus.features.frame_rate)
        if split == "test":
            played = as_written(played, out / "midi" / f"{shard.entry['name']}.mid")
            fates.append(breakdown.fates(truth.notes, played.notes, shard.entry["piano"]))
        row = {"split": split, **{key: shard.entry[key] for key in ("name", "piece", "piano")}}
        rows.append(row | counts | score(truth, played))
    table = pd.concat(fates, ignore_index=True)
    write(out / "scores.csv", pd.DataFrame(rows).to_csv(index=False))
    write(out / "errors.csv", breakdown.errors(table).to_csv(index=False))
    write(out / "deviations.csv", breakdown.deviations(table).to_csv(index=False))
    timing = running_time(transcriber, corpus.test)
    write_json(out / "evaluation.json", {"thresholds": tuned, "device": device.type, **timing})
    save_model(model, out / "model.safetensors")


def logits(runtime: Runtime, shard: Shard, count: int) -> np.ndarray:
    """A frame model's output for the first `count` of the frames that the shard holds."""

    def windows() -> Iterator[np.ndarray]:
        for first in range(0, count, runtime.window):
            last = min(first + runtime.window, count)
            cqt = shard.cqt.read(first - runtime.margin, last + runtime.margin)
            yield runtime.network(cqt)[runtime.margin : len(cqt) - runtime.margin]

    return np.concatenate(list(windows()))


def predict(
    transcriber: Transcriber, shard: Shard, seconds: float, frame_rate: float
) -> tuple[Performance, dict[str, int]]:
    """The notes, and the frame counts at the paper's threshold and at the tuned one."""
    runtime = transcriber.runtime
    roll = shard.roll.read()[: int(seconds * frame_rate) + 1]
    if runtime.decoding == "frames":
        outputs = logits(runtime, shard, len(roll))
        played = decode(FrameDecoder(runtime.thresholds), [outputs], frame_rate, 0, seconds)
        probability, tuned = sigmoid(outputs[..., 0]), runtime.thresholds["frame"]
    else:
        played = transcriber.transcribe(shard.samples(0, int(seconds * SAMPLE_RATE)), SAMPLE_RATE)
        probability, tuned = piano_roll(played.notes, len(roll), frame_rate), 0.5
    counted = frames.counts(probability, roll)
    return played, {
        prefix + name: count
        for prefix, threshold in (("", frames.PAPER_THRESHOLD), ("tuned_", tuned))
        for name, count in zip(frames.COUNTS, counted[frames.at(threshold)].tolist(), strict=True)
    }


def as_written(played: Performance, path: Path) -> Performance:
    """Write the MIDI file and read it back, so that the scores are those of the file."""
    write(path, midi_bytes(played))
    return read_midi(path).sounding()


def running_time(transcriber: Transcriber, test: list[Shard]) -> dict[str, float]:
    """From 44.1 kHz samples to notes, front end included, with everything already loaded."""
    longest = max(test, key=lambda shard: len(shard.audio))
    samples = longest.samples(0, min(len(longest.audio), TIMED_SECONDS * SAMPLE_RATE))
    samples = soxr.resample(samples, SAMPLE_RATE, 44_100)
    transcriber.transcribe(samples[:44_100], 44_100)
    start = time.perf_counter()
    transcriber.transcribe(samples, 44_100)
    return {"audio_seconds": len(samples) / 44_100, "seconds": time.perf_counter() - start}
