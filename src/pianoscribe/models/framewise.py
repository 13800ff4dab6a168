"""What Wang's models share: CQT frames in, an independent probability for each key out."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt, model_validator
from torch import nn
from torch.nn import functional as F

from pianoscribe.features.framed import Features
from pianoscribe.formats.settings import Dropout
from pianoscribe.models.base import Batch, Network, Training
from pianoscribe.notes import KEYS

LOG_FLOOR = 1e-3


class FrameSettings(Training):
    run: PositiveInt = 1
    loss: Literal["mse", "bce"] = "mse"
    sounding_weight: PositiveFloat = 1.0
    dropout: Dropout = 0.0
    l2: NonNegativeFloat = 0.0
    l2_layers: Literal["dense", "output"] = "dense"
    scaling: Literal["linear", "log"] = "linear"
    colour_db: NonNegativeFloat = 0.0

    @model_validator(mode="after")
    def whole_runs(self) -> Self:
        if self.batch % self.run:
            raise ValueError("`batch` must be a multiple of `run`")
        return self


class FrameNetwork(Network):
    """Maps (batch, frames + 2 * context, bins) magnitudes to (batch, frames, 88) logits."""

    feed = scoring = decoding = "frames"
    context = 0
    """Frames that the network consumes on each side of those it predicts."""
    margin = 0
    """Further frames on each side that a prediction should see, for recurrent networks."""
    span: torch.Tensor
    mean: torch.Tensor

    def __init__(self, settings: Any, features: Features) -> None:
        super().__init__(settings, features)
        self.register_buffer("span", torch.ones(()))
        self.register_buffer("mean", torch.zeros(features.bins))

    @abstractmethod
    def logits(self, normalised: torch.Tensor) -> torch.Tensor: ...

    def forward(self, cqt: torch.Tensor) -> torch.Tensor:
        return self.logits((self.compress(cqt) - self.mean) / self.span).float()

    def compress(self, cqt: torch.Tensor) -> torch.Tensor:
        return torch.log(cqt + LOG_FLOOR) if self.settings.scaling == "log" else cqt

    def prepare(self, shards: Sequence[Any]) -> None:
        """Divide by the range and remove each bin's mean; the minimum cancels out."""
        low, high, total = np.inf, -np.inf, torch.zeros(len(self.mean), dtype=torch.float64)
        for shard in shards:
            values = self.compress(torch.from_numpy(shard.cqt.read()))
            low, high = min(low, values.min().item()), max(high, values.max().item())
            total += values.sum(dim=0)
        self.span.fill_((high - low) or 1.0)
        self.mean.copy_(total / sum(len(shard.cqt) for shard in shards))

    @classmethod
    def loss_name(cls, settings: Any) -> str:
        return {"mse": "mean squared error", "bce": "cross-entropy"}[settings.loss]

    def loss(self, batch: Batch) -> torch.Tensor:
        logits, roll = self(batch["cqt"]), batch["roll"].float()
        if self.settings.loss == "mse":
            losses = F.mse_loss(logits.sigmoid(), roll, reduction="none")
        else:
            losses = F.binary_cross_entropy_with_logits(logits, roll, reduction="none")
        return (losses * (1 + (self.settings.sounding_weight - 1) * roll)).mean()

    def parameter_groups(self) -> list[dict[str, Any]]:
        """L2 on the chosen kernels: l2 * sum(w ** 2) in the loss is Adam's decay of 2 * l2."""
        if not self.settings.l2:
            return super().parameter_groups()
        dense = [module.weight for module in self.modules() if isinstance(module, nn.Linear)]
        decayed = dense if self.settings.l2_layers == "dense" else dense[-1:]
        others = [p for p in self.parameters() if all(p is not kernel for kernel in decayed)]
        return [{"params": decayed, "weight_decay": 2 * self.settings.l2}, {"params": others}]

    def drop(self, x: torch.Tensor) -> torch.Tensor:
        """Dropout from 16 random bits a value, several times cheaper on a CPU than torch's."""
        rate = self.settings.dropout
        if not self.training or not rate:
            return x
        words = torch.empty(x.numel() // 4 + 1, dtype=torch.int64, device=x.device)
        bits = words.random_(-(2**63), None).view(torch.int16).as_strided(x.shape, x.stride())
        return x * (bits >= int(rate * 2**16) - 2**15).to(x.dtype).mul_(1 / (1 - rate))


def output_layer(inputs: int) -> nn.Linear:
    """Starts near the share of keys that sound, which spares the first steps of unlearning."""
    layer = nn.Linear(inputs, KEYS)
    nn.init.xavier_uniform_(layer.weight)
    nn.init.constant_(layer.bias, -3.0)
    return layer
