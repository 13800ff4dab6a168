"""What a MIDI file plays, as a `Performance`.

A note ends when its key and the sostenuto pedal let it go; `Performance.sounding` adds the sustain
pedal. A pedal is down at 64 or more.
"""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from mido import Message

from pianoscribe.errors import PianoscribeError
from pianoscribe.formats.midi import SOFT_CONTROL, SOSTENUTO_CONTROL, SUSTAIN_CONTROL
from pianoscribe.formats.midi_tracks import timed_messages
from pianoscribe.notes import MAX_SECONDS, Performance, clip_at_restrike, make_notes, union

DRUM_CHANNEL = 9
PEDAL_DOWN = 64
PEDALS = (SUSTAIN_CONTROL, SOSTENUTO_CONTROL, SOFT_CONTROL)
ALL_SOUND_OFF, RESET_CONTROLLERS = 120, 121
ALL_NOTES_OFF = range(123, 128)
"""The four changes of mode imply it."""
INSTANT = 1 / 1920
Row = tuple[float, float, int, int]


def read_midi(path: Path) -> Performance:
    """Read all channels, but that of the drums only if no other plays a note."""
    messages, end = timed_messages(path)
    if end > MAX_SECONDS:
        raise PianoscribeError(f"{path}: longer than the limit of {MAX_SECONDS // 3600} hours")
    by_channel = defaultdict(list)
    for time, message in messages:
        by_channel[message.channel].append((time, message))
    if any(is_strike(m) for _, m in messages if m.channel != DRUM_CHANNEL):
        by_channel.pop(DRUM_CHANNEL, None)
    channels = [Channel(own, end) for own in by_channel.values()]

    def presses(control: int) -> np.ndarray | None:
        known = [channel.presses[control] for channel in channels if control in channel.presses]
        return union(np.concatenate([np.reshape(p, (-1, 2)) for p in known])) if known else None

    notes = make_notes(*zip(*(row for channel in channels for row in channel.notes), strict=True))
    # A zero-length strike is a real note when the pedal holds it, so it gets the least length.
    notes.offset[notes.offset <= notes.onset] += INSTANT
    return Performance(clip_at_restrike(notes), presses(SUSTAIN_CONTROL), presses(SOFT_CONTROL))


def is_strike(message: Message) -> bool:
    return message.type == "note_on" and message.velocity > 0


class Channel:
    """Plays one channel's messages. A key or pedal that is never let go ends with the file."""

    def __init__(self, messages: list[tuple[float, Message]], end: float) -> None:
        self.notes: list[Row] = []
        self.presses: dict[int, list[tuple[float, float]]] = {}
        self.held: dict[int, list[tuple[float, int]]] = defaultdict(list)
        """By key, the (onset, velocity) of each strike that awaits its release."""
        self.down: dict[int, float] = {}
        self.caught: set[int] = set()
        """The keys whose dampers the sostenuto pedal holds."""
        self.ringing: list[tuple[float, int, int]] = []
        """Their released notes, as (onset, pitch, velocity)."""
        keys = [m for _, m in messages if m.type in ("note_on", "note_off")]
        strikes = Counter(m.note for m in keys if is_strike(m))
        self.unreleased = strikes - Counter(m.note for m in keys if not is_strike(m))
        for now, message in messages:
            if is_strike(message):
                self.held[message.note].append((now, message.velocity))
            elif message.type in ("note_on", "note_off"):
                self.note_off(message.note, now)
            elif message.type == "control_change":
                self.control(message.control, message.value, now)
        self.release_all(end)
        for pedal in PEDALS:
            self.lift(pedal, end)

    def note_off(self, key: int, now: float) -> None:
        """End the key's oldest strike. Some writers send one release for several strikes, and
        where a key lacks releases, this one stands for those too."""
        earlier = sum(onset < now for onset, _ in self.held[key])
        spare = min(max(earlier - 1, 0), self.unreleased[key])
        self.unreleased[key] -= spare
        self.release(key, 1 + spare, now)

    def release(self, key: int, count: int, now: float) -> None:
        for onset, velocity in self.held[key][:count]:
            if key in self.caught:
                self.ringing.append((onset, key, velocity))
            else:
                self.notes.append((onset, now, key, velocity))
        del self.held[key][:count]

    def release_all(self, now: float) -> None:
        for key, strikes in self.held.items():
            self.unreleased[key] = max(self.unreleased[key] - len(strikes), 0)
            self.release(key, len(strikes), now)

    def control(self, control: int, value: int, now: float) -> None:
        if control in PEDALS:
            self.presses.setdefault(control, [])
            if value >= PEDAL_DOWN:
                self.press(control, now)
            else:
                self.lift(control, now)
        elif control in ALL_NOTES_OFF:
            self.release_all(now)
        elif control == RESET_CONTROLLERS:
            for pedal in PEDALS:
                self.lift(pedal, now)
        elif control == ALL_SOUND_OFF:
            self.release_all(now)
            self.lift(SOSTENUTO_CONTROL, now)
            if SUSTAIN_CONTROL in self.down:
                self.lift(SUSTAIN_CONTROL, now)
                self.press(SUSTAIN_CONTROL, now + INSTANT)

    def press(self, pedal: int, now: float) -> None:
        if pedal == SOSTENUTO_CONTROL and pedal not in self.down:
            self.caught = {key for key, strikes in self.held.items() if strikes}
        self.down.setdefault(pedal, now)

    def lift(self, pedal: int, now: float) -> None:
        since = self.down.pop(pedal, now)
        if since < now:
            self.presses[pedal].append((since, now))
        if pedal == SOSTENUTO_CONTROL:
            self.notes += [(onset, now, key, velocity) for onset, key, velocity in self.ringing]
            self.caught, self.ringing = set(), []
