"""Splitting a voice's bar into values that can be written, with their ties, tuplets and beams."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from pianoscribe.notation.metre import Metre
from pianoscribe.notation.rhythm import TICKS
from pianoscribe.notation.score import Chord

QUARTER = 384
"""MusicXML's divisions."""
NAMES = ("breve", "whole", "half", "quarter", "eighth", "16th", "32nd", "64th", "128th", "256th")
PLAIN = {8 * QUARTER >> halvings: name for halvings, name in enumerate(NAMES)}
VALUES = {length: (name, 0) for length, name in PLAIN.items()}
VALUES |= {3 * length // 2: (name, 1) for length, name in PLAIN.items()}
LONGEST_FIRST = sorted(VALUES, reverse=True)


@dataclass
class Value:
    """A note, a chord or a rest as it is printed. Places are ticks from the bar's start."""

    start: int
    end: int
    chord: Chord | None
    name: str
    dots: int
    tuplet: int
    """The parts of its beat if that is a tuplet, and otherwise 0."""
    beams: list[str] = field(default_factory=list)

    @property
    def flags(self) -> int:
        return max(NAMES.index(self.name) - NAMES.index("quarter"), 0) if self.chord else 0


def tick_length(metre: Metre) -> int:
    return int(metre.beat * QUARTER / TICKS)


def values_of(chords: list[Chord], origin: int, first: int, metre: Metre) -> list[Value]:
    """For the bar that starts at `origin`, from its tick `first`. Rests fill the gaps."""
    spans: list[tuple[int, int, Chord | None]] = []
    now, length = first, metre.beats * TICKS
    for chord in chords:
        start, end = max(chord.start - origin, 0), min(chord.end - origin, length)
        spans += [(now, start, None), (start, end, chord)]
        now = end
    spans = [span for span in [*spans, (now, length, None)] if span[0] < span[1]]
    steps = [TICKS] * (metre.beats + 1)
    for start, _, _ in spans:
        steps[start // TICKS] = math.gcd(steps[start // TICKS], start % TICKS)
    tuplets = [TICKS // step if step % 3 and not metre.is_compound else 0 for step in steps]
    values = [value for span in spans for value in split(*span, metre, tuplets)]
    add_beams(values, metre)
    return values


def split(
    start: int, end: int, chord: Chord | None, metre: Metre, tuplets: list[int]
) -> Iterator[Value]:
    while start < end:
        tuplet = tuplets[start // TICKS]
        unit = tick_length(metre) * (1.5 if tuplet else 1)
        finest = 2 if tuplet or metre.is_compound else 3
        stops = ((start + written / unit, *VALUES[written]) for written in LONGEST_FIRST)
        stop, name, dots = next(
            (int(stop), name, dots)
            for stop, name, dots in stops
            if stop <= end
            and stop % finest == 0
            and shows_the_beat(start, int(stop), dots, chord, metre, tuplets)
        )
        yield Value(start, stop, chord, name, dots, tuplet)
        start = stop


def shows_the_beat(
    start: int, stop: int, dots: int, chord: Chord | None, metre: Metre, tuplets: list[int]
) -> bool:
    """Whether one value may span this, by the usual rules of engraving."""
    (beat, place), length = divmod(start, TICKS), stop - start
    if place + length <= TICKS:
        if chord or length == TICKS:
            return True
        return not dots and place % length == 0
    if tuplets[beat] or (stop % TICKS and tuplets[stop // TICKS]):
        return False
    if not chord:
        return metre.beats % 2 == 0 and length == 2 * TICKS and start % length == 0
    if not place and stop % TICKS == 0:
        return True
    crosses_the_middle = metre.beats == 4 and start < 2 * TICKS < stop
    on_halves = start % (TICKS // 2) == 0 and stop % (TICKS // 2) == 0
    return on_halves and length < 2 * TICKS and not metre.is_compound and not crosses_the_middle


def add_beams(values: list[Value], metre: Metre) -> None:
    """By beats; but plain eighths of 4/4 by half bars, and 3/8 by the bar."""
    size = (
        TICKS * metre.beats
        if metre.beat < 1 and metre.beats <= 3 and not metre.is_compound
        else TICKS
    )

    def group_of(value: Value) -> tuple[int, int] | None:
        half = value.start // (2 * TICKS)
        if metre == (4, 4) and half in plain_halves:
            return 2 * TICKS, half
        return (size, value.start // size) if value.flags else None

    by_half = groupby(values, lambda value: value.start // (2 * TICKS))
    plain_halves = {
        half
        for half, own in by_half
        if [(v.flags, v.end - v.start) for v in own] == [(1, TICKS // 2)] * 4
    }
    for key, members in groupby(values, group_of):
        if key and len(group := list(members)) > 1:
            flags = [0, *(value.flags for value in group), 0]
            for value, before, after in zip(group, flags, flags[2:], strict=False):
                value.beams = [beam(level, before, after) for level in range(1, value.flags + 1)]


def beam(level: int, before: int, after: int) -> str:
    if before >= level:
        return "continue" if after >= level else "end"
    if after >= level:
        return "begin"
    return "backward hook" if before else "forward hook"
