"""What a transcription gives, and the files that it can be saved as."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from pianoscribe import midi
from pianoscribe.errors import PianoscribeError
from pianoscribe.files import write
from pianoscribe.notelist import notes_csv
from pianoscribe.notes import Performance

if TYPE_CHECKING:
    from pretty_midi import PrettyMIDI


class Transcription(Performance):
    """`notes`, a record array of onset, offset, pitch, velocity and confidence, and the presses of
    the `sustain` and `soft` pedals as (down, up) rows. Times are in seconds."""

    def save(self, path: str | PathLike[str]) -> None:
        """Write MIDI (.mid, .midi), the notes (.csv) or a piano roll (.png), replacing `path`."""
        write(Path(path), self.encode(Path(path)))

    def encode(self, path: Path) -> bytes:
        """The content of a file of this name."""
        if (suffix := path.suffix.lower()) in midi.SUFFIXES:
            return midi.midi_bytes(self)
        if suffix == ".csv":
            return notes_csv(self.notes).encode()
        if suffix == ".png":
            from pianoscribe.transcription.picture import piano_roll_png

            return piano_roll_png(self)
        raise PianoscribeError(f"{path}: the name must end in .mid, .midi, .csv or .png")

    def to_pretty_midi(self) -> "PrettyMIDI":
        from pretty_midi import ControlChange, Instrument, Note, PrettyMIDI

        piano = Instrument(0, name="Piano")
        piano.notes = [Note(v, pitch, on, off) for on, off, pitch, v, _ in self.notes.tolist()]
        pedals = {midi.SUSTAIN_CONTROL: self.sustain, midi.SOFT_CONTROL: self.soft}
        for control, pedal in pedals.items():
            for down, up in [] if pedal is None else pedal.tolist():
                piano.control_changes += [
                    ControlChange(control, 127, down),
                    ControlChange(control, 0, up),
                ]
        piano.control_changes.sort(key=lambda change: change.time)
        score = PrettyMIDI(resolution=midi.TICKS_PER_BEAT)
        score.instruments.append(piano)
        return score
