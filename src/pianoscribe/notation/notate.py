"""From a performance to a score, step by step."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pianoscribe.errors import PianoscribeError
from pianoscribe.notation import keys, marks
from pianoscribe.notation.bars import Grid, find_bars, thirds_struck
from pianoscribe.notation.beats import Beats, find_beats
from pianoscribe.notation.features import Hints, chords_of
from pianoscribe.notation.metre import METRES, Metre, nearest_known, parse_metre
from pianoscribe.notation.ornaments import find_ornaments
from pianoscribe.notation.reading import Network, Reading, read
from pianoscribe.notation.rhythm import TICKS, place_chords
from pianoscribe.notation.score import Head, Score
from pianoscribe.notation.staves import find_staves
from pianoscribe.notation.voices import write_chords
from pianoscribe.notes import KEYS, LOWEST_PITCH, Performance

SLOWEST, FASTEST = 15, 400
DOWNBEAT_MARGIN_SECONDS = 10
OTHER_LEVEL_OCTAVES, OTHER_LEVEL_SHARE = 0.65, 0.08
SLOW_BEAT_SECONDS, ON_THIRDS = 1.0, 0.7


@dataclass(frozen=True)
class Choices:
    """What the user has settled. The rest is decoded to fit."""

    metre: Metre | None = None
    key: tuple[int, bool] | None = None
    tempo: float | None = None
    downbeats: Sequence[float] = ()

    @classmethod
    def of(
        cls,
        metre: str | None = None,
        key: str | None = None,
        tempo: float | None = None,
        downbeats: Sequence[float] = (),
    ) -> "Choices":
        if tempo is not None and not SLOWEST <= tempo <= FASTEST:
            raise PianoscribeError(f"tempo: give from {SLOWEST} to {FASTEST} beats a minute")
        return cls(
            None if metre is None else parse_metre(metre),
            None if key is None else keys.parse_key(key),
            tempo,
            sorted(downbeats),
        )


def notate(network: Network, played: Performance, choices: Choices) -> Score:
    if not len(played.notes):
        return empty_score(played, choices)
    reading, grid = read_metre(network, played, choices)
    chords, notes = reading.chords, reading.chords.notes
    staff = find_staves(reading)
    ornaments = find_ornaments(reading, staff)
    is_main = ornaments.is_main(len(notes))
    start = place_chords(reading, grid, staff, is_main)[chords.of_note]
    written = write_chords(reading, grid, staff, start, ornaments)

    bar = grid.bar_of_beat[start // TICKS]
    fifths = keys.find_keys(reading, bar[chords.first], len(grid.metres))
    if choices.key:
        fifths[:] = choices.key[0]
    pitch = notes["pitch"].copy()
    pitch[list(ornaments.pitches)] = list(ornaments.pitches.values())
    spelling = keys.spell(reading, pitch, fifths[bar])
    for chord in written:
        for heads in (chord.heads, chord.graces):
            heads[:] = [Head(head.pitch, int(chords.order[head.note])) for head in heads]
    as_played = np.argsort(chords.order)
    tempos = {0: round(choices.tempo)} if choices.tempo else marks.tempo_marks(grid)
    return Score(
        played,
        grid,
        written,
        staff[as_played],
        spelling[as_played],
        fifths,
        choices.key[1] if choices.key else keys.sounds_minor(pitch, fifths[bar]),
        tempos,
        marks.dynamics(grid, start[is_main], notes["velocity"][is_main]),
        marks.pedal_marks(played.sustain, notes["onset"][is_main], start[is_main]),
    )


def read_metre(network: Network, played: Performance, choices: Choices) -> tuple[Reading, Grid]:
    chords = chords_of(on_the_keyboard(played).notes)
    first, last = (
        chords.times[0] - DOWNBEAT_MARGIN_SECONDS,
        chords.times[-1] + DOWNBEAT_MARGIN_SECONDS,
    )
    if outside := [time for time in choices.downbeats if not first <= time <= last]:
        raise PianoscribeError(f"downbeat: nothing is played near {outside[0]:g} s")
    period = 60 / choices.tempo if choices.tempo else None
    hints = Hints(nearest_known(choices.metre) if choices.metre else None, period)
    reading = read(network, chords, played.sustain, hints)
    beats = find_beats(reading, period, choices.downbeats)
    if not period and (better := second_thoughts(reading, beats, choices.metre)):
        reading = read(network, chords, played.sustain, better)
        beats = find_beats(reading, None, choices.downbeats)
    return reading, find_bars(reading, beats, choices.metre, choices.downbeats)


def second_thoughts(reading: Reading, beats: Beats, metre: Metre | None) -> Hints | None:
    """Hints for another reading, if the beat is too slow or jumps to another level and back."""
    periods = np.diff(beats.times)
    usual = float(np.median(periods))
    if not (metre and metre.is_compound) and is_slow_and_in_threes(reading, beats):
        return Hints(nearest_known(metre or Metre(3, 4)), usual / 3)
    if np.mean(np.abs(np.log2(periods / usual)) > OTHER_LEVEL_OCTAVES) > OTHER_LEVEL_SHARE:
        return Hints(nearest_known(metre) if metre else None, usual)
    return None


def is_slow_and_in_threes(reading: Reading, beats: Beats) -> bool:
    """A waltz can pass for a slow 6/8. With little between its thirds, it reads better as 3/4."""
    thirds = thirds_struck(reading, beats)
    is_slow = np.median(np.diff(beats.times)) > SLOW_BEAT_SECONDS
    is_on_thirds = len(thirds) > ON_THIRDS * len(reading.chords.times)
    return bool(is_slow and is_on_thirds and np.mean(thirds % 3 > 0) > 0.4)


def on_the_keyboard(played: Performance) -> Performance:
    """Notes that a piano lacks move by octaves."""
    notes = played.notes.copy()
    notes.pitch += 12 * np.ceil((LOWEST_PITCH - notes.pitch).clip(0) / 12).astype(int)
    notes.pitch -= 12 * np.ceil((notes.pitch - (LOWEST_PITCH + KEYS - 1)).clip(0) / 12).astype(int)
    return replace(played, notes=notes)


def empty_score(played: Performance, choices: Choices) -> Score:
    metre, tempo = choices.metre or METRES[0], math.ceil(choices.tempo or 120)
    fifths, is_minor = choices.key or (0, False)
    grid, none = Grid(60 / tempo * np.arange(metre.beats + 1), [metre]), np.empty(0, int)
    return Score(played, grid, [], none, none, np.array([fifths]), is_minor, {0: tempo}, {}, [])
