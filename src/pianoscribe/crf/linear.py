"""The semi-CRF in linear time, for scores that split by frame.

    s(i, j) = onset[i] + offset[j] + sum(inside[i:j])  for i < j
    s(t, t) = single[t]
    e(t)    = skip[t]

Events are as in `general`. Without `single` there are no one-frame events. With `free_ends`, an
event may also have begun before the first frame (start -1) or go on after the last (end T), and
then has no onset or offset score: that is how to train on clips that cut through notes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor

from pianoscribe.crf import chain
from pianoscribe.crf.events import covered_steps

inlined_scan = numba.njit(inline="always")(chain.scan)
backtrack = numba.njit(cache=True, nogil=True)(chain.backtrack)


@numba.njit(cache=True, nogil=True)
def compiled_scan(best: bool, enter: Any, leave: Any, stay: Any, odds: Any, zero: Any) -> None:
    if best:
        inlined_scan(np.maximum, enter, leave, stay, odds, zero)
    else:
        inlined_scan(np.logaddexp, enter, leave, stay, odds, zero)


def scan(plus: np.ufunc, *arrays: np.ndarray) -> None:
    compiled_scan(plus is np.maximum, *arrays)


@dataclass(frozen=True)
class LinearSemiCRF:
    onset: Tensor
    """(frames, tracks), like `offset` and `single`."""
    offset: Tensor
    inside: Tensor
    """(frames - 1, tracks), like `skip`."""
    skip: Tensor | None = None
    single: Tensor | None = None
    free_ends: bool = False

    def log_partition(self) -> Tensor:
        """(tracks,): log Z."""
        through, inside = self.relative(torch.nn.functional.softplus)
        total = LogPartition.apply(self.onset, self.offset, through, inside, self.free_ends)
        return total - through.sum(0) + (0 if self.skip is None else self.skip.sum(0))

    def log_likelihood(self, events: Tensor) -> Tensor:
        """(tracks,): the log-probability of the (track, start, end) rows of `events`."""
        return self.score(events) - self.log_partition()

    def score(self, events: Tensor) -> Tensor:
        """(tracks,): the sum of the scores that `events` use."""
        frames, tracks = self.onset.shape
        covered = covered_steps(events, frames, tracks, self.free_ends)[1:-1]
        steps = torch.where(covered, self.inside, 0 if self.skip is None else self.skip)
        track, start, end = events.T
        first, last, long = start.clamp(min=0), end.clamp(max=frames - 1), start < end
        scores = self.onset[first, track] * (long & (start >= 0))
        scores = scores + self.offset[last, track] * (long & (end < frames))
        if self.single is not None:
            scores = scores + self.single[first, track] * ~long
        elif not long.all():
            raise ValueError("a one-frame event needs `single` scores")
        return steps.sum(0).index_add(0, track, scores)

    @torch.no_grad()
    def marginals(self) -> dict[str, Tensor]:
        """The probability of each score's being used, by the score's name."""
        scores = (self.onset, self.offset, *self.relative(torch.nn.functional.softplus))
        _, (onset, offset, covered, through) = solve(*scores, self.free_ends)
        single = torch.zeros_like(onset) if self.single is None else self.single.sigmoid()
        steps = {"inside": covered[:-1], "skip": 1 - covered[:-1]}
        return {"onset": onset, "offset": offset, "single": single * (1 - through), **steps}

    @torch.no_grad()
    def viterbi(self) -> Tensor:
        """The best events, as sorted (track, start, end) rows."""
        scores = (self.onset, self.offset, *self.relative(torch.relu))
        links = make_chain(np, [x.detach().cpu().numpy() for x in scores], self.free_ends)
        path = chain.best_path(np, links, chain.best_odds(np, links, scan), backtrack)
        single = np.zeros_like(path[0]) if self.single is None else (self.single > 0).cpu().numpy()
        return torch.from_numpy(list_events(*path, single)).to(self.onset.device)

    def relative(self, optional: Callable[[Tensor], Tensor]) -> tuple[Tensor, Tensor]:
        """`through` and `inside` of the chain: a covered frame forgoes its one-frame event."""
        through = torch.zeros_like(self.onset) if self.single is None else -optional(self.single)
        return through, self.inside if self.skip is None else self.inside - self.skip


def make_chain(xp: ModuleType, scores: list[Any], free_ends: bool) -> chain.Chain:
    onset, offset, through, inside = scores
    edge = xp.full_like(onset[0], 0.0 if free_ends else chain.NEVER)
    return chain.Chain(onset, offset, through, inside, edge, edge)


def solve(
    onset: Tensor, offset: Tensor, through: Tensor, inside: Tensor, free_ends: bool
) -> tuple[Tensor, list[Tensor]]:
    """Log Z and the marginals: compiled on a CPU, and as tensor operations on a GPU."""
    on_cpu = onset.device.type == "cpu"
    xp, run = (np, scan) if on_cpu else (torch, chain.scan)
    scores = [x.detach().numpy() if on_cpu else x for x in (onset, offset, through, inside)]
    links = make_chain(xp, scores, free_ends)
    odds = chain.messages(xp, links, run)
    marginals = [torch.as_tensor(x) for x in chain.marginals(xp, links, *odds)]
    return torch.as_tensor(chain.log_partition(xp, links, *odds)), marginals


class LogPartition(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *scores: Any) -> Tensor:
        total, marginals = solve(*scores)
        ctx.save_for_backward(*marginals)
        return total

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        onset, offset, covered, through = ctx.saved_tensors
        return onset * grad, offset * grad, through * grad, covered[:-1] * grad, None


@numba.njit(cache=True, nogil=True)
def list_events(
    onset: np.ndarray, offset: np.ndarray, covered: np.ndarray, single: np.ndarray
) -> np.ndarray:
    frames, tracks = onset.shape
    # Each candidate is written, and kept by advancing the count: branches here would mispredict.
    events = np.empty((onset.sum() + single.sum() + tracks + 1, 3), np.int64)
    count = 0
    for track in range(tracks):
        start = -1
        for t in range(frames):
            events[count, 0], events[count, 1], events[count, 2] = track, start, t
            count += offset[t, track]
            events[count, 0], events[count, 1], events[count, 2] = track, t, t
            count += single[t, track] & (offset[t, track] | ~covered[t, track])
            start += (t - start) * onset[t, track]
        events[count, 0], events[count, 1], events[count, 2] = track, start, frames
        count += covered[frames, track]
    return events[:count]
