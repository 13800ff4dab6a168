"""Wang's baseline: dense layers on one frame."""

from itertools import pairwise

import torch
from pydantic import PositiveInt
from torch import nn

from pianoscribe.features.framed import Features
from pianoscribe.models.framewise import FrameNetwork, FrameSettings
from pianoscribe.notes import KEYS


class DnnSettings(FrameSettings):
    layers: PositiveInt = 3
    units: PositiveInt = 256


class Model(FrameNetwork):
    Settings = DnnSettings

    def __init__(self, settings: DnnSettings, features: Features) -> None:
        super().__init__(settings, features)
        sizes = [features.bins, *[settings.units] * settings.layers, KEYS]
        layers = [nn.Linear(*pair) for pair in pairwise(sizes)]
        for layer in layers:
            nn.init.normal_(layer.weight, std=0.05)
            nn.init.zeros_(layer.bias)
        self.hidden, self.output = nn.ModuleList(layers[:-1]), layers[-1]

    def logits(self, normalised: torch.Tensor) -> torch.Tensor:
        x = normalised
        for layer in self.hidden:
            x = self.drop(layer(x).relu())
        return self.output(x)
