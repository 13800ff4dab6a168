"""Batches of passages for the notation model, varied as other players and our transcriber would."""

from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from pianoscribe.models.notation import UNKNOWN, Model
from pianoscribe.notation.features import Hints, chord_features, chords_of, note_features
from pianoscribe.notation.metre import Metre, nearest_known
from pianoscribe.notation.outputs import OF_CHORDS, UNWRITTEN
from pianoscribe.notes import Performance, holding, next_strike, select
from pianoscribe.scores.annotated import Annotated, unknown_writing
from pianoscribe.scores.rubato import rubato
from pianoscribe.scores.targets import targets
from pianoscribe.shards import Shard

NOTES_FOR_A_CHORD = 5
"""Enough to fill nearly every passage."""
HINTED, TRANSCRIBED = 0.25, 0.4
"""The shares of passages with each hint, and with the lengths and errors of a transcription."""


@cache
def annotated(shard: Shard) -> Annotated:
    return Annotated.of({name: rows.read() for name, rows in shard.rows.items()})


class Passages:
    def __init__(self, model: Model, shards: list[Shard], seed: int, training: bool) -> None:
        self.settings, self.shards, self.seed, self.training = (
            model.settings,
            shards,
            seed,
            training,
        )
        self.chances = chances(shards, self.settings.shares)

    def __len__(self) -> int:
        notes = sum(len(shard.rows["notes"]) for shard in self.shards)
        return -(-notes // (2 * self.settings.batch * self.settings.chords))

    def __getitem__(self, step: int) -> dict[str, np.ndarray]:
        rng, length = np.random.default_rng([self.seed, step]), self.settings.chords
        drawn = rng.choice(len(self.shards), self.settings.batch, p=self.chances)
        passages = [self.passage(annotated(self.shards[index]), rng) for index in drawn]
        for number, passage in enumerate(passages):
            passage["chord_of_note"] = passage["chord_of_note"] + number * length
        batch = {name: np.concatenate([each[name] for each in passages]) for name in passages[0]}
        return batch | {"chords": batch["chords"].reshape(len(passages), length, -1)}

    def passage(self, piece: Annotated, rng: np.random.Generator) -> dict[str, np.ndarray]:
        length, notes = self.settings.chords, piece.played.notes
        first = int(np.clip(rng.integers(-length, len(notes)), 0, max(len(notes) - 2 * length, 0)))
        part = slice(first, first + NOTES_FOR_A_CHORD * length)
        played = replace(piece.played, notes=notes[part].copy().view(np.recarray))
        piece = Annotated(played, piece.beats.copy(), piece.writing[part].copy())
        hints = Hints()
        if self.training:
            piece = varied(piece, rng)
            hints = hints_for(piece, rng)
        chords, sustain = chords_of(piece.played.notes), piece.played.sustain
        of_chords, of_notes = targets(piece, chords)
        of_chords["chords"] = chord_features(chords, sustain, hints)
        of_notes |= {"notes": note_features(chords, sustain), "chord_of_note": chords.of_note}
        passage = {name: values[chords.of_note < length] for name, values in of_notes.items()}
        for name, values in of_chords.items():
            filler = UNKNOWN if name in OF_CHORDS else 0
            passage[name] = np.full((length, *values.shape[1:]), filler, values.dtype)
            passage[name][: len(values)] = values[:length]
        return passage


def chances(shards: list[Shard], shares: dict[str, float]) -> np.ndarray:
    """Sets without a share divide the rest. In a set, a piece counts by the root of its length."""
    sets = np.array([shard.entry["piano"] for shard in shards])
    takes = Counter(shard.entry["piece"] for shard in shards)
    weights = np.sqrt([len(s.rows["notes"]) / takes[s.entry["piece"]] for s in shards])
    others = set(sets) - shares.keys()
    rest = max(1 - sum(shares.get(name, 0) for name in set(sets)), 0) / max(len(others), 1)
    for name in set(sets):
        weights[sets == name] *= shares.get(name, rest) / weights[sets == name].sum()
    return weights / weights.sum()


def hints_for(piece: Annotated, rng: np.random.Generator) -> Hints:
    onsets, times = piece.played.notes.onset, piece.beats["time"]
    beats = piece.beats[(times >= onsets[0]) & (times <= onsets[-1])]
    metres = {(beat["numerator"], beat["denominator"]) for beat in beats}
    if len(metres) != 1 or len(beats) < 3 or np.isnan(beats["numerator"][0]):
        return Hints()
    metre = nearest_known(Metre(*map(int, *metres)))
    period = float(np.median(np.diff(beats["time"])) * rng.lognormal(0, 0.1))
    return Hints(
        metre if rng.random() < HINTED else None, period if rng.random() < HINTED else None
    )


def varied(piece: Annotated, rng: np.random.Generator) -> Annotated:
    """Transposed, at another tempo and touch. It may change `piece`."""
    notes, sustain, beats, writing = (
        piece.played.notes,
        piece.played.sustain,
        piece.beats,
        piece.writing,
    )
    semitones = int(rng.integers(-5, 7))
    notes.pitch += semitones
    beats["fifths"] += 7 * semitones
    writing["spelling"] += 7 * semitones

    start, end, speed = notes.onset[0], notes.offset.max() + 1, rng.lognormal(0, 0.15)
    bend = rubato(end - start, rng.uniform(0, 0.06), rng)
    beats = beats[(beats["time"] > start - 2) & (beats["time"] < end)]
    beats["time"] = bend(beats["time"] - start) / speed
    held = (notes.offset - notes.onset) * rng.lognormal(0, 0.1) * rng.lognormal(0, 0.1, len(notes))
    notes.onset = bend(notes.onset - start) / speed + rng.normal(
        0, rng.uniform(0, 0.008), len(notes)
    )
    notes.offset = notes.onset + held / speed
    if sustain is not None:
        sustain = bend(sustain[(sustain[:, 1] > start) & (sustain[:, 0] < end)] - start) / speed
    contrast = rng.uniform(0.5, 1.2) if rng.random() > 0.05 else 0
    noise = rng.normal(0, 3 * contrast, len(notes))
    notes.velocity = (64 + rng.normal(0, 6) + contrast * (notes.velocity - 64) + noise).clip(1, 127)

    if rng.random() < TRANSCRIBED:
        notes, writing = transcribed(Performance(notes, sustain), writing, rng)
    elif rng.random() < 0.15:
        sustain = None
    order = np.argsort(notes.onset, kind="stable")
    return Annotated(Performance(select(notes, order), sustain), beats, writing[order])


def transcribed(
    played: Performance, writing: np.ndarray, rng: np.random.Generator
) -> tuple[np.recarray, np.ndarray]:
    """With sounding lengths, some notes missed, and some false ones on partials."""
    notes, sustain = played.notes, played.sustain
    if sustain is not None and len(sustain):
        press = holding(sustain, notes.offset)
        notes.offset = np.where(press >= 0, sustain[press, 1], notes.offset)
    notes.offset = np.minimum(notes.offset, next_strike(notes))
    is_kept = rng.random(len(notes)) > rng.uniform(0, 0.06)
    is_kept[0] = True
    false = select(notes, rng.random(len(notes)) < rng.uniform(0, 0.02))
    false.pitch += rng.choice([-12, 12, 19, 24], len(false))
    false.velocity = false.velocity * 0.6
    unwritten = unknown_writing(len(false))
    unwritten["kind"] = UNWRITTEN
    joined = np.concatenate([notes[is_kept], false]).view(np.recarray)
    return joined, np.concatenate([writing[is_kept], unwritten])


def batches(
    model: Model, shards: list[Shard], seed: int, training: bool, library: Path | None
) -> Passages:
    return Passages(model, shards, seed, training)
