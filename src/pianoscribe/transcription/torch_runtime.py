"""Running any model that the workflow trained, with torch."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from pianoscribe.errors import PianoscribeError
from pianoscribe.features.cqt import CQT
from pianoscribe.models.store import load_model
from pianoscribe.transcription.runtime import Runtime

WINDOW = 512
NO_EVENT = 1e4
"""The age of a frame that lies in no event, or in one that began before its segment."""


def load_torch(path: Path, device: str) -> Runtime:
    if device == "cuda" and not torch.cuda.is_available():
        raise PianoscribeError("device cuda: torch finds no GPU")
    return runtime_of(load_model(path).to(device))


def runtime_of(model: Any) -> Runtime:
    common = partial(Runtime, decoding=model.decoding, thresholds=model.thresholds)
    if model.decoding == "frames":
        front, margin = WindowedCQT(model.features), model.context + model.margin
        return common(front, partial(roll, model), window=WINDOW, margin=margin, levelled=False)
    if model.decoding == "intervals":
        # Segments as long as the training clips, overlapping by half.
        margin = model.clip_frames // 4
        window = model.clip_frames - 2 * margin
        return common(model.front, partial(segment, model), window=window, margin=margin)
    return common(model.front, partial(scores, model), window=WINDOW, margin=model.reach)


class WindowedCQT:
    def __init__(self, features: CQT) -> None:
        self.features, self.sample_rate, self.hop = features, features.sample_rate, features.hop
        longest_filter = self.sample_rate / features.lowest_hz * 1.5 * features.bins_per_octave
        self.extra = int(longest_filter / 2 / self.hop) + 1
        self.reach = self.extra * self.hop

    def __call__(self, samples: np.ndarray, cents: int = 0) -> np.ndarray:
        return self.features(samples)[self.extra : -self.extra]


def tensor_for(model: torch.nn.Module, array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(array).to(next(model.parameters()).device)


@torch.inference_mode()
def scores(model: Any, features: np.ndarray) -> np.ndarray:
    return model(tensor_for(model, features[None]))[0].cpu().numpy()


def roll(model: Any, cqt: np.ndarray) -> np.ndarray:
    """(frames, 88, 1) logits, with silence assumed beyond both ends."""
    return scores(model, np.pad(cqt, ((model.context, model.context), (0, 0))))[..., None]


@torch.inference_mode()
def segment(model: Any, features: np.ndarray) -> np.ndarray:
    """The best events spread over their frames: age, covered, onset probability, attributes."""
    events, attributes, probability = (
        x.cpu().numpy() for x in model.find(tensor_for(model, features))
    )
    dense = np.zeros((*probability.shape, 6), np.float32)
    dense[..., 0] = NO_EVENT
    for (track, start, end), (velocity, early, late) in zip(events, attributes, strict=True):
        span = dense[start : max(end, start + 1), track]
        age = np.arange(len(span))
        span[:, 0] = age if start else NO_EVENT
        span[:, 1] = end > start
        span[:, 2] = min(1, probability[max(start - 1, 0) : start + 2, track].sum())
        span[:, 3], span[:, 4] = velocity, early - age
        dense[start + len(span) : start + len(span) + 1, track, 5] = late - (end == start)
    return dense
