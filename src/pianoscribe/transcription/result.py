"""What a transcription gives, and the files that it can be saved as."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pianoscribe.errors import PianoscribeError
from pianoscribe.features.tuning import Tuning
from pianoscribe.formats import midi
from pianoscribe.formats.audio import Audio
from pianoscribe.formats.files import write
from pianoscribe.formats.mark import marked_midi
from pianoscribe.formats.midi_writer import TICKS_PER_BEAT
from pianoscribe.formats.notelist import notes_csv
from pianoscribe.notes import Performance

if TYPE_CHECKING:
    from pretty_midi import PrettyMIDI

    from pianoscribe.notation.score import Score

NOTATED = (".musicxml", ".xml", ".pdf", ".html")


@dataclass(frozen=True, eq=False)
class Transcription(Performance):
    """`notes`, a record array of onset, offset, pitch, velocity and confidence, and the presses of
    the `sustain` and `soft` pedals as (down, up) rows. Times are the recording's, in seconds."""

    tuning: Sequence[Tuning] = ()
    """Each passage's `start`, and its A in `hz` and in `cents` above 440."""
    lost: Sequence[tuple[float, float]] = ()
    """From when to when the recording is damaged or missing."""
    recording: Callable[[], Audio] | None = field(default=None, repr=False)
    """Opens it again, for a page."""

    def save(
        self,
        path: str | PathLike[str],
        *,
        soft_pedal: bool = False,
        title: str | None = None,
        **choices: Any,
    ) -> None:
        """Write MIDI (.mid), the notes (.csv), a piano roll (.png), a score (.musicxml, .pdf) or a
        page to listen to (.html), replacing `path`. `choices` are those of `notate`."""
        path = Path(path)
        score = self.notate(**choices) if path.suffix.lower() in NOTATED else None
        write(path, self.encode(path, soft_pedal, score=score, title=title))

    def notate(
        self,
        metre: str | None = None,
        key: str | None = None,
        tempo: float | None = None,
        downbeats: Sequence[float] = (),
    ) -> "Score":
        """The score, with whatever is given settled. Its `summary()` says what was chosen."""
        from pianoscribe.notation.network import load_network
        from pianoscribe.notation.notate import Choices, notate

        return notate(load_network(), self, Choices.of(metre, key, tempo, downbeats))

    def encode(
        self,
        path: Path,
        soft_pedal: bool = False,
        origin: Mapping[str, str] | None = None,
        score: "Score | None" = None,
        title: str | None = None,
    ) -> bytes:
        """The content of a file of this name. Those in `NOTATED` need the `score`."""
        title = path.stem if title is None else title
        if (suffix := path.suffix.lower()) in midi.SUFFIXES:
            played = Performance(self.notes, self.sustain, self.soft if soft_pedal else None)
            return marked_midi(played, origin or {})
        if suffix == ".csv":
            return notes_csv(self.notes).encode()
        if suffix == ".png":
            from pianoscribe.formats.picture import piano_roll_png

            return piano_roll_png(self)
        if score and suffix == ".html":
            return self.page(score, title, self.encode(path.with_suffix(".mid"), soft_pedal))
        if score and suffix in NOTATED:
            from pianoscribe.notation.files import encode_score

            return encode_score(score, path, title)
        raise PianoscribeError(
            f"{path}: the name must end in .mid, .csv, .png, .musicxml, .pdf or .html"
        )

    def page(self, score: "Score", title: str, midi_file: bytes) -> bytes:
        from pianoscribe.page import document, sound, views

        if (reopen := self.recording) is None:
            raise PianoscribeError("a page needs the recording, and this transcription has none")
        with ThreadPoolExecutor(1) as pool:
            recording = pool.submit(lambda: sound.recording(reopen()))
            return document.page(views.transcription(score, title, midi_file) | recording.result())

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
