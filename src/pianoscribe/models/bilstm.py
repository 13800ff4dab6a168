"""The report's future work: a bidirectional LSTM over the CQT frames."""

import torch
from pydantic import PositiveInt
from torch import nn

from pianoscribe.features.framed import Features
from pianoscribe.models.framewise import FrameNetwork, FrameSettings, output_layer


class LstmSettings(FrameSettings):
    embedding: PositiveInt = 512
    units: PositiveInt = 128


class Model(FrameNetwork):
    Settings = LstmSettings
    margin = 64

    def __init__(self, settings: LstmSettings, features: Features) -> None:
        super().__init__(settings, features)
        self.embed = nn.Linear(features.bins, settings.embedding)
        self.norm = nn.BatchNorm1d(settings.embedding)
        self.lstm = nn.LSTM(
            settings.embedding, settings.units, batch_first=True, bidirectional=True
        )
        self.output = output_layer(settings.embedding + 2 * settings.units)

    def logits(self, normalised: torch.Tensor) -> torch.Tensor:
        x = self.embed(normalised)
        x = self.drop(self.norm(x.flatten(0, 1)).view_as(x).relu())
        with torch.autocast("cuda", enabled=False):  # cuDNN would use float16, which underflows.
            remembered, _ = self.lstm(x.float() if x.is_cuda else x)
        return self.output(torch.cat([x, self.drop(remembered)], dim=2))
