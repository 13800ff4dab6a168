"""Standard MIDI files to and from `Performance`.

Offsets are key releases here; `Performance.sounding` extends them. A pedal is down at 64 or more.
"""

import io
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import mido
import numpy as np

from pianoscribe.errors import PianoscribeError
from pianoscribe.notes import MAX_SECONDS, Performance, clip_at_restrike, make_notes, union

SUFFIXES = (".mid", ".midi")
SUSTAIN_CONTROL, SOFT_CONTROL = 64, 67
DRUM_CHANNEL = 9
MAX_BYTES = 32 * 2**20
DEFAULT_TEMPO = 500_000
TICKS_PER_BEAT = 960
TICKS_PER_SECOND = 2 * TICKS_PER_BEAT


def read_midi(path: Path) -> Performance:
    """Read all tracks but drums. A key or pedal that is never let go ends with the file."""
    held: dict[tuple[int, int, int], list[tuple[float, int]]] = defaultdict(list)
    down: dict[tuple[int, int], float] = {}
    presses: dict[int, list[tuple[float, float]]] = {}
    rows = []
    now = 0.0
    for now, track, message in timed_messages(path):
        if getattr(message, "channel", None) == DRUM_CHANNEL:
            continue
        if message.type in ("note_on", "note_off"):
            strikes = held[track, message.channel, message.note]
            if message.type == "note_on" and message.velocity:
                strikes.append((now, message.velocity))
            else:
                # Some writers put a repeated key's new strike before the old one's release.
                ended = [strike for strike in strikes if strike[0] < now] or strikes
                rows += [(onset, now, message.note, velocity) for onset, velocity in ended]
                del strikes[: len(ended)]
        elif message.type == "control_change":
            pedal = (message.channel, message.control)
            intervals = presses.setdefault(message.control, [])
            if message.value >= 64:
                down.setdefault(pedal, now)
            elif (since := down.pop(pedal, now)) < now:
                intervals.append((since, now))
    if now > MAX_SECONDS:
        raise PianoscribeError(f"{path}: longer than the limit of {MAX_SECONDS // 3600} hours")
    for (_, _, pitch), strikes in held.items():
        rows += [(onset, now, pitch, velocity) for onset, velocity in strikes]
    for (_, control), since in down.items():
        presses[control] += [(since, now)] * (since < now)
    sustain, soft = (
        union(np.array(presses[control])) if control in presses else None
        for control in (SUSTAIN_CONTROL, SOFT_CONTROL)
    )
    # A zero-length strike is a real note when the pedal holds it, so it gets the least length.
    notes = make_notes(*zip(*rows, strict=True))
    notes.offset[notes.offset <= notes.onset] += 1 / TICKS_PER_SECOND
    return Performance(clip_at_restrike(notes), sustain, soft)


def timed_messages(path: Path) -> Iterator[tuple[float, int, mido.Message]]:
    """Yield (seconds, track number, message) in playing order."""
    if path.stat().st_size > MAX_BYTES:
        raise PianoscribeError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MB for MIDI")
    try:
        midi = mido.MidiFile(file=io.BytesIO(path.read_bytes()), clip=True)
    except (OSError, EOFError, ValueError, LookupError, mido.KeySignatureError) as error:
        cause = str(error) or "it ends too soon"
        raise PianoscribeError(f"{path}: not a readable MIDI file ({cause})") from error
    if midi.ticks_per_beat <= 0:
        raise PianoscribeError(f"{path}: MIDI with SMPTE timing is not supported")
    events = []
    for number, track in enumerate(midi.tracks):
        tick = 0
        for message in track:
            tick += message.time
            events.append((tick, number, message))
    events.sort(key=lambda event: event[0])
    tempo, tempo_tick, tempo_time = DEFAULT_TEMPO, 0, 0.0
    for tick, number, message in events:
        time = tempo_time + (tick - tempo_tick) * tempo / (1e6 * midi.ticks_per_beat)
        if message.type == "set_tempo":
            tempo, tempo_tick, tempo_time = message.tempo, tick, time
        yield time, number, message


def midi_bytes(performance: Performance) -> bytes:
    """One piano track at 120 beats a minute, with times rounded to about half a millisecond."""
    notes = clip_at_restrike(performance.notes)
    # At one tick: pedals lift, keys are released, pedals go down, keys are struck.
    events: list[tuple[int, int, int, int, int]] = []
    for (on, off), pitch, velocity in zip(
        to_ticks(np.column_stack([notes.onset, notes.offset])),
        notes.pitch.tolist(),
        notes.velocity.clip(1, 127).tolist(),
        strict=True,
    ):
        events += [(on, 3, 0x90, pitch, velocity), (off, 1, 0x80, pitch, 0)] * (off > on)
    pedals = {SUSTAIN_CONTROL: performance.sustain, SOFT_CONTROL: performance.soft}
    for control, pedal in pedals.items():
        if pedal is not None:  # Says that the pedal is known, even if it is never pressed.
            events.append((0, 0, 0xB0, control, 0))
        for on, off in [] if pedal is None else to_ticks(pedal):
            events += [(on, 2, 0xB0, control, 127), (off, 0, 0xB0, control, 0)] * (off > on)
    events.sort()
    buffer = io.BytesIO()
    midi = mido.MidiFile(type=0, ticks_per_beat=TICKS_PER_BEAT, tracks=[messages(events)])
    midi.save(file=buffer)
    return buffer.getvalue()


def messages(events: list[tuple[int, int, int, int, int]]) -> Iterator[mido.Message]:
    """One message at a time, since those of a long recital would fill tens of megabytes."""
    yield mido.MetaMessage("set_tempo", tempo=DEFAULT_TEMPO)
    yield mido.Message("program_change")
    before = 0
    for tick, _, *data in events:
        yield mido.Message.from_bytes(data, time=tick - before)
        before = tick


def to_ticks(intervals: np.ndarray) -> list[list[int]]:
    return np.rint(intervals.clip(0) * TICKS_PER_SECOND).astype(int).tolist()
