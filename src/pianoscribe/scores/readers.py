"""Reading a score from MusicXML, from MIDI that lies on its grid, or from a pair of tables."""

import gzip
import zipfile
from collections import Counter
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

import mido
import numpy as np

from pianoscribe.formats.delimited import read_rows
from pianoscribe.notation.metre import Metre
from pianoscribe.scores.written import STEPS, Bar, Written, WrittenNote, spelling_of

SEMITONES = dict(zip("CDEFGAB", (0, 2, 4, 5, 7, 9, 11), strict=True))
COMMON_TIME = Metre(4, 4)
GRID = 48
"""Parts of a quarter note, to which the times in MIDI are rounded."""


def metre_of(text: str) -> Metre:
    return Metre(*map(int, text.split("/")))


def read_musicxml(path: Path) -> Written:
    """Of the two busiest staves over all parts, the second and any below it count as the lower."""
    parts = [read_part(part) for part in ElementTree.fromstring(xml_of(path)).findall("part")]
    placed = [((number, note.staff), note) for number, (_, own) in enumerate(parts) for note in own]
    busiest = [staff for staff, _ in Counter(staff for staff, _ in placed).most_common(2)]
    notes = [
        note._replace(
            staff=float(len(busiest) > 1 and staff >= max(busiest)),
            voice=f"{staff[0]} {note.voice}",
        )
        for staff, note in placed
    ]
    return Written(parts[0][0], notes)


def xml_of(path: Path) -> bytes:
    if path.suffix.lower() == ".mxl":
        with zipfile.ZipFile(path) as archive:
            return archive.read(max(archive.infolist(), key=lambda member: member.file_size))
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def read_part(part: ElementTree.Element) -> tuple[list[Bar], list[WrittenNote]]:
    bars: list[Bar] = []
    notes: list[WrittenNote] = []
    tied: dict[int, int] = {}
    divisions, metre, fifths = 1.0, COMMON_TIME, 0
    for measure in part.findall("measure"):
        now = onset = end = 0.0
        for element in measure:
            if element.tag == "attributes":
                divisions = float(element.findtext("divisions", divisions))
                fifths = int(element.findtext("key/fifths", fifths))
                if (beats := element.findtext("time/beats", "")).isdigit():
                    metre = Metre(int(beats), int(element.findtext("time/beat-type", 4)))
            length = float(element.findtext("duration", 0)) / divisions
            if element.find("chord") is None:
                onset, now = now, now - length if element.tag == "backup" else now + length
            end = max(end, now)
            if element.tag != "note" or not (step := element.findtext("pitch/step")):
                continue
            alter = round(float(element.findtext("pitch/alter", 0)))
            pitch = 12 * (int(element.findtext("pitch/octave", 4)) + 1) + SEMITONES[step] + alter
            if element.find("tie[@type='stop']") is not None and pitch in tied:
                notes[tied[pitch]] = notes[tied[pitch]]._replace(
                    length=notes[tied[pitch]].length + length
                )
                continue
            if element.find("tie[@type='start']") is not None:
                tied[pitch] = len(notes)
            staff, voice = int(element.findtext("staff", 1)) - 1, element.findtext("voice", "1")
            spelling, name = spelling_of(step, alter), element.get("id", "")
            notes.append(WrittenNote(len(bars), onset, length, pitch, spelling, staff, voice, name))
        bars.append(Bar(end or float(metre.beats * metre.beat), metre, fifths))
    return bars, notes


def read_tables(notes_file: Path, bars_file: Path) -> Written:
    bars = [
        Bar(float(Fraction(row["length"])), metre_of(row["timesignature"]), int(row["fifths"]))
        for _, row in read_rows(bars_file, ("length", "timesignature", "fifths"))
    ]
    columns = ("bar", "pos", "dur", "pitch", "step", "alter", "hand", "voice")
    notes = [
        WrittenNote(
            int(row["bar"]),
            float(Fraction(row["pos"])),
            float(Fraction(row["dur"])),
            int(row["pitch"]),
            spelling_of(row["step"], int(row["alter"])),
            int(row["hand"]),
            row["voice"],
        )
        for _, row in read_rows(notes_file, columns)
    ]
    return Written(bars, notes)


def read_score_midi(path: Path, pickup: float) -> tuple[Written, np.ndarray]:
    """The score, and rows of (quarter notes, seconds) for each change of tempo.

    Two tracks are the staves, as are the halves of four. Voices are not known.
    """
    midi = mido.MidiFile(path, clip=True)
    changes: list[tuple[float, mido.MetaMessage]] = []
    tracks = []
    for track in midi.tracks:
        held: dict[int, float] = {}
        ticks, spans = 0, []
        for message in track:
            ticks += message.time
            now = round(ticks / midi.ticks_per_beat * GRID) / GRID
            if message.type in ("note_on", "note_off"):
                if message.note in held:
                    spans.append((held.pop(message.note), now, message.note))
                if message.type == "note_on" and message.velocity:
                    held[message.note] = now
            elif message.is_meta:
                changes.append((now, message))
        if spans:
            tracks.append(spans)
    changes.sort(key=lambda change: change[0])
    end = max(off for spans in tracks for _, off, _ in spans)
    bars = bars_until(end, changes, pickup)
    starts, notes = Written(bars, []).starts(), []
    for number, spans in enumerate(tracks):
        staff = float(number >= len(tracks) / 2) if len(tracks) in (2, 4) else np.nan
        for on, off, pitch in spans:
            bar = min(int(np.searchsorted(starts, on + 1e-6)) - 1, len(bars) - 1)
            notes.append(
                WrittenNote(
                    bar, on - starts[bar], max(off - on, 1 / GRID), pitch, np.nan, staff, ""
                )
            )
    tempos = [(0.0, 0.5), *((now, m.tempo / 1e6) for now, m in changes if m.type == "set_tempo")]
    places, seconds_each = np.array([*tempos, (max(end, tempos[-1][0]) + 8, 0)]).T
    clock = np.column_stack([places, np.append(0, np.cumsum(np.diff(places) * seconds_each[:-1]))])
    return Written(bars, notes), clock


def bars_until(
    end: float, changes: list[tuple[float, mido.MetaMessage]], pickup: float
) -> list[Bar]:
    bars: list[Bar] = []
    now, metre, fifths = 0.0, COMMON_TIME, np.nan
    waiting = [change for change in changes if change[1].type.endswith("_signature")][::-1]
    while now < end:
        while waiting and waiting[-1][0] <= now + 1e-6:
            message = waiting.pop()[1]
            if message.type == "time_signature":
                metre = Metre(message.numerator, message.denominator)
            else:
                fifths = fifths_of(message.key)
        length = pickup if pickup and not bars else float(metre.beats * metre.beat)
        bars.append(Bar(length, metre, fifths))
        now += length
    return bars


def fifths_of(key: str) -> float:
    tonic = STEPS.index(key[0]) - 1 + 7 * (key.count("#") - key[1:].count("b"))
    return tonic - 3 if key.endswith("m") else tonic
