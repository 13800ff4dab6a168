"""The user's own recordings: audio and MIDI files that share a name."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path

from networkx.utils import UnionFind

from pianoscribe.corpus.recording import AUDIO_SUFFIXES, CorpusSettings, Found, Recording
from pianoscribe.corpus.splits import SPLITS, shuffled, split_named
from pianoscribe.errors import PianoscribeError
from pianoscribe.formats import digests, midi
from pianoscribe.formats.folders import by_stem, files_below
from pianoscribe.formats.settings import Share
from pianoscribe.metrics.alignment import align
from pianoscribe.metrics.matching import match
from pianoscribe.notes import Notes, Performance
from pianoscribe.transcription.transcriber import Transcriber

LEAST_SHIFT_SECONDS = 0.025
"""A smaller one may be the shipped model's own bias."""
LEAST_NOTE_F1 = 0.5


class Settings(CorpusSettings):
    held_out: Share = 0.2
    audio: bool = True
    align: bool = True


def find(settings: Settings, source: Path, unpacked: Path, out: Path) -> Found:
    """A piece is a file name, so takes of one piece in different folders stay in one split."""
    suffixes = (*AUDIO_SUFFIXES, *midi.SUFFIXES) if settings.audio else midi.SUFFIXES
    groups = by_stem((f for f in files_below(source) if f.suffix.lower() in suffixes), source)
    found = Found(fitter=fit_labels if settings.align else None)
    for name, files in groups.items():
        audio = found.pick(name, files, audio=AUDIO_SUFFIXES) if settings.audio else [""]
        if audio and (labels := found.pick(name, files, MIDI=midi.SUFFIXES)):
            *folders, piece = name.split("/")
            piano, split = (folders[-1], split_named(folders[0])) if folders else ("piano", None)
            recording = Recording(name, piece, piano, split or "", audio[0] or None, labels[0])
            found.recordings.append(recording)
    found.recordings = with_splits(found.recordings, settings)
    return found


def with_splits(recordings: list[Recording], settings: Settings) -> list[Recording]:
    """A top folder may fix the split, also of its pieces' other takes. The seed draws the rest."""
    piece_of = one_name_for_each_piece(recordings)
    fixed = [r for r in recordings if r.split]
    fixed.sort(key=lambda recording: SPLITS.index(recording.split))
    split_of = {piece_of[recording.piece]: recording.split for recording in fixed}
    free = shuffled(set(piece_of.values()) - split_of.keys(), settings.split_seed)
    each = max(1, round(len(free) * settings.held_out / 2)) if settings.held_out else 0
    split_of |= zip(free, ["test"] * each + ["dev"] * each, strict=False)
    return [
        replace(r, split=r.split or split_of.get(piece_of[r.piece], "train")) for r in recordings
    ]


def one_name_for_each_piece(recordings: list[Recording]) -> dict[str, str]:
    """Names stand for one piece if they differ only in case, or if they name copies of a file."""
    files = [(r.piece, Path(r.audio or r.midi)) for r in recordings]
    sizes = Counter(file.stat().st_size for _, file in files)
    alike = defaultdict(list)
    for piece, file in files:
        alike["name", piece.casefold()].append(piece)
        if sizes[file.stat().st_size] > 1:
            alike["bytes", digests.of_file(file)].append(piece)
    pieces = UnionFind()
    for names in alike.values():
        pieces.union(*names)
    return {name: min(names) for names in pieces.to_sets() for name in names}


def fit_labels(audio: Path, labels: Notes) -> tuple[float, float] | None:
    """The offset and drift that bring the labels onto what the shipped model hears, if any."""
    heard = shipped_model().transcribe(audio).notes
    alignment = align(labels, heard)
    moved = alignment.onto_estimate(Performance(labels)).notes
    note_f1 = 2 * len(match(moved, heard, offsets=False)) / (len(moved) + len(heard))
    if note_f1 < LEAST_NOTE_F1:
        raise PianoscribeError(
            f"its labels do not match its audio (note F1 {note_f1:.2f} against the shipped model "
            "at the best offset; `align: false` trusts all labels)"
        )
    if abs(moved.onset - labels.onset).max() < LEAST_SHIFT_SECONDS:
        return None
    return round(alignment.offset, 3), round(alignment.drift, 6)


@cache
def shipped_model() -> Transcriber:
    return Transcriber(threads=1)
