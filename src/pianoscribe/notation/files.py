"""The files that a score can be saved as."""

from pathlib import Path

from pianoscribe.errors import PianoscribeError
from pianoscribe.formats import midi
from pianoscribe.notation.engraving import pdf
from pianoscribe.notation.grid_midi import grid_midi
from pianoscribe.notation.musicxml import musicxml
from pianoscribe.notation.score import Score


def encode_score(score: Score, path: Path, title: str) -> bytes:
    """The content of a file of this name."""
    if (suffix := path.suffix.lower()) in (".musicxml", ".xml"):
        return musicxml(score, title)
    if suffix == ".pdf":
        return pdf(musicxml(score, title), title)
    if suffix in midi.SUFFIXES:
        return grid_midi(score)
    raise PianoscribeError(f"{path}: the name must end in .musicxml, .pdf or .mid")
