"""Running the network over a performance."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pianoscribe.notation.features import Chords, Hints, chord_features, note_features
from pianoscribe.notation.outputs import OF_CHORDS, OF_NOTES

Network = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From the features of a passage's chords and notes, and each note's chord, to their scores."""
WINDOW, STRIDE = 256, 128
"""In chords. Windows about as long as the passages of training overlap, and are blended."""


class Reading(NamedTuple):
    """For each choice in `outputs`, the log-probabilities of its answers."""

    chords: Chords
    of_chords: dict[str, np.ndarray]
    of_notes: dict[str, np.ndarray]

    def odds(self, choice: str) -> np.ndarray:
        """The log-odds of a choice between no and yes."""
        answers = (self.of_chords | self.of_notes)[choice]
        return answers[:, 1] - answers[:, 0]


def read(network: Network, chords: Chords, sustain: np.ndarray | None, hints: Hints) -> Reading:
    for_chords, for_notes = chord_features(chords, sustain, hints), note_features(chords, sustain)
    count, borders = len(for_chords), np.append(chords.first, len(for_notes))
    of_chords = np.zeros((count, sum(OF_CHORDS.values())), np.float32)
    of_notes = np.zeros((len(for_notes), sum(OF_NOTES.values())), np.float32)
    weights = np.zeros((count, 1), np.float32)
    for first in range(0, max(count - WINDOW, 0) + STRIDE, STRIDE):
        own = slice(first, min(first + WINDOW, count))
        notes = slice(borders[own.start], borders[own.stop])
        chord_of_note = chords.of_note[notes] - first
        by_chord, by_note = network(for_chords[None, own], for_notes[notes], chord_of_note)
        weight = np.bartlett(own.stop - first + 2)[1:-1, None]
        weights[own] += weight
        of_chords[own] += weight * by_chord[0]
        of_notes[notes] += weight[chord_of_note] * by_note
    of_chords, of_notes = of_chords / weights, of_notes / weights[chords.of_note]
    return Reading(chords, by_choice(of_chords, OF_CHORDS), by_choice(of_notes, OF_NOTES))


def by_choice(scores: np.ndarray, sizes: dict[str, int]) -> dict[str, np.ndarray]:
    choices = {}
    for name, part in zip(
        sizes, np.split(scores, np.cumsum([*sizes.values()])[:-1], 1), strict=True
    ):
        part = part - part.max(axis=1, keepdims=True)
        choices[name] = part - np.log(np.exp(part).sum(axis=1, keepdims=True))
    return choices
