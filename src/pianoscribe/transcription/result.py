"""What a transcription gives, and the files that it can be saved as."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from pianoscribe.errors import PianoscribeError
from pianoscribe.features.tuning import Tuning
from pianoscribe.formats import midi
from pianoscribe.formats.files import write
from pianoscribe.formats.mark import marked_midi
from pianoscribe.formats.midi_writer import TICKS_PER_BEAT
from pianoscribe.formats.notelist import notes_csv
from pianoscribe.notes import Performance

if TYPE_CHECKING:
    from pretty_midi import PrettyMIDI


@dataclass(frozen=True, eq=False)
class Transcription(Performance):
    """`notes`, a record array of onset, offset, pitch, velocity and confidence, and the presses of
    the `sustain` and `soft` pedals as (down, up) rows. Times are the recording's, in seconds."""

    tuning: Sequence[Tuning] = ()
    """Each passage's `start`, and its A in `hz` and in `cents` above 440."""
    lost: Sequence[tuple[float, float]] = ()
    """From when to when the recording is damaged or missing."""

    def save(self, path: str | PathLike[str], *, soft_pedal: bool = False) -> None:
        """Write MIDI (.mid, .midi), the notes (.csv) or a piano roll (.png), replacing `path`."""
        write(Path(path), self.encode(Path(path), soft_pedal))

    def encode(
        self, path: Path, soft_pedal: bool = False, origin: Mapping[str, str] | None = None
    ) -> bytes:
        """The content of a file of this name."""
        if (suffix := path.suffix.lower()) in midi.SUFFIXES:
            played = Performance(self.notes, self.sustain, self.soft if soft_pedal else None)
            return marked_midi(played, origin or {})
        if suffix == ".csv":
            return notes_csv(self.notes).encode()
        if suffix == ".png":
            from pianoscribe.formats.picture import piano_roll_png

            return piano_roll_png(self)
        raise PianoscribeError(f"{path}: the name must end in .mid, .midi, .csv or .png")

    def to_pretty_midi(self, *, soft_pedal: bool = False) -> "PrettyMIDI":
        from pretty_midi import ControlChange, Instrument, Note, PrettyMIDI

        piano = Instrument(0, name="Piano")
        piano.notes = [Note(v, pitch, on, off) for on, off, pitch, v, _ in self.notes.tolist()]
        soft = self.soft if soft_pedal else None
        for control, pedal in ((midi.SUSTAIN_CONTROL, self.sustain), (midi.SOFT_CONTROL, soft)):
            for down, up in [] if pedal is None else pedal.tolist():
                piano.control_changes += [
                    ControlChange(control, 127, down),
                    ControlChange(control, 0, up),
                ]
        piano.control_changes.sort(key=lambda change: change.time)
        score = PrettyMIDI(resolution=TICKS_PER_BEAT)
        score.instruments.append(piano)
        return score
