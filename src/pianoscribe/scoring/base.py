"""What the evaluate stage asks of a scorer, and what all scorers of transcriptions share."""

from abc import ABC, abstractmethod
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pianoscribe.formats.files import write
from pianoscribe.formats.midi_reader import read_midi
from pianoscribe.formats.midi_writer import midi_bytes
from pianoscribe.metrics import breakdown, frames
from pianoscribe.metrics.scores import PEDALS, score
from pianoscribe.notes import Performance, piano_roll
from pianoscribe.shards import Shard


class Scored(NamedTuple):
    scores: dict[str, Any]
    outcomes: pd.DataFrame | None = None
    """What became of each true note."""


class Scorer(ABC):
    def tune(self, dev: list[Shard]) -> dict[str, float]:
        """Choose the thresholds, and use them from now on."""
        return {}

    def covers(self, test: list[Shard]) -> bool:
        """Whether it can be scored on this further test set."""
        return True

    @abstractmethod
    def score(self, shard: Shard, seconds: float = np.inf, midi: Path | None = None) -> Scored:
        """Score the first `seconds` of a recording, and keep its transcription as `midi`."""

    def running_time(self, test: list[Shard]) -> dict[str, float]:
        return {}


class Prediction(NamedTuple):
    played: Performance
    activity: np.ndarray | None = None
    """(frames, 88) probabilities, from a model that gives them."""
    threshold: float = frames.PAPER_THRESHOLD


class TranscriptionScorer(Scorer):
    def __init__(self, frame_rate: float) -> None:
        self.frame_rate = frame_rate

    @abstractmethod
    def predict(self, shard: Shard, seconds: float) -> Prediction: ...

    def frames_in(self, shard: Shard, seconds: float) -> int:
        return min(len(shard.roll), int(seconds * self.frame_rate) + 1)

    def score(self, shard: Shard, seconds: float = np.inf, midi: Path | None = None) -> Scored:
        truth = shard.labels().between(-np.inf, seconds)
        seconds = min(seconds, shard.entry["seconds"])
        played, activity, threshold = self.predict(shard, seconds)
        roll = shard.roll.read(0, self.frames_in(shard, seconds))
        if activity is None:
            activity = piano_roll(played.notes, len(roll), self.frame_rate)
        unheard = tuple(name for name, p in zip(PEDALS, played.pedals, strict=True) if p is None)
        if midi:  # The scores are those of the file.
            write(midi, midi_bytes(played))
            played = read_midi(midi).sounding()
        scores = {k: v for k, v in score(truth, played).items() if not k.startswith(unheard)}
        outcomes = breakdown.outcomes(truth.notes, played.notes, shard.entry["piano"])
        return Scored(frame_counts(activity, roll, threshold) | scores, outcomes)


def frame_counts(activity: np.ndarray, roll: np.ndarray, tuned: float) -> dict[str, Any]:
    """At the paper's threshold, and at the tuned one."""
    counted = frames.counts(activity, roll)
    return {
        prefix + name: count
        for prefix, threshold in (("", frames.PAPER_THRESHOLD), ("tuned_", tuned))
        for name, count in zip(frames.COUNTS, counted[frames.at(threshold)].tolist(), strict=True)
    }


def scorer_for(model: Any, frame_rate: float) -> Scorer:
    return import_module(f"pianoscribe.scoring.{model.scoring}").scorer(model, frame_rate)


def spread(shards: list[Shard], count: int) -> list[Shard]:
    """At most `count` shards, taken evenly."""
    return shards[:: max(1, -(-len(shards) // count))]
