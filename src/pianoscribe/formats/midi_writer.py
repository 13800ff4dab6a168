"""A `Performance` as a Standard MIDI File."""

import io
from collections.abc import Callable, Iterator
from enum import IntEnum, auto
from itertools import chain

import mido
import numpy as np

from pianoscribe.formats.midi import DEFAULT_TEMPO, SOFT_CONTROL, SUSTAIN_CONTROL
from pianoscribe.notes import Performance, clip_at_restrike

TICKS_PER_BEAT = 960
TICKS_PER_SECOND = 2 * TICKS_PER_BEAT
NOTE_OFF, NOTE_ON, CONTROL_CHANGE = 0x80, 0x90, 0xB0


class Turn(IntEnum):
    """The order of what happens at one tick."""

    LIFT = auto()
    RELEASE = auto()
    PRESS = auto()
    STRIKE = auto()


Event = tuple[int, Turn, int, int, int]
"""A tick, a turn, and a message's three bytes."""


Clock = Callable[[np.ndarray], list[list[int]]]
"""From (start, end) rows in seconds to such rows in ticks."""


def midi_bytes(performance: Performance, text: str = "") -> bytes:
    """One piano track at 120 beats a minute, with times rounded to about half a millisecond."""
    events = [
        *note_events(performance, to_ticks),
        *pedal_events(SUSTAIN_CONTROL, performance.sustain, to_ticks),
        *pedal_events(SOFT_CONTROL, performance.soft, to_ticks),
    ]
    opening = [mido.MetaMessage("text", text=text)] if text else []
    opening.append(mido.MetaMessage("set_tempo", tempo=DEFAULT_TEMPO))
    buffer = io.BytesIO()
    track = chain(opening, messages(events))
    mido.MidiFile(type=0, ticks_per_beat=TICKS_PER_BEAT, tracks=[track]).save(file=buffer)
    return buffer.getvalue()


def note_events(performance: Performance, clock: Clock) -> Iterator[Event]:
    notes = clip_at_restrike(performance.notes)
    spans = clock(np.column_stack([notes.onset, notes.offset]))
    pitches, velocities = notes.pitch.tolist(), notes.velocity.clip(1, 127).tolist()
    for (on, off), pitch, velocity in zip(spans, pitches, velocities, strict=True):
        if off > on:
            yield on, Turn.STRIKE, NOTE_ON, pitch, velocity
            yield off, Turn.RELEASE, NOTE_OFF, pitch, 0


def pedal_events(control: int, presses: np.ndarray | None, clock: Clock) -> Iterator[Event]:
    if presses is None:
        return
    yield 0, Turn.LIFT, CONTROL_CHANGE, control, 0  # The pedal is known, even if never pressed.
    for down, up in clock(presses):
        if up > down:
            yield down, Turn.PRESS, CONTROL_CHANGE, control, 127
            yield up, Turn.LIFT, CONTROL_CHANGE, control, 0


def messages(events: list[Event]) -> Iterator[mido.Message]:
    """One message at a time, since those of a long recital would fill tens of megabytes."""
    yield mido.Message("program_change")
    before = 0
    for tick, _, *data in sorted(events):
        yield mido.Message.from_bytes(data, time=tick - before)
        before = tick


def to_ticks(intervals: np.ndarray) -> list[list[int]]:
    return np.rint(intervals.clip(0) * TICKS_PER_SECOND).astype(int).tolist()
