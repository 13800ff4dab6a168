"""Stems, written lengths and voices: at most two on a staff, and one wherever that will do."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from pianoscribe.notation.bars import Grid
from pianoscribe.notation.ornaments import Ornaments
from pianoscribe.notation.outputs import LENGTHS
from pianoscribe.notation.reading import Reading
from pianoscribe.notation.rhythm import TICKS
from pianoscribe.notation.score import STAVES, Chord, Head

WRITTEN_TICKS = (2 * LENGTHS).tolist()
LONGEST_TICKS = 8 * TICKS
NEAREST_LENGTH = np.abs(np.log(np.arange(1, LONGEST_TICKS + 1)[:, None] / WRITTEN_TICKS)).argmin(1)
WORST_LENGTH, REST_COST, SECOND_VOICE_COST = -6.0, 0.5, 0.3
ROLL_SECONDS, GRACE_SECONDS = 0.09, 0.04


def write_chords(
    reading: Reading, grid: Grid, staff: np.ndarray, start: np.ndarray, ornaments: Ornaments
) -> list[Chord]:
    """`start` is each note's place. Heads know their notes by their index in the reading."""
    chords: list[Chord] = []
    stems = gather(reading, staff, start, ornaments)
    for own in STAVES:
        on_staff = [chord for chord in stems if chord.staff == own]
        steps = finest_steps(on_staff, grid)
        for voice in (0, 1):
            line = [chord for chord in on_staff if chord.voice == voice]
            for chord, following in zip(line, [*line[1:], None], strict=False):
                limit = following.start if following else len(steps) * TICKS
                chord.end = best_end(reading, chord, limit, steps, is_last=following is None)
        for group in overlapping(on_staff):
            chords += simplified(group)
    onset = reading.chords.notes["onset"].tolist()
    for chord in chords:
        times = [onset[head.note] for head in chord.heads]
        chord.is_rolled = len(times) > 2 and times == sorted(times) and np.ptp(times) > ROLL_SECONDS
    return sorted(chords, key=lambda chord: (chord.start, chord.staff, chord.voice))


def gather(
    reading: Reading, staff: np.ndarray, start: np.ndarray, ornaments: Ornaments
) -> list[Chord]:
    """A note is a grace note if its key, or a little later a neighbour, is struck at its place."""
    notes = reading.chords.notes
    stems: dict[tuple[int, int, int], Chord] = {}
    pitch = dict(enumerate(notes["pitch"].tolist())) | ornaments.pitches
    voice = (reading.odds("voice") > SECOND_VOICE_COST).astype(int).tolist()
    places = list(zip(start.tolist(), staff.tolist(), strict=True))
    onset, graces = notes["onset"].tolist(), dict(ornaments.graces)
    main = np.flatnonzero(ornaments.is_main(len(notes))).tolist()
    heads: dict[tuple[int, int], list[int]] = defaultdict(list)
    for note in main[::-1]:
        for later in heads[places[note]]:
            interval, is_before = (
                abs(pitch[note] - pitch[later]),
                onset[later] - onset[note] > GRACE_SECONDS,
            )
            if not interval or (interval <= 2 and is_before):
                graces[note] = later
        if note not in graces:
            heads[places[note]].append(note)
    stem_of: dict[int, Chord] = {}
    for note in main:
        key = (*places[note], voice[graces.get(note, note)])
        stem_of[note] = stems.setdefault(key, Chord(key[0], key[0], key[1], key[2], []))
        stem_of[note].ornament = ornaments.signs.get(note, stem_of[note].ornament)
        if note not in graces:
            stem_of[note].heads.append(Head(int(pitch[note]), note))
    for note in sorted(graces):
        stem_of[graces[note]].graces.append(Head(int(pitch[note]), note))
    for chord in stems.values():
        chord.heads.sort()
    return [stems[key] for key in sorted(stems)]


def finest_steps(chords: list[Chord], grid: Grid) -> list[int]:
    """For each beat, the ticks to which a note's end on this staff is rounded."""
    steps: dict[int, int] = defaultdict(lambda: TICKS)
    for chord in chords:
        beat, place = divmod(chord.start, TICKS)
        steps[beat] = math.gcd(steps[beat], place)
    undivided = [TICKS // (3 if grid.metres[bar].is_compound else 2) for bar in grid.bar_of_beat]
    return [steps[beat] if steps[beat] < TICKS else step for beat, step in enumerate(undivided)]


def best_end(reading: Reading, chord: Chord, limit: int, steps: list[int], is_last: bool) -> int:
    """At the voice's next note, or earlier and before a rest."""
    notes = [head.note for head in chord.heads]
    lengths = np.maximum(reading.of_notes["length"][notes].mean(axis=0), WORST_LENGTH).tolist()
    detached, legato = reading.of_notes["legato"][notes].mean(axis=0).tolist()
    start, options = chord.start, {}
    for score, length in zip(lengths, WRITTEN_TICKS, strict=True):
        beat, place = divmod(start + length, TICKS)
        if start + length < limit and place % steps[beat] == 0:
            options[start + length] = score + detached - REST_COST
    next_beat = min((start // TICKS + 1) * TICKS, limit)
    options.setdefault(next_beat, WORST_LENGTH + detached - 2 * REST_COST)
    if limit - start <= LONGEST_TICKS and not (is_last and limit > next_beat):
        options[limit] = lengths[NEAREST_LENGTH[limit - start - 1]] + legato
    return max(options, key=options.__getitem__)


def overlapping(chords: list[Chord]) -> Iterator[list[Chord]]:
    group: list[Chord] = []
    end = 0
    for chord in chords:
        if group and chord.start >= end:
            yield group
            group = []
        group.append(chord)
        end = max(end, chord.end)
    if group:
        yield group


def simplified(group: list[Chord]) -> list[Chord]:
    """Chords that overlap no other need no second voice, nor do two that begin and end together."""
    first = group[0]
    if any((chord.start, chord.end) != (first.start, first.end) for chord in group):
        levels = [
            np.mean([h.pitch for c in group if c.voice == v for h in c.heads]) for v in (0, 1)
        ]
        if levels[0] < levels[1]:
            for chord in group:
                chord.voice = 1 - chord.voice
        return group
    for other in group[1:]:
        first.heads = sorted(first.heads + other.heads)
        first.graces += other.graces
        first.ornament = first.ornament or other.ornament
    first.voice = 0
    return [first]
