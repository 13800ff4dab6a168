"""Running any model that the workflow trained, with torch."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from pianoscribe.errors import PianoscribeError
from pianoscribe.features.framed import Features
from pianoscribe.models.framewise import FrameNetwork
from pianoscribe.models.store import load_model
from pianoscribe.transcription.channels import (
    ATTRIBUTE_COUNT,
    OFFSET_REMAINDER,
    ONSET_REMAINDER,
    VELOCITY,
)
from pianoscribe.transcription.decoders.intervals import (
    AGE,
    CHANNELS,
    CONFIDENCE,
    COVERED,
    NO_EVENT,
)
from pianoscribe.transcription.runtime import Runtime

WINDOW = 512


def load_runtime(path: Path, device: str) -> Runtime:
    if device == "cuda" and not torch.cuda.is_available():
        raise PianoscribeError("device cuda: torch finds no GPU")
    model = load_model(path)
    if model.decoding is None:
        raise PianoscribeError(f"{path}: this model does not listen to audio")
    return runtime_of(model.to(device))


def runtime_of(model: Any) -> Runtime:
    common = partial(Runtime, decoding=model.decoding, thresholds=model.thresholds)
    if isinstance(model, FrameNetwork):
        front, margin = WindowedFeatures(model.features), model.context + model.margin
        return common(front, partial(roll, model), window=WINDOW, margin=margin, levelled=False)
    if hasattr(model, "find"):
        # It finds whole events, in segments as long as its training clips that overlap by half.
        margin = model.clip_frames // 4
        window = model.clip_frames - 2 * margin
        network = partial(segment, model)
        return common(model.front, network, window=window, margin=margin, fixed_windows=True)
    return common(model.front, partial(scores, model), window=WINDOW, margin=model.reach)


class WindowedFeatures:
    follows_tuning = False

    def __init__(self, features: Features) -> None:
        self.features, self.sample_rate, self.hop = features, features.sample_rate, features.hop
        self.extra = int(features.longest_window / 2 / self.hop) + 1
        self.reach = self.extra * self.hop

    def __call__(self, samples: np.ndarray, cents: int = 0) -> np.ndarray:
        return self.features(samples)[self.extra : -self.extra]


def tensor_for(model: torch.nn.Module, array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(array).to(next(model.parameters()).device)


@torch.inference_mode()
def scores(model: Any, features: np.ndarray) -> np.ndarray:
    return model(tensor_for(model, features[None]))[0].cpu().numpy()


def roll(model: Any, features: np.ndarray) -> np.ndarray:
    """(frames, 88, 1) logits, with silence assumed beyond both ends."""
    return scores(model, np.pad(features, ((model.context, model.context), (0, 0))))[..., None]


@torch.inference_mode()
def segment(model: Any, features: np.ndarray) -> np.ndarray:
    """The best events, spread over their frames as `decoders.intervals` takes them."""
    found = model.find(tensor_for(model, features))
    events, attributes, probability = (x.cpu().numpy() for x in found)
    dense = np.zeros((*probability.shape, len(CHANNELS) + ATTRIBUTE_COUNT), np.float32)
    dense[..., AGE] = NO_EVENT
    for (track, start, end), (velocity, onset, offset) in zip(events, attributes, strict=True):
        stop = max(end, start + 1)
        span, age = dense[start:stop, track], np.arange(stop - start)
        span[:, AGE] = age if start else NO_EVENT
        span[:, COVERED] = end > start
        span[:, CONFIDENCE] = min(1, probability[max(start - 1, 0) : start + 2, track].sum())
        span[:, VELOCITY] = velocity
        span[:, ONSET_REMAINDER] = onset - age
        dense[stop : stop + 1, track, OFFSET_REMAINDER] = offset - (stop - end)
    return dense
