"""Grouping the beats into bars that add up, with few changes of metre."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pianoscribe.notation.beats import GIVEN, Beats
from pianoscribe.notation.metre import METRES, Metre
from pianoscribe.notation.paths import best_path
from pianoscribe.notation.reading import Reading

METRE_WEIGHT, WORST_METRE = 0.2, -5.0
SILENT_ODDS, DOWNBEAT_BIAS = -0.5, 1.0
METRE_CHANGE_COST, ODD_BAR_COST = 30.0, 5.0
THIRD_TOLERANCE, LEAST_THIRDS = 0.25, 0.1
"""A piece with fewer beats in thirds than this share is in no compound metre."""
LAST_BEATS = 2
"""At least so many follow the last chord's beat, so that it can ring."""


@dataclass(frozen=True)
class Grid:
    """Whole bars, of which the first may begin before the playing does."""

    times: np.ndarray
    """Of each beat, and of the last bar's end."""
    metres: list[Metre]

    @property
    def starts(self) -> np.ndarray:
        """Each bar's first beat, and then the number of beats."""
        return np.cumsum([0, *(metre.beats for metre in self.metres)])

    @property
    def bar_of_beat(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.metres)), [metre.beats for metre in self.metres])


def find_bars(
    reading: Reading, beats: Beats, metre: Metre | None, downbeats: Sequence[float]
) -> Grid:
    has_thirds = share_in_thirds(reading, beats) > LEAST_THIRDS
    metres = [metre] if metre else [each for each in METRES if has_thirds or not each.is_compound]
    kind, place = np.array([(k, p) for k, each in enumerate(metres) for p in range(each.beats)]).T
    odds = np.where(
        beats.chords >= 0, reading.odds("downbeat")[beats.chords] + DOWNBEAT_BIAS, SILENT_ODDS
    )
    odds[[np.abs(beats.times - time).argmin() for time in downbeats]] = GIVEN
    scores = odds[:, None] * (place == 0)
    if not metre:
        nearby = np.searchsorted(reading.chords.times, beats.times).clip(
            0, len(reading.chords.times) - 1
        )
        heard = reading.of_chords["metre"][nearby][:, list(map(METRES.index, metres))]
        scores += METRE_WEIGHT * np.maximum(heard, WORST_METRE)[:, kind]
    path = best_path(scores, moves(kind, place))

    times, places = beats.times, place[path]
    borders = [0, *(np.flatnonzero(places[1:] == 0) + 1), len(times)]
    grid: list[float] = []
    bars: list[Metre] = []
    for first, last in pairwise(borders):
        own, bar = times[first:last].tolist(), metres[kind[path[first]]]
        if first == 0 and places[0]:
            period = times[1] - times[0]
            own = [*(times[0] - period * np.arange(places[0], 0, -1)), *own]
        is_half = not metre and bar.beats == 4 and len(own) == 2 and not bar.is_compound
        if last == len(times):
            grid, bars = with_ending(grid + own, bars, bar)
        elif is_half:
            grid += own
            bars.append(bar.with_beats(2))
        else:
            grid += refitted([*own, times[last]], bar.beats)[:-1]
            bars.append(bar)
    return Grid(np.array(grid), bars)


def thirds_struck(reading: Reading, beats: Beats) -> np.ndarray:
    """For each chord that lies on a third of a beat, the thirds since the first beat."""
    place = np.interp(reading.chords.times, beats.times, 3 * np.arange(len(beats.times)))
    return place[np.abs(place - place.round()) < THIRD_TOLERANCE].round()


def share_in_thirds(reading: Reading, beats: Beats) -> float:
    """Of the beats, those with a chord on their second or last third."""
    thirds = thirds_struck(reading, beats)
    return len(np.unique(thirds[thirds % 3 > 0] // 3)) / len(beats.times)


def moves(kind: np.ndarray, place: np.ndarray) -> np.ndarray:
    """A bar may end early, or have a beat too many, where the beats were miscounted."""
    is_last = np.append(place[1:] == 0, True)[:, None]
    same = kind[:, None] == kind
    scores = np.where(
        place == 0, -np.where(same, 0, METRE_CHANGE_COST) - ODD_BAR_COST * ~is_last, -np.inf
    )
    scores[same & (place[:, None] + 1 == place)] = 0
    scores[same & is_last & (place[:, None] == place) & (place > 0)] = -ODD_BAR_COST
    return scores


def refitted(times: list[float], beats: int) -> list[float]:
    """A bar's beats and its end, with the closest ones joined or the widest gaps halved."""
    while len(times) > beats + 1:
        del times[1 + int(np.argmin(np.subtract(times[2:], times[:-2])))]
    while len(times) < beats + 1:
        widest = int(np.diff(times).argmax())
        times.insert(widest + 1, (times[widest] + times[widest + 1]) / 2)
    return times


def with_ending(
    times: list[float], bars: list[Metre], metre: Metre
) -> tuple[list[float], list[Metre]]:
    """Go on at the last tempo, to the end of a bar."""
    period = float(np.median(np.diff(times[-4:])))
    while (beats := sum(bar.beats for bar in bars)) < len(times) + LAST_BEATS:
        bars.append(metre)
    return [*times, *(times[-1] + period * np.arange(1, beats - len(times) + 2))], bars
