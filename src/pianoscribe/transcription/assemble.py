"""Pairing a decoder's starts and stops into notes and pedal presses, in seconds."""

from collections.abc import Iterable
from typing import NamedTuple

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
from pianoscribe.transcription.channels import OFFSET_REMAINDER, ONSET_REMAINDER, VELOCITY
from pianoscribe.transcription.decoders.base import Stretch, StretchDecoder

SHORTEST_SECONDS = 0.02
ONSET_REMAINDERS, OFFSET_REMAINDERS = (-4, 1), (-1, 1)
"""Their limits, in frames. An onset at a segment's border can be seen a few frames late."""
SPAN = 2**32
"""More than any frame number, so that a place, `track * SPAN + frame`, sorts by track and time."""


class Starts(NamedTuple):
    place: np.ndarray
    remainder: np.ndarray
    velocity: np.ndarray
    confidence: np.ndarray


class Stops(NamedTuple):
    place: np.ndarray
    remainder: np.ndarray


def decode(
    decoder: StretchDecoder,
    windows: Iterable[np.ndarray],
    frame_rate: float,
    lead: int,
    seconds: float,
) -> Performance:
    """Decode windows whose frame `lead` is time zero. Only the events are held in memory."""
    starts, stops, tracks = edges(decoder.stretches(windows))
    track, start_frame = np.divmod(starts.place.astype(np.int64), SPAN)

    # An event lasts until its track's next stop, unless the track starts again before that.
    own_stop = np.searchsorted(stops.place, starts.place, side="right")
    next_start = np.append(starts.place[1:], np.inf)
    is_restruck = next_start <= stops.place[own_stop]
    frames = np.minimum(stops.place[own_stop], next_start) - starts.place

    onset = (start_frame - lead + starts.remainder.clip(*ONSET_REMAINDERS)) / frame_rate
    onset = onset.clip(0)
    stop_remainder = stops.remainder[own_stop].clip(*OFFSET_REMAINDERS)
    release = (start_frame + frames - lead + stop_remainder) / frame_rate
    next_onset = np.append(onset[1:], 0)
    offset = np.where(is_restruck, next_onset, release.clip(onset + SHORTEST_SECONDS))
    offset = offset.clip(None, seconds)

    kept = (frames >= decoder.shortest) & (onset < seconds - SHORTEST_SECONDS) & (offset > onset)
    velocity = np.rint(VELOCITY_CENTRE + VELOCITY_SCALE * starts.velocity).clip(1, 127)
    columns = (onset, offset, track + LOWEST_PITCH, velocity, starts.confidence)
    notes = clip_at_restrike(make_notes(*(column[kept & (track < KEYS)] for column in columns)))

    def presses(pedal: int) -> np.ndarray | None:
        own = kept & (track == pedal)
        return union(np.column_stack([onset[own], offset[own]])) if pedal < tracks else None

    return Performance(notes, presses(SUSTAIN), presses(SOFT))


def edges(stretches: Iterable[Stretch]) -> tuple[Starts, Stops, int]:
    """Where events start and stop, sorted by place, and the number of tracks."""
    starts, stops, first, was_open = [], [], 0, None
    for onset, covered, confidence, attributes in stretches:
        frame, track = at = onset.nonzero()
        remainder, velocity = attributes[at][:, ONSET_REMAINDER], attributes[at][:, VELOCITY]
        starts.append(Starts(track * SPAN + first + frame, remainder, velocity, confidence[at]))
        is_open = onset | covered
        was_open = np.zeros_like(is_open[:1]) if was_open is None else was_open
        open_before = np.concatenate([was_open, is_open[:-1]])
        frame, track = at = (open_before & ~covered).nonzero()
        stops.append(Stops(track * SPAN + first + frame, attributes[at][:, OFFSET_REMAINDER]))
        first, was_open = first + len(onset), is_open[-1:]
    tracks = onset.shape[1]
    stops.append(Stops(np.arange(tracks) * SPAN + first, np.ones(tracks)))  # The recording's end.
    return Starts(*by_place(starts)), Stops(*by_place(stops)), tracks


def by_place(parts: Iterable[tuple[np.ndarray, ...]]) -> np.ndarray:
    """The parts' columns, joined and sorted by the first."""
    columns = np.hstack([np.array(part, np.float64) for part in parts])
    return columns[:, columns[0].argsort()]
