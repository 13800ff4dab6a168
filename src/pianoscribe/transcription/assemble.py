"""Pairing a decoder's starts and stops into notes and pedal presses, in seconds."""

from collections.abc import Iterable

import numpy as np

from pianoscribe.notes import (
    KEYS,
    LOWEST_PITCH,
    SOFT,
    SUSTAIN,
    VELOCITY_CENTRE,
    VELOCITY_SCALE,
    Performance,
    clip_at_restrike,
    make_notes,
    union,
)
from pianoscribe.transcription.decoders import Decoder, Stretch

SHORTEST_SECONDS = 0.02
SPAN = 2**32
"""More than any frame number, so that `track * SPAN + frame` sorts by track, then by time."""


def decode(
    decoder: Decoder, windows: Iterable[np.ndarray], frame_rate: float, lead: int, seconds: float
) -> Performance:
    """Decode windows whose frame `lead` is time zero. Only the events are held in memory."""
    starts, stops, tracks = edges(decoder.stretches(windows))
    place, velocity, early, confidence = starts
    track, frame = np.divmod(place.astype(np.int64), SPAN)
    stop, late = stops[:, np.searchsorted(stops[0], place, side="right")]
    following = np.append(place[1:], np.inf)
    restruck = following <= stop
    length = np.minimum(stop, following) - place
    onset = ((frame - lead + early.clip(-4, 1)) / frame_rate).clip(0)
    offset = (frame + length - lead + late.clip(-1, 1)) / frame_rate
    offset = np.where(restruck, np.append(onset[1:], 0), offset.clip(onset + SHORTEST_SECONDS))
    offset = offset.clip(None, seconds)
    real = (length >= decoder.shortest) & (onset < seconds - SHORTEST_SECONDS) & (offset > onset)
    keys = real & (track < KEYS)
    velocity = np.rint(VELOCITY_CENTRE + VELOCITY_SCALE * velocity).clip(1, 127)
    columns = (onset, offset, track + LOWEST_PITCH, velocity, confidence)
    notes = clip_at_restrike(make_notes(*(column[keys] for column in columns)))
    times = np.column_stack([onset, offset])
    pedals = [union(times[real & (track == t)]) if t < tracks else None for t in (SUSTAIN, SOFT)]
    return Performance(notes, *pedals)


def edges(stretches: Iterable[Stretch]) -> tuple[np.ndarray, np.ndarray, int]:
    """Sorted starts (place, velocity, remainder, confidence) and stops (place, remainder)."""
    starts, stops, first, was_open = [], [], 0, None
    for onset, covered, confidence, attributes in stretches:
        is_open = onset | covered
        was_open = np.zeros_like(is_open[:1]) if was_open is None else was_open
        frame, track = at = onset.nonzero()
        starts.append([track * SPAN + first + frame, *attributes[at].T[:2], confidence[at]])
        frame, track = at = (np.concatenate([was_open, is_open[:-1]]) & ~covered).nonzero()
        stops.append([track * SPAN + first + frame, attributes[at][:, 2]])
        first, was_open = first + len(onset), is_open[-1:]
    tracks = onset.shape[1]
    stops.append([np.arange(tracks) * SPAN + first, np.ones(tracks)])
    begun, ended = (np.hstack([np.array(x, np.float64) for x in xs]) for xs in (starts, stops))
    return begun[:, begun[0].argsort()], ended[:, ended[0].argsort()], tracks
