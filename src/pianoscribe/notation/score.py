"""A score. Places are ticks from the start of its first bar, even if a pickup leaves some out."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pianoscribe.notation.bars import Grid
from pianoscribe.notation.keys import key_name
from pianoscribe.notation.rhythm import TICKS
from pianoscribe.notes import Performance

UPPER, LOWER = STAVES = (0, 1)


class Head(NamedTuple):
    pitch: int
    note: int
    """Its index among the performance's notes."""


@dataclass
class Chord:
    """One or more notes on a stem. Ties may be needed to write it."""

    start: int
    end: int
    staff: int
    voice: int
    heads: list[Head]
    graces: list[Head] = field(default_factory=list)
    ornament: str = ""
    is_rolled: bool = False


@dataclass(frozen=True)
class Score:
    played: Performance
    grid: Grid
    chords: list[Chord]
    staff: np.ndarray
    spelling: np.ndarray
    """For each note of `played`, like `staff`: its name, in fifths above C."""
    fifths: np.ndarray
    """For each bar, the sharps in the key signature."""
    is_minor: bool
    tempos: dict[int, int]
    """Beats a minute, by the bar at which they are marked."""
    dynamics: dict[int, str]
    """By place."""
    pedal: list[tuple[int, int]]

    def summary(self) -> str:
        """What was chosen."""
        if not self.chords:
            return "no notes; the score is empty"
        bars = int(self.grid.bar_of_beat[self.chords[-1].start // TICKS]) + 1
        metres = [str(metre) for metre in self.grid.metres[:bars]]
        keys = [key_name(fifths, self.is_minor) for fifths in self.fifths[:bars].tolist()]
        return f"{mostly(metres)}, {mostly(keys)}, {self.tempos[0]} beats a minute"


def mostly(names: list[str]) -> str:
    usual = max(dict.fromkeys(names), key=names.count)
    return usual if len(set(names)) == 1 else f"mostly {usual}"
