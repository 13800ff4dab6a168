"""The report's future work: a bidirectional LSTM over the CQT frames."""

import torch
from pydantic import PositiveInt
from torch import nn

from pianoscribe.features.cqt import CQT
from pianoscribe.models.framewise import FrameNetwork, FrameSettings, output_layer


class LstmSettings(FrameSettings):
    embedding: PositiveInt = 512
    units: PositiveInt = 128


class Model(FrameNetwork):
    Settings = LstmSettings
    margin = 64

    def __init__(self, settings: LstmSettings, features: CQT) -> None:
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
        return self.output(torch.cat([x, self.drop(self.lstm(x)[0])], dim=2))
