"""The performance as MIDI that sounds the same, but lies on the grid of its bars."""

import io

import mido
import numpy as np

from pianoscribe.formats import midi_writer
from pianoscribe.formats.midi import SOFT_CONTROL, SUSTAIN_CONTROL
from pianoscribe.notation.keys import key_name
from pianoscribe.notation.metre import Metre
from pianoscribe.notation.score import Score
from pianoscribe.notes import Performance, select

QUARTER = 9600
"""In ticks: so many that a slow beat still keeps its notes' times."""
SLOWEST = 2**24 - 1
"""In microseconds for a quarter note."""
SHORTEST_LEAD_SECONDS = 0.02
HANDS = ("Right hand", "Left hand")


def grid_midi(score: Score) -> bytes:
    times, metres, fifths = from_time_zero(score)
    lengths = np.repeat([int(m.beat * QUARTER) for m in metres], [m.beats for m in metres])
    tempos = np.rint(np.diff(times) * 1e6 * QUARTER / lengths).clip(1, SLOWEST)
    ticks = np.append(0, lengths.cumsum())
    seconds = np.append(0, np.cumsum(tempos * lengths / (1e6 * QUARTER)))

    def to_ticks(given: np.ndarray) -> list[list[int]]:
        beyond = (given - seconds[-1]).clip(0) * 1e6 * QUARTER / tempos[-1]
        return np.rint(np.interp(given, seconds, ticks) + beyond).astype(int).tolist()

    changes = []
    bar_ticks = ticks[np.cumsum([0, *(metre.beats for metre in metres)])].tolist()
    for bar, (metre, key) in enumerate(zip(metres, fifths, strict=True)):
        if not bar or metre != metres[bar - 1]:
            changes.append((bar_ticks[bar], mido.MetaMessage("time_signature", **metre._asdict())))
        if not bar or key != fifths[bar - 1]:
            name = key_name(key, score.is_minor).replace(" major", "").replace(" minor", "m")
            changes.append((bar_ticks[bar], mido.MetaMessage("key_signature", key=name)))
    for tick, tempo in zip(ticks.tolist(), tempos.astype(int).tolist(), strict=False):
        changes.append((tick, mido.MetaMessage("set_tempo", tempo=tempo)))
    changes.sort(key=lambda change: change[0])
    gaps = np.diff([tick for tick, _ in changes], prepend=0).tolist()
    tracks = [[message.copy(time=gap) for (_, message), gap in zip(changes, gaps, strict=True)]]

    played = score.played
    for staff, hand in enumerate(HANDS):
        own = Performance(select(played.notes, score.staff == staff))
        events = [*midi_writer.note_events(own, to_ticks)]
        if not staff:  # Both hands share a channel, and so its pedals.
            events += midi_writer.pedal_events(SUSTAIN_CONTROL, played.sustain, to_ticks)
            events += midi_writer.pedal_events(SOFT_CONTROL, played.soft, to_ticks)
        tracks.append([mido.MetaMessage("track_name", name=hand), *midi_writer.messages(events)])
    buffer = io.BytesIO()
    mido.MidiFile(ticks_per_beat=QUARTER, tracks=tracks).save(file=buffer)
    return buffer.getvalue()


def from_time_zero(score: Score) -> tuple[np.ndarray, list[Metre], list[int]]:
    """The beats, metres and keys, with a lead-in up to the first downbeat after time zero."""
    grid = score.grid
    bar = int(np.searchsorted(grid.times[grid.starts[:-1]], -SHORTEST_LEAD_SECONDS))
    bar = min(bar, len(grid.metres) - 1)
    times, metres = grid.times[grid.starts[bar] :], grid.metres[bar:]
    fifths = score.fifths[bar:].tolist()
    if times[0] < SHORTEST_LEAD_SECONDS:
        return np.append(0, times[1:].clip(SHORTEST_LEAD_SECONDS)), metres, fifths
    pickup = grid.times[: grid.starts[bar]]
    pickup = pickup[pickup > (times[1] - times[0]) / 2]
    silence = pickup[0] if len(pickup) else times[0]
    silent_beats = max(round(silence / (times[1] - times[0])), 1)
    lead = np.append(np.linspace(0, silence, silent_beats, endpoint=False), pickup)
    whole, odd = divmod(len(lead), metres[0].beats)
    added = [metres[0].with_beats(odd)] if odd else []
    if odd == 1 and metres[0].is_compound:  # 3/8 has three beats.
        lead = np.append(np.linspace(0, np.append(lead, times)[1], 3, endpoint=False), lead[1:])
    added += [metres[0]] * whole
    return np.append(lead, times), added + metres, [fifths[0]] * len(added) + fifths
