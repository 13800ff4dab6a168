"""Our trunk under the follow-up paper's scorer: s(i, j) = (j - i) <q(j), k(i)> / sqrt(d)."""

import torch
from pydantic import PositiveInt
from torch import Tensor

from pianoscribe.crf.general import SemiCRF
from pianoscribe.features.framed import Features
from pianoscribe.models.base import Batch
from pianoscribe.models.intervals import Found, cut_to_clip, lengths, onset_probability
from pianoscribe.models.trunk import TrunkNetwork, TrunkSettings, attribute_loss
from pianoscribe.transcription.channels import (
    ATTRIBUTE_COUNT,
    OFFSET_REMAINDER,
    ONSET_REMAINDER,
    VELOCITY,
)


class InnerProductSettings(TrunkSettings):
    dimensions: PositiveInt = 16


class Model(TrunkNetwork):
    Settings = InnerProductSettings
    decoding = "intervals"

    def __init__(self, settings: InnerProductSettings, features: Features) -> None:
        # Queries and keys start opposed in one dimension, so that intervals start unlikely.
        rest = [0.0] * (settings.dimensions - 1)
        size = settings.dimensions**0.25 * 2
        super().__init__(settings, features, biases=[-6.0, size, *rest, -size, *rest])

    def crf(self, outputs: Tensor) -> SemiCRF:
        query, key = outputs[..., 1:-ATTRIBUTE_COUNT].transpose(0, 1).chunk(2, dim=2)
        with torch.autocast(outputs.device.type, enabled=False):
            products = (query / query.shape[2] ** 0.5) @ key.transpose(1, 2)
        interval = products.permute(1, 2, 0).contiguous() * lengths(len(outputs), outputs.device)
        interval.diagonal().copy_(outputs[..., 0].T)
        return SemiCRF(interval, torch.zeros_like(outputs[1:, :, 0]))

    def loss(self, batch: Batch) -> Tensor:
        outputs = self.by_track(batch)
        likelihood = self.crf(outputs).log_likelihood(cut_to_clip(batch, len(outputs)))
        total = attribute_loss(outputs, batch) - (likelihood * batch["known"]).sum()
        return total / batch["input"].shape[:2].numel()

    def find(self, segment: Tensor) -> Found:
        outputs = self(segment[None])[0]
        crf = self.crf(outputs)
        track, start, end = (events := crf.viterbi()).T
        at_start, at_end = outputs[start, track], outputs[end, track]
        attributes = torch.stack(
            [at_start[:, VELOCITY], at_start[:, ONSET_REMAINDER], at_end[:, OFFSET_REMAINDER]],
            dim=1,
        )
        return Found(events, attributes, onset_probability(crf))
