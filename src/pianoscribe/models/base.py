"""What the training loop and the transcriber ask of a model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator
from torch import nn

from pianoscribe.features.framed import Features
from pianoscribe.formats.settings import Dropout, Section, Share

Batch = Mapping[str, torch.Tensor]


class Training(Section):
    """The settings that every model has; docs/experiments.md explains them."""

    model: str
    steps: PositiveInt | None = None
    epochs: PositiveInt | PositiveFloat | None = None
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


class Network(nn.Module, ABC):
    Settings: ClassVar[type[Training]]
    feed: ClassVar[str]
    """The module of `batches` that it trains on."""
    scoring: ClassVar[str]
    """The module of `scoring` that judges it."""
    needs: ClassVar[str] = "recordings"
    """The kind of a corpus's entries that it learns from: those, or `scores`."""
    decoding: ClassVar[str | None] = None
    """The module of `transcription.decoders` that makes notes of its output, if it hears audio."""
    exports: ClassVar[bool] = False
    """Whether it can be written as ONNX."""

    def __init__(self, settings: Any, features: Features) -> None:
        super().__init__()
        self.settings, self.features = settings, features
        self.thresholds: dict[str, float] = {}

    @classmethod
    def loss_name(cls, settings: Any) -> str:
        return "loss"

    def prepare(self, shards: Sequence[Any]) -> None:
        """Take from the training split's shards what is measured, not learnt."""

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
