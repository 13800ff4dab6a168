"""The poster's system: learnt windows, mel bands, convolutions, a GRU and a scorer of intervals."""

import operator
from functools import partial
from itertools import pairwise
from typing import Annotated

import librosa
import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.distributions import ContinuousBernoulli
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

from pianoscribe.crf.general import SemiCRF
from pianoscribe.features.framed import Features
from pianoscribe.features.waveform import Waveform
from pianoscribe.models.base import Batch
from pianoscribe.models.events import EventNetwork, EventSettings
from pianoscribe.models.intervals import Found, cut_to_clip, lengths, onset_probability
from pianoscribe.notes import KEYS, TRACKS, VELOCITY_CENTRE, VELOCITY_SCALE

WINDOW, GAUSSIANS, BANDS = 2 * Waveform.reach, 5, 229
PAIRS_AT_ONCE = 2**15
recomputed = partial(checkpoint, use_reentrant=False)
"""Runs a function again for its gradient: at full size, its activations would take gigabytes."""


class PosterSettings(EventSettings):
    channels: Annotated[list[PositiveInt], Field(min_length=1, max_length=7)] = [48, 64, 92, 128]
    units: PositiveInt = 256
    scorer: PositiveInt = 360
    plane: PositiveInt = 270
    attributes: PositiveInt = 512


def mlp(*sizes: int) -> nn.Sequential:
    layers = [layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), nn.GELU())]
    return nn.Sequential(*layers[:-1])


class LogMel(nn.Module):
    """Six spectrograms as channels: a Hann window, and five Gaussians of learnt place and width."""

    bands: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.centres = nn.Parameter(torch.logit(torch.linspace(0, 1, GAUSSIANS + 2)[1:-1]))
        self.widths = nn.Parameter(torch.full((GAUSSIANS,), -2.3))
        bands = librosa.filters.mel(
            sr=Waveform.sample_rate, n_fft=WINDOW, n_mels=BANDS, fmin=30, fmax=8000, htk=True
        )
        used = bands.nonzero()[1].max() + 1
        self.register_buffer("bands", torch.from_numpy(bands[:, :used].T.copy()), persistent=False)

    def forward(self, samples: Tensor) -> Tensor:
        """(batch, samples) to (batch, 6, frames, 229)."""
        place = torch.linspace(0, 1, WINDOW, device=samples.device)
        distance = (place - self.centres.sigmoid()[:, None]) / self.widths.exp()[:, None]
        hann = torch.hann_window(WINDOW, device=samples.device)
        windows = torch.cat([hann[None], torch.exp(-0.5 * distance**2)])
        frames = samples.unfold(1, WINDOW, Waveform.hop)[:, :, None] * windows
        spectra = torch.fft.rfft(frames)[..., : len(self.bands)]
        power = spectra.real.square() + spectra.imag.square()
        return (torch.log(power @ self.bands + 1e-5) / 5).transpose(1, 2)


class Scorer(nn.Module):
    def __init__(self, size: int, hidden: int, plane: int) -> None:
        super().__init__()
        # The first layer is linear, so all of its inputs but the product go through it by frame.
        self.start, self.end = nn.Linear(size, hidden), nn.Linear(size, hidden, bias=False)
        self.product = nn.Linear(size, hidden, bias=False)
        self.moments = nn.Linear(3 * size, hidden, bias=False)
        self.rest = mlp(hidden, hidden, TRACKS)
        last = nn.Conv2d(plane, TRACKS, 3, padding=1)
        self.plane = nn.Sequential(nn.Conv2d(TRACKS, plane, 3, padding=1), nn.GELU(), last)
        self.skip = mlp(3 * size, hidden, hidden, TRACKS)
        assert last.bias is not None
        nn.init.constant_(last.bias, -6.5)

    def forward(self, h: Tensor) -> SemiCRF:
        """From (frames, batch, size), for batch * 90 tracks."""
        frames, batch, _ = h.shape
        end, start = torch.tril_indices(frames, frames, device=h.device)
        moments = self.moments(torch.cat([h, h**2, h**3], dim=2)).float()
        sums = F.pad(moments, (0, 0, 0, 0, 1, 0)).cumsum(0)
        from_start, from_end = self.start(h), self.end(h)

        def score_pairs(start: Tensor, end: Tensor) -> Tensor:
            totals = sums.index_select(0, end + 1) - sums.index_select(0, start)
            hidden = (
                from_start.index_select(0, start)
                + from_end.index_select(0, end)
                + self.product(h.index_select(0, start) * h.index_select(0, end))
                + totals / (end - start + 1)[:, None, None]
            )
            return self.rest(F.gelu(hidden))

        run = recomputed if len(start) > PAIRS_AT_ONCE else operator.call
        parts = zip(start.split(PAIRS_AT_ONCE), end.split(PAIRS_AT_ONCE), strict=True)
        scores = torch.cat([run(score_pairs, *part) for part in parts]).transpose(0, 1)
        square = scores.new_zeros((batch, frames * frames, TRACKS))
        square = square.index_copy(1, end * frames + start, scores).unflatten(1, (frames, frames))
        square = square.permute(0, 3, 1, 2)
        # The convolutions correct the MLP's scores, which would learn slowly if only through them.
        interval = (square + run(self.plane, square)).permute(2, 3, 0, 1).flatten(2).float()
        skip = self.skip(torch.cat([h[:-1], h[1:], h[:-1] * h[1:]], dim=2)).flatten(1).float()
        return SemiCRF(interval * lengths(frames, h.device), skip)


class Model(EventNetwork):
    Settings = PosterSettings
    decoding = "intervals"
    front = Waveform()

    def __init__(self, settings: PosterSettings, features: Features) -> None:
        super().__init__(settings, features)
        self.mel = LogMel()
        layers: list[nn.Module] = []
        for inputs, outputs in pairwise([1 + GAUSSIANS, *settings.channels]):
            for width in (inputs, outputs):
                convolution = nn.Conv2d(width, outputs, 3, padding=1, bias=False)
                layers += [convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]
            layers.append(nn.AvgPool2d((1, 2)))
        self.convolutions = nn.Sequential(*layers)
        size, hidden = 2 * settings.units, settings.attributes
        self.project = nn.Linear(settings.channels[-1] * (BANDS >> len(settings.channels)), size)
        self.gru = nn.GRU(size, settings.units, num_layers=2, bidirectional=True)
        self.scorer = Scorer(size, settings.scorer, settings.plane)
        self.track = nn.Embedding(TRACKS, settings.units)
        self.velocity = mlp(3 * size + settings.units, hidden, hidden, 128)
        self.remainders = mlp(3 * size + settings.units, hidden, hidden, 2)

    def forward(self, samples: Tensor) -> Tensor:
        """(frames, batch, size): the poster's h."""
        with torch.autocast(samples.device.type, enabled=False):
            mel = self.mel(samples).contiguous(memory_format=torch.channels_last)
        x = self.project(self.convolutions(mel).permute(2, 0, 3, 1).flatten(2))
        with torch.autocast(samples.device.type, enabled=False):
            return self.gru(x.float())[0]

    def attributes(self, h: Tensor, events: Tensor) -> tuple[Tensor, ContinuousBernoulli]:
        """Velocity logits, and the distribution of both remainders, moved to lie from 0 to 1."""
        track, start, end = events.T
        first, last = h[start, track // TRACKS], h[end, track // TRACKS]
        x = torch.cat([first, last, first * last, self.track(track % TRACKS)], dim=1)
        logits = self.remainders(x).float().clamp(-15, 15)
        return self.velocity(x).float(), ContinuousBernoulli(logits=logits, validate_args=False)

    def loss(self, batch: Batch) -> Tensor:
        h = self(batch["input"])
        events = cut_to_clip(batch, len(h))
        likelihood = (self.scorer(h).log_likelihood(events) * batch["known"]).sum()
        velocity, remainders = self.attributes(h, events)
        uncut = events[:, 1:] == batch["events"][:, 1:]
        struck = uncut[:, 0] & (events[:, 0] % TRACKS < KEYS)
        likelihood += (remainders.log_prob((batch["remainders"] + 0.5).clamp(0, 1)) * uncut).sum()
        errors = F.cross_entropy(velocity, batch["velocity"].long(), reduction="none")
        return ((errors * struck).sum() - likelihood) / h.shape[:2].numel()

    def find(self, segment: Tensor) -> Found:
        h = self(segment[None])
        crf = self.scorer(h)
        velocity, remainders = self.attributes(h, events := crf.viterbi())
        mean = velocity.softmax(1) @ torch.arange(128.0, device=h.device)
        scaled = (mean[:, None] - VELOCITY_CENTRE) / VELOCITY_SCALE
        return Found(events, torch.cat([scaled, remainders.mean - 0.5], 1), onset_probability(crf))

    def hidden_matrices(self) -> list[nn.Parameter]:
        ends = (self.track, self.velocity[-1], self.remainders[-1], self.scorer.plane[-1])
        excluded = {
            id(p)
            for layer in (*ends, self.scorer.skip[-1], self.scorer.rest[-1])
            for p in layer.parameters()
        }
        return [p for p in self.parameters() if p.ndim > 1 and id(p) not in excluded]
