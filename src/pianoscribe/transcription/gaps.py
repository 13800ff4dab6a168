"""Undoing the strikes that a network hears where sound fades in, or comes back after a gap."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pianoscribe.formats.audio import Audio
from pianoscribe.notes import Performance, restrikes, select
from pianoscribe.sound import SAMPLE_RATE

EDGE_SECONDS = 0.02
RINGING_SECONDS = 0.05
"""A note that ends this close before a gap was cut off by it."""
LONGEST_BRIDGE_SECONDS = 1.0
OPENING_SECONDS, OPENING_PARTS = 0.15, 3
FADING_IN = 0.45
"""The level of the opening's first part, as a share of its last. A strike is loudest at first."""


def without_fade_in(played: Performance, audio: Audio) -> Performance:
    """What seems struck at the very start, in a sound that only then swells, was ringing before."""
    onsets = played.notes.onset
    at_start = onsets < EDGE_SECONDS
    if not at_start.any() or (onsets[~at_start] < OPENING_SECONDS).any():
        return played
    opening, wanted = np.empty(0), round(OPENING_SECONDS * SAMPLE_RATE)
    for block in audio.stream():
        if len(opening := np.append(opening, block)) >= wanted:
            first, *_, last = (part.std() for part in np.split(opening[:wanted], OPENING_PARTS))
            is_fading_in = first < FADING_IN * last
            return replace(played, notes=select(played.notes, ~(at_start & is_fading_in)))
    return played


def bridge(played: Performance, gaps: Sequence[tuple[float, float]]) -> Performance:
    """A note that rings into a short gap, and seems struck again in it, is one note."""
    notes = played.notes
    for start, end in gaps:
        if end - start > LONGEST_BRIDGE_SECONDS:
            continue
        old, new = restrikes(notes)
        is_cut_off = notes.offset[old] > start - RINGING_SECONDS
        is_at_gap = (notes.onset > start - EDGE_SECONDS) & (notes.onset < end + EDGE_SECONDS)
        is_echo = is_cut_off & is_at_gap[new]
        notes = notes.copy()
        for before, after in zip(old[is_echo][::-1], new[is_echo][::-1], strict=True):
            notes.offset[before] = notes.offset[after]
        notes = select(notes, np.setdiff1d(np.arange(len(notes)), new[is_echo]))
    return replace(played, notes=notes)
