"""Our trunk under the linear-time semi-CRF: a score for onset, offset and inside at each frame."""

from dataclasses import replace

import torch
from pydantic import NonNegativeFloat
from torch import Tensor

from pianoscribe.crf.linear import LinearSemiCRF
from pianoscribe.features.framed import Features
from pianoscribe.models.base import Batch
from pianoscribe.models.trunk import TrunkNetwork, TrunkSettings, attribute_loss
from pianoscribe.notes import KEYS, SUSTAIN, TRACKS
from pianoscribe.transcription.channels import ATTRIBUTE_COUNT

FORCED = 100.0
"""Added to a score or taken from it, this leaves the CRF no choice."""


class ChainSettings(TrunkSettings):
    onset_weight: NonNegativeFloat = 0.0
    sustain_weight: NonNegativeFloat = 1.0


class Model(TrunkNetwork):
    Settings = ChainSettings
    decoding = "chain"
    exports = True

    def __init__(self, settings: ChainSettings, features: Features) -> None:
        super().__init__(settings, features, biases=[-4.0, -2.0, -0.2])

    def loss(self, batch: Batch) -> Tensor:
        outputs = self.by_track(batch)
        onset, offset, inside = (x.contiguous() for x in outputs[..., :-ATTRIBUTE_COUNT].unbind(2))
        crf = LinearSemiCRF(onset, offset, inside[:-1], free_ends=True)
        log_z = crf.log_partition()
        tracks = ((crf.score(batch["events"]) - log_z) * batch["known"]).view(-1, TRACKS)
        likelihood = tracks.sum() + (self.settings.sustain_weight - 1) * tracks[:, SUSTAIN].sum()
        if weight := self.settings.onset_weight:
            keys = (onset_score(crf, batch["events"]) - log_z).view(-1, TRACKS)[:, :KEYS]
            likelihood = likelihood + weight * keys.sum()
        return (attribute_loss(outputs, batch) - likelihood) / batch["input"].shape[:2].numel()


def onset_score(crf: LinearSemiCRF, events: Tensor) -> Tensor:
    """(tracks,): log Z of the paths with these onsets and no others, wherever the events end.

    Most of the full likelihood is spent on ends, though a missed note matters more.
    """
    track, start, _ = events[events[:, 1] >= 0].T
    struck = torch.zeros_like(crf.onset).index_put_((start, track), crf.onset.new_ones(()))
    given = replace(crf, onset=crf.onset + FORCED * (2 * struck - 1))
    return given.log_partition() - FORCED * struck.sum(0)
