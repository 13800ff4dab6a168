"""What the training loop and the transcriber ask of a model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Protocol, Self

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator
from torch import nn

from pianoscribe.features.cqt import CQT
from pianoscribe.settings import Dropout, Section, Share
from pianoscribe.shards import Shard

Batch = Mapping[str, torch.Tensor]


class Training(Section):
    """The settings that every model has; docs/experiments.md explains them."""

    model: str
    steps: PositiveInt | None = None
    epochs: PositiveInt | None = None
    batch: PositiveInt
    learning_rate: PositiveFloat
    optimizer: Literal["adam", "muon"] = "adam"
    schedule: Literal["constant", "decay", "one-cycle"] = "constant"
    weight_decay: NonNegativeFloat = 0.0
    clip_percentile: Annotated[float, Field(gt=0, le=100)] | None = None
    settle: Share = 0.0
    side_by_side: PositiveInt = 1
    check_every: PositiveInt | None = None
    dev_batches: PositiveInt | None = None
    patience: PositiveInt | None = None
    keep: Literal["best", "last"] = "best"
    init: str | None = None
    dev_to_train: Dropout = 0.0
    precision: Literal["auto", "float32"] = "auto"
    threads: PositiveInt = 1
    workers: Annotated[int, Field(ge=0)] = 0

    @model_validator(mode="after")
    def has_budget(self) -> Self:
        if self.steps is None and self.epochs is None:
            raise ValueError("give a budget in `steps` or `epochs`")
        return self

    @model_validator(mode="after")
    def repeatable(self) -> Self:
        """Batches that run at once must not race for running statistics or random numbers."""
        if self.side_by_side > 1 and (self.settle < 1 or getattr(self, "dropout", 0) > 0):
            raise ValueError("`side_by_side` needs `settle: 1` and no dropout")
        return self


class Batches(Protocol):
    """Batch n depends on n and the seed alone, so that a resumed run sees the same data."""

    def __len__(self) -> int:
        """The number of batches in an epoch."""

    def __getitem__(self, step: int) -> dict[str, np.ndarray]: ...


class Network(nn.Module, ABC):
    Settings: ClassVar[type[Training]]
    decoding: ClassVar[str]
    """Which of `transcription.decoders.DECODERS` turns its output into notes."""

    def __init__(self, settings: Any, features: CQT) -> None:
        super().__init__()
        self.settings, self.features = settings, features
        self.thresholds: dict[str, float] = {}

    def prepare(self, shards: list[Shard]) -> None:
        """Take from the training split what is measured, not learnt."""

    @abstractmethod
    def batches(
        self, shards: list[Shard], seed: int, training: bool, library: Path | None = None
    ) -> Batches: ...

    @abstractmethod
    def loss(self, batch: Batch) -> torch.Tensor: ...

    def hidden_matrices(self) -> list[nn.Parameter]:
        """The weights that Muon takes: by default all matrices but the last."""
        return [p for p in self.parameters() if p.ndim > 1][:-1]

    def parameter_groups(self) -> list[dict[str, Any]]:
        """Adam's groups. By default, matrices get decoupled weight decay."""
        matrices = [p for p in self.parameters() if p.ndim > 1]
        others = [p for p in self.parameters() if p.ndim <= 1]
        decay = {"weight_decay": self.settings.weight_decay, "decoupled_weight_decay": True}
        return [{"params": matrices, **decay}, {"params": others}]
