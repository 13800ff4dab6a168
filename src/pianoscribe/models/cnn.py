"""Wang's CNN, run over consecutive frames at once so that their windows share convolutions."""

from itertools import pairwise
from typing import Annotated

import torch
from pydantic import Field, PositiveInt, field_validator
from torch import nn
from torch.nn import functional as F

from pianoscribe.errors import PianoscribeError
from pianoscribe.features.framed import Features
from pianoscribe.models.framewise import FrameNetwork, FrameSettings, output_layer

FIRST, SECOND, POOL = (5, 25), (3, 5), 3
"""Kernels as (time, frequency), and the pooling in frequency after each."""
LEAST_WINDOW = FIRST[0] + SECOND[0] - 1


class CnnSettings(FrameSettings):
    window: Annotated[int, Field(ge=LEAST_WINDOW)] = 7
    filters: PositiveInt = 50
    dense: Annotated[list[PositiveInt], Field(min_length=1)] = [1000, 200]

    @field_validator("window")
    @classmethod
    def has_centre(cls, window: int) -> int:
        if window % 2 == 0:
            raise ValueError("must be odd")
        return window


class Model(FrameNetwork):
    Settings = CnnSettings

    def __init__(self, settings: CnnSettings, features: Features) -> None:
        super().__init__(settings, features)
        self.context = settings.window // 2
        self.columns = settings.window - LEAST_WINDOW + 1
        bands = ((features.bins - FIRST[1] + 1) // POOL - SECOND[1] + 1) // POOL
        if bands < 1:
            raise PianoscribeError(f"features.bins: {features.bins} are too few for the CNN")
        filters = settings.filters
        # The first kernel's frequency taps are laid out as input channels: with a single input
        # channel, convolution libraries leave most of each vector unit idle.
        self.first = nn.Conv2d(FIRST[1], filters, (FIRST[0], 1), bias=False)
        self.second = nn.Conv2d(filters, filters, SECOND, bias=False)
        self.norms = nn.ModuleList([nn.BatchNorm2d(filters), nn.BatchNorm2d(filters)])
        sizes = [bands * filters * self.columns, *settings.dense]
        dense = [nn.Linear(*pair) for pair in pairwise(sizes)]
        self.dense, self.output = nn.ModuleList(dense), output_layer(sizes[-1])
        nn.init.xavier_uniform_(self.first.weight.view(filters, 1, *FIRST))
        nn.init.xavier_uniform_(self.second.weight)
        for layer in dense:
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)

    def logits(self, normalised: torch.Tensor) -> torch.Tensor:
        if torch.is_autocast_enabled(device := normalised.device.type):
            normalised = normalised.to(torch.get_autocast_dtype(device))
        x = normalised.unfold(2, FIRST[1], 1).contiguous().permute(0, 3, 1, 2)
        for convolution, norm in zip((self.first, self.second), self.norms, strict=True):
            # ReLU and maximum commute, and this order leaves ReLU a third of the values.
            x = self.drop(F.max_pool2d(norm(convolution(x)), (1, POOL)).relu())
        x = x.permute(0, 2, 3, 1).flatten(2)
        x = x.unfold(1, self.columns, 1).transpose(2, 3).flatten(2)
        for layer in self.dense:
            x = self.drop(layer(x).relu())
        return self.output(x)
