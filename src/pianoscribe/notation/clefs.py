"""Each bar's clefs and octave signs, chosen for few ledger lines and few changes."""

from typing import NamedTuple

import numpy as np

from pianoscribe.notation.paths import steady
from pianoscribe.notation.rhythm import TICKS
from pianoscribe.notation.score import Score


class Clef(NamedTuple):
    sign: str
    octaves: int
    """By which the notes sound higher than they are written."""
    lowest: int
    highest: int
    """The pitches that it shows with up to two ledger lines."""


CLEFS = (Clef("G", 0, 57, 86), Clef("F", 0, 34, 64), Clef("G", 1, 69, 98), Clef("F", -1, 22, 54))
BAR_COSTS = ((0, 0.8, 1.5, 5), (0.8, 0, 5, 2.5))
"""Of each clef, on each staff."""
CHANGE_COST = 2.5


def clefs_of(score: Score, staff: int) -> list[Clef]:
    bar_of_beat = score.grid.bar_of_beat
    heads = [
        (bar_of_beat[chord.start // TICKS], head.pitch)
        for chord in score.chords
        if chord.staff == staff
        for head in chord.heads
    ]
    bar, pitch = np.array(heads, int).reshape(-1, 2).T
    lowest, highest = np.array([clef[2:] for clef in CLEFS]).T
    beyond = np.maximum(lowest - pitch[:, None], pitch[:, None] - highest).clip(0)
    costs = np.zeros((len(score.grid.metres), len(CLEFS)))
    np.add.at(costs, bar, beyond**2 / 2)
    costs = costs / np.bincount(bar, minlength=len(costs)).clip(1, 6)[:, None] + BAR_COSTS[staff]
    return [CLEFS[index] for index in steady(-costs, CHANGE_COST)]
