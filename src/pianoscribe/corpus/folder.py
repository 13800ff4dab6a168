"""The user's own recordings: audio and MIDI files that share a name."""

from pathlib import Path

from pianoscribe import midi
from pianoscribe.corpus.recording import (
    AUDIO_SUFFIXES,
    SPLITS,
    CorpusSettings,
    Found,
    Recording,
    shuffled,
)
from pianoscribe.folders import by_stem, files_below
from pianoscribe.settings import Share


class Settings(CorpusSettings):
    held_out: Share = 0.2


def find(settings: Settings, source: Path, unpacked: Path, out: Path) -> Found:
    """Top folders named train, dev and test fix the split; other pieces are split by the seed.

    A piece is a file name, so takes of one piece in different folders stay in one split.
    """
    suffixes = (*AUDIO_SUFFIXES, *midi.SUFFIXES)
    groups = by_stem((f for f in files_below(source) if f.suffix.lower() in suffixes), source)
    fixed = {name: name.split("/")[0] for name in groups if name.split("/")[0] in SPLITS}
    pieces = shuffled((Path(n).name for n in groups if n not in fixed), settings.split_seed)
    each = max(1, round(len(pieces) * settings.held_out / 2)) if settings.held_out else 0
    drawn = dict(zip(pieces, ["test"] * each + ["dev"] * each, strict=False))
    found = Found()
    for name, files in groups.items():
        if picked := found.pick(name, files, audio=AUDIO_SUFFIXES, MIDI=midi.SUFFIXES):
            piece, piano = Path(name).name, Path(name).parent.name or "piano"
            split = fixed.get(name) or drawn.get(piece, "train")
            found.recordings.append(Recording(name, piece, piano, split, *picked))
    return found
