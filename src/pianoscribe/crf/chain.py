"""The linear-time recursion, for scores s(i, j) = onset(i) + offset(j) + sum(inside[i:j]).

Such a semi-CRF is a chain with two states: each step t -> t+1 is covered by an event or not. One
number for each track, the log-odds of being covered, is all that the recursion carries.

Arrays are (frames, tracks); `inside` has one row fewer, for the steps. `xp` is numpy or torch, so
that training and transcription run this same code, and the transcriber needs no torch.
"""

from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

Array = Any
NEVER = -1e30
"""The log-odds of what cannot happen."""


class Chain(NamedTuple):
    """What each frame adds, relative to lying between events."""

    onset: Array
    offset: Array
    through: Array
    """Lying strictly inside an event."""
    inside: Array
    before: Array
    """(tracks,): the log-odds that an event is under way before the first frame."""
    after: Array
    """(tracks,): likewise after the last."""


class Marginals(NamedTuple):
    onset: Array
    offset: Array
    covered: Array
    """That the step after each frame is inside an event."""
    through: Array


def scan(plus: Any, enter: Array, leave: Array, stay: Array, odds: Array, zero: Array) -> None:
    """Add to each row of `odds` what the frames before it say.

    `plus` is `logaddexp` to sum over paths, or `maximum` to take the best.
    """
    for t in range(len(odds) - 1):
        odds[t + 1] += plus(enter[t], stay[t] + odds[t]) - plus(zero, leave[t] + odds[t])


def softplus(xp: ModuleType, x: Array) -> Array:
    return x.clip(0, None) + xp.log1p(xp.exp(-abs(x)))


def messages(xp: ModuleType, chain: Chain, run: Callable[..., None] = scan) -> tuple[Array, Array]:
    """The log-odds of arriving at each frame inside an event, and of leaving it inside one."""

    def both_ways(forwards: Array, backwards: Array) -> Array:
        return xp.concatenate([forwards, xp.flip(backwards, (0,))], 1)

    restrike = chain.onset + chain.offset
    stay = xp.maximum(chain.through, restrike) + softplus(xp, -abs(restrike - chain.through))
    odds = both_ways(
        xp.concatenate([chain.before[None], chain.inside]),
        xp.concatenate([chain.inside, chain.after[None]]),
    )
    enter, leave = both_ways(chain.onset, chain.offset), both_ways(chain.offset, chain.onset)
    run(xp.logaddexp, enter, leave, both_ways(stay, stay), odds, xp.zeros_like(odds[0]))
    tracks = len(chain.before)
    return odds[:, :tracks], xp.flip(odds[:, tracks:], (0,))


def marginals(xp: ModuleType, chain: Chain, arriving: Array, leaving: Array) -> Marginals:
    starts, ends = chain.onset + leaving, chain.offset + arriving
    cases = xp.stack(
        [xp.zeros_like(starts), starts, ends, starts + ends, arriving + chain.through + leaving]
    )
    cases = xp.exp((cases - xp.amax(cases, 0)).clip(-80, None))
    _, start, end, restrike, through = cases / cases.sum(0)
    return Marginals(start + restrike, end + restrike, start + restrike + through, through)


def log_partition(xp: ModuleType, chain: Chain, arriving: Array, leaving: Array) -> Array:
    """(tracks,): the paths that end uncovered, and on top of them those that end covered."""
    onset, offset, last = chain.onset[-1], chain.offset[-1], arriving[-1]
    covered = xp.logaddexp(onset + softplus(xp, offset + last), chain.through[-1] + last)
    uncovered = softplus(xp, chain.offset + arriving)
    return uncovered.sum(0) + softplus(xp, covered - uncovered[-1] + leaving[-1])


def best_odds(xp: ModuleType, chain: Chain, run: Callable[..., None] = scan) -> Array:
    """For each frame, by how much the best path arriving inside an event beats the best outside."""
    odds = xp.concatenate([chain.before[None], chain.inside])
    stay = xp.maximum(chain.through, chain.onset + chain.offset)
    run(xp.maximum, chain.onset, chain.offset, stay, odds, xp.zeros_like(odds[0]))
    return odds


def backtrack(if_covered: Array, if_not: Array, covered: Array) -> None:
    """Fill `covered` backwards from its last row."""
    for t in range(len(covered) - 2, -1, -1):
        covered[t] = (covered[t + 1] & if_covered[t]) | (~covered[t + 1] & if_not[t])


def best_path(
    xp: ModuleType, chain: Chain, odds: Array, run: Callable[..., None] = backtrack
) -> tuple[Array, Array, Array]:
    """Booleans: onsets and offsets by frame, and the frames + 1 steps around them, if covered."""
    restrike = chain.onset + chain.offset
    staying, ending = xp.maximum(chain.through, restrike) + odds, chain.offset + odds
    last = xp.maximum(staying[-1], chain.onset[-1]) + chain.after > ending[-1].clip(0, None)
    covered = xp.concatenate([xp.zeros_like(odds) > 0, last[None]])
    run(staying > chain.onset, ending > 0, covered)
    through = covered[:-1] & covered[1:] & (chain.through >= restrike)
    return covered[1:] & ~through, covered[:-1] & ~through, covered
