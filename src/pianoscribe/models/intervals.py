"""What the models under the general semi-CRF share: clips whose edges cut events short."""

from typing import NamedTuple

import torch
from torch import Tensor

from pianoscribe.crf.general import SemiCRF
from pianoscribe.models.base import Batch


class Found(NamedTuple):
    """The best events of one segment, each with its (velocity, onset, offset) attributes."""

    events: Tensor
    attributes: Tensor
    onset_probability: Tensor
    """(frames, tracks)."""


def cut_to_clip(batch: Batch, frames: int) -> Tensor:
    """The events, with those that cross an edge ending on it."""
    return torch.cat([batch["events"][:, :1], batch["events"][:, 1:].clamp(0, frames - 1)], dim=1)


def lengths(frames: int, device: torch.device) -> Tensor:
    """(end, start, 1): the steps that each interval covers, and at least 1."""
    index = torch.arange(frames, device=device)
    return (index[:, None] - index).clamp(min=1)[..., None]


def onset_probability(crf: SemiCRF) -> Tensor:
    return crf.marginals()[0].sum(0).clamp(max=1)
