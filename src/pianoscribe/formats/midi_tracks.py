"""The messages of a Standard MIDI File, in playing order and timed in seconds.

mido parses the messages. Its file reader is not used, because it refuses a whole file for a key
signature or a chunk that no note depends on; all such things are stepped over here.
"""

import io
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mido import Message
from mido.midifiles.midifiles import read_byte, read_message, read_variable_int

from pianoscribe.errors import PianoscribeError
from pianoscribe.formats.midi import DEFAULT_TEMPO

MAX_BYTES = 32 * 2**20
WRAPPER_BYTES = 256
"""How far into the file its header may lie, behind that of RMID or MacBinary."""
META, SYSEX, FIRST_SYSTEM_STATUS = 0xFF, (0xF0, 0xF7), 0xF0
SYSTEM_DATA_BYTES = {0xF1: 1, 0xF2: 2, 0xF3: 1}
SET_TEMPO, END_OF_TRACK = 0x51, 0x2F
END_OF_TRACK_BYTES = 4
ONE_TRACK_AFTER_ANOTHER = 2


class Event(NamedTuple):
    """A channel message, a new tempo, or neither, which only marks that time has passed."""

    tick: int
    message: Message | None = None
    tempo: int | None = None


def timed_messages(path: Path) -> tuple[list[tuple[float, Message]], float]:
    """The channel messages with their times, and the time at which the file ends."""
    if path.stat().st_size > MAX_BYTES:
        raise PianoscribeError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MB for MIDI")
    try:
        division, events = read_events(path.read_bytes())
    except (EOFError, struct.error) as error:
        raise PianoscribeError(f"{path}: not a readable MIDI file (it ends too soon)") from error
    except (OSError, ValueError) as error:
        raise PianoscribeError(f"{path}: not a readable MIDI file ({error})") from error
    messages, now = [], 0.0
    tempo, tempo_tick, tempo_time = DEFAULT_TEMPO, 0, 0.0
    for event in events:
        now = tempo_time + seconds_of(event.tick - tempo_tick, tempo, division)
        if event.tempo:
            tempo, tempo_tick, tempo_time = event.tempo, event.tick, now
        if event.message is not None:
            messages.append((now, event.message))
    return messages, now


def seconds_of(ticks: int, tempo: int, division: int) -> float:
    if division > 0:
        return ticks * tempo / (1e6 * division)
    frame_rate, ticks_per_frame = -(division >> 8), division & 0xFF  # SMPTE timing has no tempo.
    return ticks / ((29.97 if frame_rate == 29 else frame_rate) * ticks_per_frame)


def read_events(content: bytes) -> tuple[int, list[Event]]:
    """The header's division of time, and all tracks merged."""
    header = content.find(b"MThd", 0, WRAPPER_BYTES)
    if header < 0:
        raise ValueError("it has no MIDI header")
    kind, _, division = struct.unpack_from(">HHh", content, header + 8)
    if not (division if division >= 0 else division & 0xFF):
        raise ValueError("its header gives a tick no length")
    events: list[Event] = []
    for body, missing in track_chunks(content, header):
        start = events[-1].tick if events and kind == ONE_TRACK_AFTER_ANOTHER else 0
        events += read_track(body, missing, start)
    if not events:
        raise EOFError
    return division, sorted(events, key=lambda event: event.tick)


def track_chunks(content: bytes, position: int) -> Iterator[tuple[bytes, int]]:
    """Each track's bytes, and how many more its chunk states than the file holds."""
    while 0 <= position <= len(content) - 8:
        name, size = struct.unpack_from(">4sI", content, position)
        end = position + 8 + size
        if name == b"MTrk":
            yield content[position + 8 : end], max(end - len(content), 0)
        is_sound_chunk = name.isalnum() and end <= len(content)
        position = end if is_sound_chunk else content.find(b"MTrk", position + 1)


def read_track(body: bytes, missing: int, tick: int) -> list[Event]:
    track, events, running_status = io.BytesIO(body), [], None
    try:
        while track.tell() < len(body):
            tick += read_variable_int(track)
            status = read_byte(track)
            if status == META:
                kind, data = read_byte(track), track.read(read_variable_int(track))
                tempo = int.from_bytes(data[:3]) if kind == SET_TEMPO and len(data) > 2 else None
                events.append(Event(tick, tempo=tempo))
                if kind == END_OF_TRACK:
                    return events
            elif status in SYSEX:
                track.read(read_variable_int(track))
            elif status >= FIRST_SYSTEM_STATUS:
                track.read(SYSTEM_DATA_BYTES.get(status, 0))
            elif status & 0x80:
                running_status = status
                events.append(Event(tick, read_message(track, status, [], 0, clip=True)))
            elif running_status:
                message = read_message(track, running_status, [status], 0, clip=True)
                events.append(Event(tick, message))
            else:
                raise ValueError("a message has no status")
    except EOFError:
        if not missing:
            raise
    if missing > END_OF_TRACK_BYTES:
        raise EOFError
    return events
