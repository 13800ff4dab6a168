"""What a viewer shows, as the data that `viewer.js` takes. Times are in milliseconds."""

import gzip
import re
from base64 import b64encode
from typing import Any

import numpy as np

from pianoscribe.notation.engraving import can_engrave, engrave
from pianoscribe.notation.keys import step_and_alter
from pianoscribe.notation.musicxml import Part, musicxml
from pianoscribe.notation.score import Score
from pianoscribe.notes import Notes, Performance

View = dict[str, Any]
DOUBTFUL = 0.9
SIGNS = {-2: "♭♭", -1: "♭", 0: "", 1: "♯", 2: "♯♯"}
ONE_SYSTEM = {
    "pageWidth": 2000,
    "systemMaxPerPage": 1,
    "adjustPageHeight": True,
    "header": "none",
    "svgViewBox": True,
    "svgRemoveXlink": True,
    "pageMarginTop": 20,
    "pageMarginBottom": 10,
}


def kind(label: str, look: str, side: str, **more: Any) -> View:
    """A kind of note: its name, its style in the roll, and the side on which it is heard."""
    return {"label": label, "look": look, "side": side, **more}


def milliseconds(seconds: Any) -> list[Any]:
    return np.rint(1000 * np.asarray(seconds)).astype(int).tolist()


def packed(content: bytes) -> str:
    return b64encode(gzip.compress(content, 6, mtime=0)).decode()


def note_name(pitch: int, spelling: int) -> str:
    step, alter = step_and_alter(spelling)
    return f"{step}{SIGNS[alter]}{(pitch - alter) // 12 - 1}"


def roll(notes: Notes, kinds: np.ndarray, spelling: np.ndarray, sustain: np.ndarray | None) -> View:
    return {
        "notes": {
            "onset": milliseconds(notes.onset),
            "offset": milliseconds(notes.offset),
            "pitch": notes.pitch.tolist(),
            "velocity": notes.velocity.tolist(),
            "kind": kinds.tolist(),
            "name": list(map(note_name, notes.pitch.tolist(), spelling.tolist())),
        },
        "pedal": [] if sustain is None else milliseconds(sustain),
        "bars": [],
        "files": [],
    }


def transcription(score: Score, title: str, midi: bytes) -> View:
    """Without its recording, which `page.sound` gives."""
    notes, grid, xml = score.played.notes, score.grid, musicxml(score, title)
    view = roll(notes, score.staff, score.spelling, score.played.sustain)
    view["notes"]["confidence"] = np.floor(100 * notes.confidence + 1e-3).astype(int).tolist()
    part = Part(score)
    starts = milliseconds(grid.times[grid.starts[part.bars]])
    view |= {
        "title": title,
        "summary": score.summary(),
        "kinds": [kind(hand, look, "notes", mutable=True) for hand, look in HANDS],
        "sides": ["Recording", "Notes"],
        "marked": {
            "label": "doubtful",
            "notes": np.flatnonzero(notes.confidence < DOUBTFUL).tolist(),
        },
        "bars": list(enumerate(starts, 0 if part.lead else 1)),
        "files": [
            {"label": "MIDI", "name": f"{title}.mid", "content": packed(midi)},
            {"label": "MusicXML", "name": f"{title}.musicxml", "content": packed(xml)},
        ],
    }
    if can_engrave() and len(notes):
        view["sheet"] = sheet(engrave(xml, **ONE_SYSTEM), len(notes))
    return view


HANDS = (("Right hand", "first"), ("Left hand", "second"))


def sheet(systems: list[str], notes: int) -> View:
    """Their glyphs and the systems as SVG, and each note's system, or -1 within an ornament."""
    system_of = np.full(notes, -1)
    for number, system in enumerate(systems):
        system_of[[int(index) for index in re.findall(r'<g id="n(\d+)" class="note', system)]] = (
            number
        )
    # Verovio's own ids are random, and would be most of the compressed size.
    plain = re.sub(r'<g id="(?!n\d+" class="note)[^"]*" class', "<g class", "\0".join(systems))
    plain = re.sub(r" id-\w+|<desc>.*?</desc>", "", plain)
    glyphs = dict.fromkeys(re.findall(r'<g id="E[0-9A-F]{3}-.*?</g>', plain))
    shared = f"<svg><defs>{''.join(glyphs)}</defs></svg>\0"
    content = shared + re.sub("<defs>.*?</defs>", "", plain)
    return {"systems": packed(content.encode()), "of_note": system_of.tolist()}


def comparison(
    reference: Performance, estimate: Performance, pairs: np.ndarray, title: str
) -> View:
    """`pairs` are the (reference, estimate) indices of the hits."""
    true, found = reference.notes, estimate.notes
    layers = (
        true[pairs[:, 0]],
        found[pairs[:, 1]],
        np.delete(true, pairs[:, 0]),
        np.delete(found, pairs[:, 1]),
    )
    notes = np.concatenate(layers).view(np.recarray)
    kinds = np.repeat(range(len(layers)), list(map(len, layers)))
    order = np.argsort(notes.onset, kind="stable")
    notes, kinds = notes[order].view(np.recarray), kinds[order]
    _, hits, missed, false = map(len, layers)
    sharps_and_flats = (7 * notes.pitch + 3) % 12 - 3
    return roll(notes, kinds, sharps_and_flats, reference.sustain) | {
        "title": title,
        "summary": f"{hits} found, {missed} missed and {false} false, by onset",
        "kinds": [
            kind("True length", "ghost", "reference"),
            kind("Found", "first", "notes"),
            kind("Missed", "missed", "reference"),
            kind("False", "false", "notes"),
        ],
        "sides": ["Reference", "Estimate"],
        "marked": {"label": "wrong", "notes": np.flatnonzero(kinds >= 2).tolist()},
        "start": 0,
        "end": milliseconds(notes.offset.max(initial=1)),
    }
