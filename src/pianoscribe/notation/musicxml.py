"""A score as MusicXML 4. The first head of each played note has the id `n<its index>`."""

import re
from collections import defaultdict
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from pianoscribe.notation.clefs import Clef, clefs_of
from pianoscribe.notation.keys import step_and_alter
from pianoscribe.notation.rhythm import TICKS
from pianoscribe.notation.score import LOWER, STAVES, UPPER, Chord, Head, Score
from pianoscribe.notation.values import QUARTER, VALUES, Value, tick_length, values_of

HEADER = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE score-partwise PUBLIC '
    '"-//Recordare//DTD MusicXML 4.0 Partwise//EN" "http://www.musicxml.org/dtds/partwise.dtd">\n'
)
ACCIDENTALS = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}
NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
VOICES_ON_A_STAFF = 4


def add(parent: Element, path: str, text: Any = None, **attributes: Any) -> Element:
    """Add an element, and those on its `path`. In an attribute's name, _ stands for -."""
    for tag in path.split("/"):
        parent = SubElement(parent, tag)
    parent.text = None if text is None else str(text)
    parent.attrib = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    return parent


def musicxml(score: Score, title: str) -> bytes:
    root = Element("score-partwise", version="4.0")
    add(root, "work/work-title", NOT_IN_XML.sub(" ", title))
    add(root, "identification/encoding/software", "pianoscribe")
    listed = add(root, "part-list/score-part", id="P1")
    add(listed, "part-name", "Piano", print_object="no")
    add(add(listed, "score-instrument", id="I1"), "instrument-name", "Piano")
    add(add(listed, "midi-instrument", id="I1"), "midi-program", 1)
    Part(score).write(add(root, "part", id="P1"))
    return (HEADER + tostring(root, "unicode").replace("<measure ", "\n<measure ") + "\n").encode()


class Part:
    def __init__(self, score: Score) -> None:
        self.score, self.metres = score, score.grid.metres
        self.origins = (score.grid.starts * TICKS).tolist()
        self.spelling, self.fifths = score.spelling.tolist(), score.fifths.tolist()
        self.clefs = [clefs_of(score, staff) for staff in STAVES]
        bar_of_beat = score.grid.bar_of_beat.tolist()
        self.chords: dict[tuple[int, int, int], list[Chord]] = defaultdict(list)
        for chord in score.chords:
            for bar in range(
                bar_of_beat[chord.start // TICKS], bar_of_beat[(chord.end - 1) // TICKS] + 1
            ):
                self.chords[bar, chord.staff, chord.voice].append(chord)
        used = [bar for bar, _, _ in self.chords] or [0]
        self.bars = range(min(used), max(used) + 1)
        self.lead = self.pickup_lead()
        self.pedal: dict[int, list[tuple[int, str]]] = defaultdict(list)
        last = self.origins[self.bars.stop] - 1
        for down, up in score.pedal:
            for place, kind in ((down, "start"), (min(up, last), "stop")):
                self.pedal[bar_of_beat[place // TICKS]].append((place, kind))

    def pickup_lead(self) -> int:
        """The ticks that the first bar leaves out, if it is a pickup."""
        chords, bar = self.score.chords, self.bars.start
        first = chords[0].start - self.origins[bar] if chords else 0
        if len(self.bars) < 2 or 2 * first < self.metres[bar].beats * TICKS:
            return 0
        beat_end = self.origins[bar] + (first // TICKS + 1) * TICKS
        edges = [edge for c in chords[:48] for edge in (c.start, c.end) if edge < beat_end]
        has_tuplet = not self.metres[bar].is_compound and any(edge % 3 for edge in edges)
        return first - first % TICKS if has_tuplet else first

    def write(self, part: Element) -> None:
        for count, bar in enumerate(self.bars):
            first = 0 if count else self.lead
            measure = add(part, "measure", number=count if self.lead else count + 1)
            if first:
                measure.set("implicit", "yes")
            self.write_attributes(measure, bar)
            length = (self.metres[bar].beats * TICKS - first) * tick_length(self.metres[bar])
            for staff in STAVES:
                voices = [0, 1] if (bar, staff, 1) in self.chords else [0]
                lines = [
                    values_of(
                        self.chords.get((bar, staff, voice), []),
                        self.origins[bar],
                        first,
                        self.metres[bar],
                    )
                    for voice in voices
                ]
                accidentals = self.accidentals(bar, lines)
                for voice, values in zip(voices, lines, strict=True):
                    if staff or voice:
                        add(measure, "backup/duration", length)
                    line = Line(self, measure, bar, staff, voice, len(voices) > 1, accidentals)
                    line.write(values)
        add(add(measure, "barline", location="right"), "bar-style", "light-heavy")

    def write_attributes(self, measure: Element, bar: int) -> None:
        attributes, is_first = Element("attributes"), bar == self.bars.start
        if is_first:
            add(attributes, "divisions", QUARTER)
        if is_first or self.fifths[bar] != self.fifths[bar - 1]:
            add(key := add(attributes, "key"), "fifths", self.fifths[bar])
            if len(set(self.fifths)) == 1:
                add(key, "mode", "minor" if self.score.is_minor else "major")
        if is_first or self.metres[bar] != self.metres[bar - 1]:
            add(time := add(attributes, "time"), "beats", self.metres[bar].numerator)
            add(time, "beat-type", self.metres[bar].denominator)
        if is_first:
            add(attributes, "staves", len(STAVES))
        for staff, clefs in enumerate(self.clefs):
            if is_first or clefs[bar].sign != clefs[bar - 1].sign:
                add(clef := add(attributes, "clef", number=staff + 1), "sign", clefs[bar].sign)
                add(clef, "line", 2 if clefs[bar].sign == "G" else 4)
        if len(attributes):
            measure.append(attributes)

    def accidentals(self, bar: int, lines: list[list[Value]]) -> set[int]:
        """The notes of a staff's bar that need one."""
        in_key = dict(step_and_alter(self.fifths[bar] + fifth) for fifth in range(-1, 6))
        struck = {id(v.chord): v.chord for line in lines for v in line if v.chord}
        current: dict[tuple[str, int], int] = {}
        needed = set()
        for chord in sorted(struck.values(), key=lambda chord: chord.start):
            for head in (*chord.graces, *chord.heads) if chord.start >= self.origins[bar] else ():
                step, alter = step_and_alter(self.spelling[head.note])
                if current.get(line := (step, (head.pitch - alter) // 12), in_key[step]) != alter:
                    needed.add(head.note)
                current[line] = alter
        return needed

    def clef_at(self, staff: int, bar: int) -> Clef | None:
        """None beyond the ends, and in a bar that an octave sign would have no note to start on."""
        return (
            self.clefs[staff][bar] if bar in self.bars and (bar, staff, 0) in self.chords else None
        )


class Line:
    """Writes one voice of one bar. A staff's first voice carries its directions."""

    def __init__(
        self,
        part: Part,
        measure: Element,
        bar: int,
        staff: int,
        voice: int,
        is_shared: bool,
        accidentals: set[int],
    ) -> None:
        self.part, self.measure, self.bar, self.staff, self.voice = part, measure, bar, staff, voice
        self.is_shared, self.accidentals = is_shared, accidentals
        self.origin, self.unit = part.origins[bar], tick_length(part.metres[bar])

    def write(self, values: list[Value]) -> None:
        octaves = [
            getattr(self.part.clef_at(self.staff, self.bar + n), "octaves", 0) for n in (-1, 0, 1)
        ]
        is_shifted = not self.voice and octaves[1]
        if not self.voice and self.staff == UPPER:
            self.write_tempo()
        if is_shifted and octaves[0] != octaves[1]:
            self.direction(
                "octave-shift",
                type="down" if octaves[1] > 0 else "up",
                number=self.staff + 1,
                size=8,
            )
        is_silent = not any(value.chord for value in values) and values[0].start == 0
        if is_silent:
            self.write_marks(0, values[-1].end)
            add(note := add(self.measure, "note"), "rest", measure="yes")
            add(note, "duration", values[-1].end * self.unit)
            add(note, "voice", self.number)
            add(note, "staff", self.staff + 1)
        for value in [] if is_silent else values:
            self.write_marks(value.start, value.end)
            self.write_value(value)
        if is_shifted and octaves[2] != octaves[1]:
            self.direction("octave-shift", type="stop", number=self.staff + 1, size=8)

    @property
    def number(self) -> int:
        return VOICES_ON_A_STAFF * self.staff + self.voice + 1

    def direction(
        self, path: str, placement: str = "", offset: int = 0, **attributes: Any
    ) -> tuple[Element, Element]:
        direction = add(self.measure, "direction")
        if placement:
            direction.set("placement", placement)
        content = add(direction, f"direction-type/{path}", **attributes)
        if offset:
            add(direction, "offset", offset * self.unit)
        add(direction, "staff", self.staff + 1)
        return direction, content

    def write_tempo(self) -> None:
        tempos, metre = self.part.score.tempos, self.part.metres[self.bar]
        if self.bar in tempos or self.bar == self.part.bars.start:
            tempo = tempos[max(bar for bar in tempos if bar <= self.bar)]
            direction, mark = self.direction("metronome", "above")
            name, dots = VALUES[TICKS * self.unit]
            add(mark, "beat-unit", name)
            if dots:
                add(mark, "beat-unit-dot")
            add(mark, "per-minute", tempo)
            add(direction, "sound", tempo=float(tempo * metre.beat))

    def write_marks(self, start: int, end: int) -> None:
        """Those that fall from `start` to `end` of the bar."""
        if self.voice:
            return
        start, end = self.origin + start, self.origin + end
        for place, dynamic in self.part.score.dynamics.items() if self.staff == UPPER else ():
            if start <= place < end:
                self.direction(f"dynamics/{dynamic}", "below", place - start)
        for place, kind in self.part.pedal[self.bar] if self.staff == LOWER else ():
            if start <= place < end:
                self.direction("pedal", "below", place - start, type=kind, line="yes")

    def write_value(self, value: Value) -> None:
        chord = value.chord
        is_struck = chord is not None and chord.start == self.origin + value.start
        for grace in chord.graces if chord and is_struck else ():
            self.write_grace(grace, is_alone=chord is not None and len(chord.graces) == 1)
        ties = []
        if chord:
            goes_on = chord.end > self.origin + value.end
            ties = [kind for kind, is_so in (("stop", not is_struck), ("start", goes_on)) if is_so]
        for index, head in enumerate(chord.heads if chord else [None]):
            note = add(self.measure, "note")
            if index:
                add(note, "chord")
            if head:
                self.write_pitch(note, head, is_struck)
            else:
                add(note, "rest")
                if self.voice:
                    note.set("print-object", "no")
            add(note, "duration", (value.end - value.start) * self.unit)
            for kind in ties:
                add(note, "tie", type=kind)
            add(note, "voice", self.number)
            add(note, "type", value.name)
            if value.dots:
                add(note, "dot")
            if head and is_struck:
                self.write_accidental(note, head)
            if value.tuplet:
                add(ratio := add(note, "time-modification"), "actual-notes", value.tuplet)
                add(ratio, "normal-notes", 2 * value.tuplet // 3)
            if head and self.is_shared:
                add(note, "stem", "down" if self.voice else "up")
            add(note, "staff", self.staff + 1)
            for level, kind in enumerate([] if index else value.beams, 1):
                add(note, "beam", kind, number=level)
            self.write_notations(note, value, ties, is_struck, is_first=not index)

    def write_notations(
        self, note: Element, value: Value, ties: list[str], is_struck: bool, is_first: bool
    ) -> None:
        notations = Element("notations")
        for kind in ties:
            add(notations, "tied", type=kind)
        if value.tuplet and is_first and value.start % TICKS == 0:
            add(notations, "tuplet", type="start", bracket="no" if value.beams else "yes")
        if value.tuplet and is_first and value.end % TICKS == 0:
            add(notations, "tuplet", type="stop")
        if value.chord and is_struck and is_first and value.chord.ornament:
            add(notations, f"ornaments/{value.chord.ornament}")
        if value.chord and is_struck and value.chord.is_rolled:
            add(notations, "arpeggiate")
        if len(notations):
            note.append(notations)

    def write_grace(self, head: Head, is_alone: bool) -> None:
        add(note := add(self.measure, "note"), "grace", slash="yes" if is_alone else "no")
        self.write_pitch(note, head, is_struck=True)
        add(note, "voice", self.number)
        add(note, "type", "eighth" if is_alone else "16th")
        self.write_accidental(note, head)
        add(note, "staff", self.staff + 1)

    def write_pitch(self, note: Element, head: Head, is_struck: bool) -> None:
        step, alter = step_and_alter(self.part.spelling[head.note])
        add(pitch := add(note, "pitch"), "step", step)
        if alter:
            add(pitch, "alter", alter)
        add(pitch, "octave", (head.pitch - alter) // 12 - 1)
        if is_struck:
            note.set("id", f"n{head.note}")

    def write_accidental(self, note: Element, head: Head) -> None:
        if head.note in self.accidentals:
            add(note, "accidental", ACCIDENTALS[step_and_alter(self.part.spelling[head.note])[1]])
