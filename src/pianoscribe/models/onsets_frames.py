"""Our trunk under separate onset, offset and frame classifiers, decoded by thresholds."""

from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional as F

from pianoscribe.features.framed import Features
from pianoscribe.models.base import Batch
from pianoscribe.models.trunk import TrunkNetwork, TrunkSettings, attribute_loss
from pianoscribe.notes import KEYS, TRACKS
from pianoscribe.transcription.channels import ATTRIBUTE_COUNT


class HeadSettings(TrunkSettings):
    frame_weight: Annotated[float, Field(gt=0)] = 0.3


class Model(TrunkNetwork):
    Settings = HeadSettings
    decoding = "heads"
    exports = True

    def __init__(self, settings: HeadSettings, features: Features) -> None:
        super().__init__(settings, features, biases=[-5.0, -5.0, -3.0])

    @classmethod
    def loss_name(cls, settings: HeadSettings) -> str:
        return "cross-entropy"

    def loss(self, batch: Batch) -> Tensor:
        outputs = self.by_track(batch)
        track, start, end = batch["events"].T
        # A row on each side takes the ends that lie outside the clip.
        onsets, offsets = outputs.new_zeros((2, len(outputs) + 2, outputs.shape[1]))
        onsets[start + 1, track] = offsets[end + 1, track] = 1
        sounding = (onsets - offsets).cumsum(0)
        targets = torch.stack([onsets, offsets, sounding], dim=2)[1:-1]
        logits = outputs[..., :-ATTRIBUTE_COUNT]
        errors = F.binary_cross_entropy_with_logits(logits, targets, reduction="none")
        keys = torch.arange(outputs.shape[1], device=track.device) % TRACKS < KEYS
        heads = (errors.sum(0)[keys] * errors.new_tensor([1, 1, self.settings.frame_weight])).sum()
        played = {name: batch[name][keys[track]] for name in ("events", "remainders", "velocity")}
        return (heads + attribute_loss(outputs, played)) / batch["input"].shape[:2].numel()
