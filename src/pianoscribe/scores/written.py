"""A score as a table of notes and one of bars, and the labels that follow from them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pianoscribe.notation.metre import TICKS, Metre
from pianoscribe.notation.outputs import GRACE, WRITTEN
from pianoscribe.scores.annotated import BEAT, WRITING

STEPS = "FCGDAEB"
NEARLY = 1e-3
OFF_GRID_TICKS = 0.3


class Bar(NamedTuple):
    length: float
    """In quarter notes, like all times here."""
    metre: Metre
    fifths: float


class WrittenNote(NamedTuple):
    bar: int
    position: float
    length: float
    """Zero for a grace note. Tied notes are one."""
    pitch: int
    spelling: float
    staff: float
    voice: str
    """Empty if it is not known."""
    name: str = ""


def spelling_of(step: str, alter: float) -> float:
    return STEPS.index(step) - 1 + 7 * alter


@dataclass(frozen=True)
class Written:
    bars: list[Bar]
    notes: list[WrittenNote]

    def starts(self) -> np.ndarray:
        return np.append(0, np.cumsum([bar.length for bar in self.bars]))

    def leads(self) -> np.ndarray:
        """What each bar lacks at its start: a pickup does, as does the rest of a split bar."""
        leads, lacked = [], np.inf
        for bar in self.bars:
            lacks = bar.metre.beats * float(bar.metre.beat) - bar.length
            is_upbeat = lacks > NEARLY and lacked > bar.length - NEARLY
            leads.append(lacks if is_upbeat else 0.0)
            lacked = 0 if is_upbeat else lacks
        return np.array(leads)

    def beats(self) -> np.ndarray:
        def each() -> Iterator[tuple[float, ...]]:
            for bar, start, lead in zip(self.bars, self.starts(), self.leads(), strict=False):
                for place in np.arange(0, lead + bar.length - NEARLY, float(bar.metre.beat)):
                    if place > lead - NEARLY:
                        yield start + place - lead, place == 0, *bar.metre, bar.fifths

        return np.array(list(each()), BEAT)

    def writing(self) -> np.ndarray:
        bar, position, length, _, spelling, staff, voice, _ = map(
            np.array, zip(*self.notes, strict=True)
        )
        beat = np.array([float(each.metre.beat) for each in self.bars])[bar]
        ticks = (position + self.leads()[bar]) / beat * TICKS
        is_on_grid = np.abs(ticks - ticks.round()) < OFF_GRID_TICKS
        writing = np.empty(len(bar), WRITING)
        writing["position"] = self.starts()[bar] + position
        writing["phase"] = np.where(
            is_on_grid & (length > 0), ticks.round() % TICKS / TICKS, np.nan
        )
        writing["length"] = np.where(length > 0, length / beat, np.nan)
        writing["staff"], writing["spelling"] = staff, spelling
        writing["kind"] = np.where(length > 0, WRITTEN, GRACE)
        writing["voice"] = np.where(voice == "", np.nan, self.is_in_lower_voice())
        writing["legato"] = np.nan
        for name in set(voice) - {""}:
            own = (voice == name) & (length > 0)
            onsets = np.append(np.unique(writing["position"][own]), np.inf)
            following = onsets[np.searchsorted(onsets, writing["position"][own], side="right")]
            writing["legato"][own] = writing["position"][own] + length[own] > following - 0.01
        return writing

    def is_in_lower_voice(self) -> list[bool]:
        pitches: dict[tuple[int, float], dict[str, list[int]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for note in self.notes:
            pitches[note.bar, note.staff][note.voice].append(note.pitch)
        highest = {
            place: max(voices.items(), key=lambda voice: sum(voice[1]) / len(voice[1]))[0]
            for place, voices in pitches.items()
            if not np.isnan(place[1])
        }
        return [highest.get((note.bar, note.staff)) != note.voice for note in self.notes]
