"""Our own network: one small stack of convolutions, with its weights shared by all 88 keys.

Tensors are (batch, channels, frames, keys). Each key starts from the spectrum at its own partials
and at those of the notes that could be mistaken for it. Keys then exchange a few channels by
interval, and a summary of all keys, which also predicts the pedals, is fed back to each.
"""

from typing import Annotated, Any

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from pianoscribe.features import spectra
from pianoscribe.features.framed import Features
from pianoscribe.models.base import Batch
from pianoscribe.models.events import EventNetwork, EventSettings
from pianoscribe.notes import KEYS, TRACKS, VELOCITY_CENTRE, VELOCITY_SCALE
from pianoscribe.transcription.channels import (
    ATTRIBUTE_COUNT,
    OFFSET_REMAINDER,
    ONSET_REMAINDER,
    VELOCITY,
)

PARTIALS = ((-24, 12, 6), (-19, 12, 2), (7, 12, 3), (28, 6, 3))
"""(first, step, count) in semitones: ratios 1/4 to 8 by octaves; 1/3, 2/3; 3/2, 3, 6; 5, 7, 10."""
BELOW, ABOVE = 24, 40 - (spectra.SEMITONES - KEYS)
SUMMARY_DILATIONS = (1, 3, 9, 18)
KEYS_PER_REGISTER, BANDS_PER_REGISTER = 22, 14
"""The summary sees the keys in 4 registers, and the spectrum in 7."""
NEIGHBOUR_WEIGHT, OFFSET_WEIGHT = 0.25, 0.3
RELATIVE_VELOCITY_WEIGHT, ABSOLUTE_VELOCITY_WEIGHT = 2, 0.3


class TrunkSettings(EventSettings):
    # With other widths, torch's bfloat16 gradients of dilated convolutions can be NaN on a CPU.
    width: Annotated[int, Field(ge=16, multiple_of=16)] = 48
    dilations: Annotated[list[PositiveInt], Field(min_length=2)] = [1, 2, 4, 8, 1, 2]


class Unit(nn.Sequential):
    """Convolution, batch norm and ReLU."""

    def __init__(
        self, inputs: int, outputs: int, kernel: tuple[int, int], dilation: int = 1
    ) -> None:
        padding = (kernel[0] // 2 * dilation, kernel[1] // 2)
        convolution = nn.Conv2d(inputs, outputs, kernel, 1, padding, (dilation, 1), bias=False)
        super().__init__(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))

    def forward(self, input: Tensor) -> Tensor:
        convolution: Any = self[0]
        norm: Any = self[1]
        if norm.training:
            return super().forward(input)
        # Fixed statistics fold into the weights, which saves two passes over the activations.
        scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
        weight = convolution.weight * scale[:, None, None, None]
        bias = norm.bias - norm.running_mean * scale
        return F.conv2d(input, weight, bias, 1, convolution.padding, convolution.dilation).relu_()


class Block(nn.Module):
    """A residual step along time."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.look = Unit(width, width, (3, 1), dilation)
        self.write = nn.Conv2d(width, width, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return self.write(self.look(x)).add_(x)


class Exchange(nn.Module):
    """A residual step across keys: each channel has a learnt weight for every interval."""

    intervals: Tensor

    def __init__(self, width: int, channels: int) -> None:
        super().__init__()
        self.read = Unit(width, channels, (1, 1))
        self.weights = nn.Parameter(torch.randn(channels * (2 * KEYS - 1)) * 0.02)
        self.write = nn.Conv2d(channels, width, 1, bias=False)
        keys = torch.arange(KEYS)
        self.register_buffer("intervals", keys[:, None] - keys + KEYS - 1, persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        sent = self.read(x).transpose(0, 1)
        matrices = self.weights.view(-1, 2 * KEYS - 1)[:, self.intervals]
        heard = (sent.flatten(1, 2).contiguous() @ matrices).view(sent.shape).transpose(0, 1)
        return self.write(heard.contiguous(memory_format=torch.channels_last)).add_(x)


class Trunk(nn.Module):
    def __init__(self, width: int, dilations: list[int], outputs: int) -> None:
        super().__init__()
        half, summary = width // 2, 3 * width // 2
        self.local = nn.Sequential(Unit(spectra.CHANNELS, width, (3, 3)), Unit(width, half, (1, 1)))
        self.partials = nn.ModuleList(
            nn.Conv2d(half, width, (1, count), dilation=(1, step), bias=False)
            for _, step, count in PARTIALS
        )
        self.key = nn.Parameter(torch.zeros(width * KEYS))
        self.norm = nn.BatchNorm2d(width)
        stages = []
        for index, dilation in enumerate(dilations):
            stages.append(nn.Sequential(Block(width, dilation)))
            if index % 2 == 0:
                stages[-1].append(Exchange(width, width // 4))
        self.early = nn.Sequential(*stages[: len(stages) // 2])
        self.late = nn.Sequential(*stages[len(stages) // 2 :])
        self.gather = Unit(width, width // 4, (1, 1))
        of_keys = KEYS // KEYS_PER_REGISTER * (width // 4)
        of_spectrum = spectra.SEMITONES // BANDS_PER_REGISTER * half
        self.summary = nn.Sequential(
            Unit(of_keys + of_spectrum, summary, (1, 1)),
            *[Block(summary, dilation) for dilation in SUMMARY_DILATIONS],
        )
        self.feedback = nn.Conv2d(summary, width, 1)
        self.key_head = nn.Conv2d(width, outputs, 1)
        self.pedal_head = nn.Conv2d(summary, outputs * (TRACKS - KEYS), 1)
        self.reach = 1 + sum(dilations) + sum(SUMMARY_DILATIONS)
        """Frames on each side that one output depends on."""
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, features: Tensor) -> Tensor:
        """(batch, frames, 98, 15) to (batch, frames, 90, outputs)."""
        local = self.local(features.permute(0, 3, 1, 2))
        padded = F.pad(local, (BELOW, ABOVE))
        heard = [
            layer(padded[..., BELOW + first : BELOW + first + step * (count - 1) + KEYS])
            for layer, (first, step, count) in zip(self.partials, PARTIALS, strict=True)
        ]
        key = self.key.view(1, 1, KEYS, -1).permute(0, 3, 1, 2).to(local.dtype)
        x = self.early(self.norm(sum(heard[1:], heard[0]) + key).relu_())
        registers = (
            F.avg_pool2d(self.gather(x), (1, KEYS_PER_REGISTER)),
            F.avg_pool2d(local, (1, BANDS_PER_REGISTER)),
        )
        joined = torch.cat([r.permute(0, 2, 3, 1).flatten(2) for r in registers], dim=2)
        summary = self.summary(joined[:, :, None].permute(0, 3, 1, 2))
        x = self.late(x + self.feedback(summary))
        keys = self.key_head(x.relu()).permute(0, 2, 3, 1)
        pedals = self.pedal_head(summary.relu())[..., 0].transpose(1, 2)
        return torch.cat([keys, pedals.unflatten(2, (TRACKS - KEYS, -1))], dim=2).float()


class TrunkNetwork(EventNetwork):
    """The trunk under a head that gives `biases` as its first scores, then the attributes."""

    front = spectra.Spectra()

    def __init__(self, settings: Any, features: Features, biases: list[float]) -> None:
        super().__init__(settings, features)
        self.trunk = Trunk(settings.width, settings.dilations, len(biases) + ATTRIBUTE_COUNT)
        self.reach = self.trunk.reach
        with torch.no_grad():
            for head in (self.trunk.key_head, self.trunk.pedal_head):
                assert head.bias is not None
                head.weight.mul_(0.3)
                head.bias.view(-1, len(biases) + ATTRIBUTE_COUNT)[:] = torch.tensor(
                    [*biases, *[0.0] * ATTRIBUTE_COUNT]
                )

    def forward(self, features: Tensor) -> Tensor:
        return self.trunk(features)

    def by_track(self, batch: Batch) -> Tensor:
        """(frames, clips * 90, outputs)."""
        return self(batch["input"]).transpose(0, 1).flatten(1, 2)

    def hidden_matrices(self) -> list[nn.Parameter]:
        heads = (self.trunk.key_head.weight, self.trunk.pedal_head.weight)
        return [p for p in self.parameters() if p.ndim > 1 and all(p is not h for h in heads)]


def attribute_loss(outputs: Tensor, batch: Batch) -> Tensor:
    """L1 errors of the attributes, at each true end and at its neighbours, where it may be found.

    A clip's gain is unknown, so most of the velocity term forgives an error that all of a clip's
    notes share. The network can then follow the level instead of guessing from the timbre.
    """
    track, start, end = batch["events"].T
    true_onset, true_offset = batch["remainders"].T
    near = torch.arange(-1, 2, device=track.device)[:, None]
    nearness = torch.where(near == 0, 1.0, NEIGHBOUR_WEIGHT)

    def around(frame: Tensor, channel: int) -> tuple[Tensor, Tensor]:
        """The outputs at each frame and its neighbours, with weights of zero outside the clip."""
        within = (frame + near).clamp(0, len(outputs) - 1)
        is_inside = (frame >= 0) & (frame < len(outputs)) & (within == frame + near)
        return outputs[..., channel][within, track], nearness * is_inside

    def timing_loss(frame: Tensor, channel: int, remainder: Tensor) -> Tensor:
        found, weights = around(frame, channel)
        return ((found - (remainder - near)).abs() * weights).sum()

    timing = timing_loss(start, ONSET_REMAINDER, true_onset)
    timing = timing + OFFSET_WEIGHT * timing_loss(end, OFFSET_REMAINDER, true_offset)

    found, weights = around(start, VELOCITY)
    weights = weights * (track % TRACKS < KEYS)  # Pedals have no velocity.
    error = found - (batch["velocity"] - VELOCITY_CENTRE) / VELOCITY_SCALE
    clip, zeros = track // TRACKS, outputs.new_zeros(outputs.shape[1] // TRACKS)
    error_by_clip = zeros.index_add(0, clip, (error * weights).sum(0))
    shared_error = error_by_clip / (zeros.index_add(0, clip, weights.sum(0)) + 1)
    relative = RELATIVE_VELOCITY_WEIGHT * (error - shared_error[clip]).abs()
    return timing + ((relative + ABSOLUTE_VELOCITY_WEIGHT * error.abs()) * weights).sum()
