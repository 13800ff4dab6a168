"""The semi-CRF of Yan, Cwitkowitz and Duan, for any interval and skip scores.

Each track is independent. An event [start, end] covers the steps between its two frames. Events
on a track never share a step but may share an endpoint, and a one-frame event [t, t] may sit on
another's endpoint but not inside it. A set of events scores the sum of its interval scores and of
the skip scores of the steps that it leaves uncovered.

    crf = SemiCRF(interval, skip)
    loss = -crf.log_likelihood(events).sum()
    best = crf.viterbi()

`events` is an integer tensor of (track, start, end) rows. Time and memory are quadratic in the
number of frames. A score of -inf forbids an interval.
"""

from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from pianoscribe.crf.events import covered_steps


@dataclass(frozen=True)
class SemiCRF:
    interval: Tensor
    """(frames, frames, tracks), indexed [end, start]. Entries with start > end are ignored."""
    skip: Tensor
    """(frames - 1, tracks): the score of leaving the step t -> t+1 uncovered."""

    def log_partition(self) -> Tensor:
        """(tracks,): log Z."""
        no_events = torch.empty((0, 3), dtype=torch.int64, device=self.skip.device)
        return self.skip.sum(0) - self.log_likelihood(no_events)

    def log_likelihood(self, events: Tensor) -> Tensor:
        """(tracks,): the log-probability of `events`."""
        return LogLikelihood.apply(self.interval, self.skip, events)

    @torch.no_grad()
    def marginals(self) -> tuple[Tensor, Tensor]:
        """The probability of each interval and of each skip, in the shapes of their scores."""
        alpha = forward(self.interval, self.skip)
        return backward(self.interval, self.skip, alpha, torch.ones_like(alpha[0]))

    def viterbi(self) -> Tensor:
        """The best events, sorted. The search runs on the CPU, whatever the scores' device."""
        interval, skip = (x.detach().contiguous().cpu().numpy() for x in (self.interval, self.skip))
        return torch.from_numpy(best_events(interval, skip)).to(self.skip.device)


def ways_into(end: int, interval: Tensor, skip: Tensor, alpha: Tensor, out: Tensor) -> Tensor:
    """(end + 1, tracks): the score of reaching `end` by an event from each start, or by a skip."""
    torch.add(alpha[:end], interval[end, :end], out=out[:end])
    torch.add(alpha[end - 1], skip[end - 1], out=out[end])
    return out[: end + 1]


def exp_(relative: Tensor) -> Tensor:
    """Exponentiate in place. The floor keeps clear of denormals, which are very slow."""
    return relative.clamp_(min=-60).exp_()


def forward(interval: Tensor, skip: Tensor) -> Tensor:
    """(frames, tracks): log Z of the frames up to each."""
    alpha = F.softplus(interval.diagonal().T, threshold=40).contiguous()
    buffer = torch.empty_like(alpha)
    for end in range(1, len(alpha)):
        ways = ways_into(end, interval, skip, alpha, buffer)
        top = ways.amax(0)
        alpha[end].add_(exp_(ways.sub_(top)).sum(0).log_().add_(top))
    return alpha


def backward(interval: Tensor, skip: Tensor, alpha: Tensor, scale: Tensor) -> tuple[Tensor, Tensor]:
    """The marginals times `scale`, by passing each frame's probability back along its ways in.

    Shares are normalised at each frame, so rounding cannot build up over a long input.
    """
    used, skipped = interval.new_zeros(interval.shape), torch.zeros_like(skip)
    reached = torch.zeros_like(alpha)
    reached[-1] = scale
    for end in range(len(alpha) - 1, 0, -1):
        ways = ways_into(end, interval, skip, alpha, used[end])
        exp_(ways.sub_(ways.amax(0)))
        ways.mul_(F.hardshrink(reached[end] / ways.sum(0), 1e-11))
        reached[:end].add_(ways[:end])
        reached[end - 1].add_(ways[end])
        skipped[end - 1] = ways[end]
    used.diagonal().copy_(reached.T * interval.diagonal().sigmoid())
    return used, skipped


class LogLikelihood(torch.autograd.Function):
    """One function for both terms, so that the gradient needs one quadratic buffer, not three."""

    @staticmethod
    def forward(ctx: Any, interval: Tensor, skip: Tensor, events: Tensor) -> Tensor:
        track, start, end = events.T
        uncovered = ~covered_steps(events, len(interval), interval.shape[2])[1:-1]
        alpha = forward(interval, skip)
        ctx.save_for_backward(interval, skip, events, alpha, uncovered)
        skipped = torch.where(uncovered, skip, 0).sum(0)
        return skipped.index_add(0, track, interval[end, start, track]) - alpha[-1]

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None]:
        interval, skip, events, alpha, uncovered = ctx.saved_tensors
        track, start, end = events.T
        used, skipped = backward(interval, skip, alpha, -grad)
        used.index_put_((end, start, track), grad[track], accumulate=True)
        return used, skipped + uncovered * grad, None


@numba.njit(cache=True, nogil=True)
def best_events(interval: np.ndarray, skip: np.ndarray) -> np.ndarray:
    frames, _, tracks = interval.shape
    best = np.zeros((frames, tracks), interval.dtype)
    came_from = np.full((frames, tracks), -1, np.int32)
    for end in range(frames):
        top, origin = best[end], came_from[end]
        if end:
            top[:] = best[end - 1] + skip[end - 1]
        for start in range(end):
            before, scores = best[start], interval[end, start]
            for track in range(tracks):
                score = before[track] + scores[track]
                origin[track] = np.int32(start) if score > top[track] else origin[track]
                top[track] = max(top[track], score)
        top += np.maximum(interval[end, end], 0)
    events = np.empty((2 * frames * tracks, 3), np.int64)
    first = len(events)
    for track in range(tracks - 1, -1, -1):
        end = frames - 1
        while end >= 0:
            start = came_from[end, track]
            if interval[end, end, track] > 0:
                first -= 1
                events[first] = track, end, end
            if start >= 0:
                first -= 1
                events[first] = track, np.int64(start), end
            end = start if start >= 0 else end - 1
    return events[first:].copy()
