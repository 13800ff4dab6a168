"""Note lists as text: our own CSV, and those of MAPS, basic-pitch and onsets-and-frames."""

from pathlib import Path

from pianoscribe.errors import PianoscribeError
from pianoscribe.formats.delimited import read_rows
from pianoscribe.notes import DEFAULT_VELOCITY, MAX_SECONDS, Notes, make_notes, select

SUFFIXES = (".txt", ".csv", ".tsv")
LIMITS = {"onset": MAX_SECONDS, "offset": MAX_SECONDS, "pitch": 127, "velocity": 127}
ALIASES = {
    **{
        name + unit: column
        for column, names in (
            ("onset", ("onset", "onsettime", "start", "starttime")),
            ("offset", ("offset", "offsettime", "end", "endtime")),
        )
        for name in names
        for unit in ("", "s", "sec", "secs", "seconds")
    },
    **dict.fromkeys(("midipitch", "pitchmidi", "note", "midinote", "notenumber"), "pitch"),
    **dict.fromkeys(("midivelocity", "velocitymidi", "vel"), "velocity"),
}
LIST_COLUMN = "pitchbend"
"""basic-pitch's last column, which holds any number of values."""


def read_notelist(path: Path) -> Notes:
    """Read the notes as they are listed, but for those with no length."""
    rows = []
    for line, cells in read_rows(path, ("onset", "offset", "pitch"), ALIASES, LIST_COLUMN):
        cells.setdefault("velocity", str(DEFAULT_VELOCITY))
        try:
            onset, offset, pitch, velocity = (number(name, cells[name]) for name in LIMITS)
        except ValueError as error:
            raise PianoscribeError(f"{path}, line {line}: {error}") from error
        if offset < onset:
            raise PianoscribeError(f"{path}, line {line}: the note ends before it starts")
        rows.append((onset, offset, pitch, velocity))
    notes = make_notes(*zip(*rows, strict=True))
    return select(notes, notes.offset > notes.onset)


def number(column: str, text: str) -> float:
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        raise ValueError(f"{column} {text!r} is not a number") from None
    if not 0 <= value <= LIMITS[column]:
        raise ValueError(f"{column} {text!r} is not between 0 and {LIMITS[column]}")
    if column in ("pitch", "velocity") and not value.is_integer():
        raise ValueError(f"{column} {text!r} is not a whole MIDI number")
    return value


def notes_csv(notes: Notes) -> str:
    rows = ("{:.4f},{:.4f},{},{},{:.3f}\n".format(*note) for note in notes.tolist())
    return "onset,offset,pitch,velocity,confidence\n" + "".join(rows)
