"""Placing each chord within its beat, on the simplest division that fits what was played."""

from functools import cache
from itertools import groupby

import numpy as np

from pianoscribe.notation import metre
from pianoscribe.notation.bars import Grid
from pianoscribe.notation.features import Chords
from pianoscribe.notation.outputs import WRITTEN
from pianoscribe.notation.reading import Reading

TICKS = 2 * metre.TICKS
"""In a beat of the score."""
PLACES = np.arange(TICKS + 1)
SIMPLE = {(1, 1): 0, (2, 2): 0.5, (4, 4): 1.3, (3, 3): 2, (6, 6): 4, (8, 8): 4, (12, 12): 8}
SIMPLE |= {
    (16, 16): 10,
    (24, 24): 16,
    (3, 2): 5,
    (2, 3): 5,
    (3, 4): 6,
    (4, 3): 6,
    (6, 4): 7,
    (4, 6): 7,
}
COMPOUND = {(1, 1): 0, (3, 3): 0.5, (6, 6): 1.8, (2, 2): 4, (12, 12): 5, (24, 24): 12, (2, 3): 6}
"""The cost of dividing a beat so on the upper staff and on the lower."""
TIMING_SECONDS, TIMING_SHARE, WORST_PHASE, WORST_JOIN = 0.025, 0.04, -7.0, -8.0
ROLL_SECONDS, WORST_ROLL = 0.04, 6.0
"""Writing two chords as one costs more with each further gap of this length."""
ROLL_GAP_SECONDS, AFTER_ROLL_SECONDS, MOST_IN_A_ROLL, ROLL_BONUS = 0.07, 0.25, 5, 8.0
EARLY_SECONDS = 0.001


@cache
def divisions(is_compound: bool) -> tuple[np.ndarray, np.ndarray]:
    """Their costs, and (staves used, divisions, places) scores that forbid the other places."""
    costs = COMPOUND if is_compound else SIMPLE
    upper, lower = (
        PLACES % (TICKS // np.array(parts))[:, None] == 0 for parts in zip(*costs, strict=True)
    )
    return np.array([*costs.values()]), np.where([upper, upper, lower, upper & lower], 0, -np.inf)


def place_chords(
    reading: Reading, grid: Grid, staff: np.ndarray, is_main: np.ndarray
) -> np.ndarray:
    """Each chord's tick from the grid's start. Those without a main note get none that matters."""
    chords = reading.chords
    staves = np.bitwise_or.reduceat(is_main * (1 + staff), chords.first)
    beat = (np.searchsorted(grid.times, chords.times + EARLY_SECONDS) - 1).clip(
        0, len(grid.times) - 2
    )
    period = np.diff(grid.times)[beat]
    phase = (chords.times - grid.times[beat]) / period

    # The timing of a note that is probably a slip says little, and it may join any chord.
    trust = np.maximum.reduceat(np.exp(reading.of_notes["kind"][:, WRITTEN]), chords.first)[:, None]
    spread = TIMING_SHARE + TIMING_SECONDS / period
    timing = -2 * np.log1p(((phase[:, None] - PLACES / TICKS) / spread[:, None]) ** 2 / 3)
    heard = np.maximum(reading.of_chords["phase"], WORST_PHASE)
    heard = np.minimum(
        heard[:, PLACES // 2 % metre.TICKS], heard[:, (PLACES + 1) // 2 % metre.TICKS]
    )
    scores = (0.3 + 0.7 * trust) * timing + trust * heard
    trust_in_both = np.minimum(trust, np.roll(trust, 1))
    apart, joined = (trust_in_both * np.maximum(reading.of_chords["joined"], WORST_JOIN)).T
    joined = joined - (np.diff(chords.times, prepend=0) / ROLL_SECONDS - 1).clip(0, WORST_ROLL)
    joined = np.where(is_rolled(chords), apart + ROLL_BONUS, joined)

    ticks, bar_of_beat = beat * TICKS, grid.bar_of_beat
    for number, group in groupby(np.flatnonzero(staves).tolist(), beat.__getitem__):
        own = list(group)
        costs, allowed = divisions(grid.metres[bar_of_beat[number]].is_compound)
        options = allowed[staves[own]] + scores[own][:, None]
        following = own[-1] + 1
        if following < len(beat) and beat[following] == number + 1 and phase[following] < 0.01:
            options[-1, :, TICKS] += joined[following] - apart[following]
        ticks[own] += best_places(options, costs, joined[own] - apart[own])
    return ticks


def is_rolled(chords: Chords) -> np.ndarray:
    """Whether each chord goes on with a quick rise by leaps, which is then held."""
    gaps, top = np.diff(chords.times, prepend=-np.inf, append=np.inf), chords.notes[chords.last]
    goes_on = (gaps[:-1] < ROLL_GAP_SECONDS) & (np.diff(top["pitch"], prepend=0) >= 3)
    goes_on &= np.roll(top["offset"], 1) > chords.times + AFTER_ROLL_SECONDS
    roll = np.cumsum(~goes_on) - 1
    is_held = np.maximum.reduceat(gaps[1:], np.flatnonzero(~goes_on)) > AFTER_ROLL_SECONDS
    return goes_on & (is_held & (np.bincount(roll) <= MOST_IN_A_ROLL))[roll]


def best_places(options: np.ndarray, costs: np.ndarray, joining: np.ndarray) -> list[int]:
    """From (chords, divisions, places) scores, to places that never go back."""
    totals = [options[0] - costs[:, None]]
    for index in range(1, len(options)):
        best = totals[-1] + joining[index]
        best[:, 1:] = np.maximum(best[:, 1:], np.maximum.accumulate(totals[-1], axis=1)[:, :-1])
        totals.append(best + options[index])
    division, place = divmod(int(totals[-1].argmax()), len(PLACES))
    places = [place]
    for index in range(len(options) - 1, 0, -1):
        before = totals[index - 1][division, : places[-1] + 1].copy()
        before[-1] += joining[index]
        places.append(int(before.argmax()))
    return places[::-1]
