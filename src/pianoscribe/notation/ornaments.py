"""Trills, mordents and grace notes, which are written as signs and small notes."""

from dataclasses import dataclass, field

import numpy as np

from pianoscribe.notation.outputs import GRACE, UNWRITTEN, WRITTEN
from pianoscribe.notation.reading import Reading

ALTERNATION_SECONDS, LEAST_TRILL_NOTES = 0.14, 4
PLAIN_TRILL_NOTES, PLAIN_TRILL_SECONDS = 8, 0.09
"""So long and so quick an alternation is a trill, whatever the network says."""
LEAST_UNWRITTEN = 0.25
"""The mean probability, over a figure's notes, that they are not in the score."""
GRACE_SECONDS, MOST_GRACE_NOTES = 0.3, 4


@dataclass
class Ornaments:
    """Notes are known by their index in the reading."""

    signs: dict[int, str] = field(default_factory=dict)
    absorbed: dict[int, int] = field(default_factory=dict)
    """The notes that a sign stands for, each with the note that bears it."""
    graces: dict[int, int] = field(default_factory=dict)
    """Each with the note that it leads to."""
    pitches: dict[int, int] = field(default_factory=dict)
    """Of trills that are written on another key than the one that they begin on."""

    def is_main(self, count: int) -> np.ndarray:
        return ~np.isin(np.arange(count), [*self.absorbed, *self.graces])


def find_ornaments(reading: Reading, staff: np.ndarray) -> Ornaments:
    found, kinds = Ornaments(), np.exp(reading.of_notes["kind"])
    pitch = reading.chords.notes["pitch"]
    for run in alternations(reading):
        gap = np.diff(reading.chords.notes["onset"][run]).mean()
        is_plain_trill = len(run) >= PLAIN_TRILL_NOTES and gap < PLAIN_TRILL_SECONDS
        if kinds[run, UNWRITTEN].mean() < LEAST_UNWRITTEN and not is_plain_trill:
            continue
        first, second = pitch[run[:2]]
        if len(run) >= LEAST_TRILL_NOTES:
            found.signs[run[0]], found.pitches[run[0]] = "trill-mark", min(first, second)
        else:
            found.signs[run[0]] = "inverted-mordent" if second > first else "mordent"
        found.absorbed |= dict.fromkeys(run[1:], run[0])
    is_small = (kinds[:, GRACE] > 0.5) | ((kinds[:, WRITTEN] < 0.3) & (kinds[:, GRACE] > 0.1))
    is_small[list(found.signs)] = False
    onset, is_free = reading.chords.notes["onset"], found.is_main(len(pitch))
    for own in (0, 1):
        notes = np.flatnonzero(is_free & (staff == own))
        main, since, count = None, -np.inf, 0
        for note in notes[np.argsort(onset[notes], kind="stable")][::-1].tolist():
            is_near = main is not None and 0 < since - onset[note] < GRACE_SECONDS
            if main is not None and is_small[note] and is_near and count < MOST_GRACE_NOTES:
                found.graces[note], count = main, count + 1
            else:
                main, count = note, 0
            since = onset[note]
    return found


def alternations(reading: Reading) -> list[list[int]]:
    """Runs of three or more quick notes that alternate between two neighbouring keys."""
    notes = reading.chords.notes
    onset, pitch = notes["onset"].tolist(), notes["pitch"].tolist()
    runs: list[list[int]] = []
    ending_on: dict[int, list[int]] = {}
    for note in np.argsort(notes["onset"], kind="stable").tolist():
        key, extended = pitch[note], [note]
        for neighbour in (key - 1, key + 1, key - 2, key + 2):
            run = ending_on.get(neighbour)
            if not run or not 0.02 < onset[note] - onset[run[-1]] < ALTERNATION_SECONDS:
                continue
            if len(run) > 1 and pitch[run[-2]] == key:
                extended = ending_on.pop(neighbour)
                extended.append(note)
                break
            if len(run) < 3:
                extended = [run[-1], note]
        ending_on[key] = extended
        if len(extended) == 3:
            runs.append(extended)
    taken: set[int] = set()
    distinct = []
    for run in sorted(runs, key=len, reverse=True):
        if taken.isdisjoint(run):
            taken.update(run)
            distinct.append(run)
    return distinct
