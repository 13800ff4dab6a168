"""The right answer to each of the network's choices, or -1 where it is not known.

Adding `0 * x` to a label makes it unknown wherever `x` is.
"""

import numpy as np

from pianoscribe.notation.features import Chords
from pianoscribe.notation.metre import METRES, TICKS, Metre
from pianoscribe.notation.outputs import FLATTEST, LENGTHS, OF_CHORDS, OF_NOTES, PERIODS
from pianoscribe.scores.annotated import BEAT, Annotated

BEAT_SECONDS = 0.06
SIMPLE_TICKS = np.array([0, 4, 6, 8, 12, 16, 18, 20, 24])
"""Where the score is not known, a chord that lies within `NEAR_TICKS` of one of these is on it."""
NEAR_TICKS = 0.7
Targets = dict[str, np.ndarray]


def targets(piece: Annotated, chords: Chords) -> tuple[Targets, Targets]:
    writing, times = piece.writing[chords.order], chords.times
    beats = (
        piece.beats
        if len(piece.beats) > 1
        else np.array([(t, *[np.nan] * 4) for t in (-2, -1)], BEAT)
    )
    current = (np.searchsorted(beats["time"], times + BEAT_SECONDS) - 1).clip(0, len(beats) - 2)
    period = np.diff(beats["time"])[current].clip(1e-3)
    is_annotated = (times > beats["time"][0] - BEAT_SECONDS) & (
        times < beats["time"][-1] + BEAT_SECONDS
    )
    on_beat = nearest(times, beats["time"])
    has_chord = np.abs(times[on_beat] - beats["time"]) < BEAT_SECONDS
    is_beat, is_downbeat = np.zeros((2, len(times)))
    is_beat[on_beat[has_chord]] = 1
    is_downbeat[on_beat[has_chord]] = beats["is_downbeat"][has_chord]

    timed = (times - beats["time"][current]) / period * TICKS
    simple = SIMPLE_TICKS[nearest(SIMPLE_TICKS, timed)]
    phase = np.fmax.reduceat(writing["phase"], chords.first) * TICKS
    if np.isnan(phase).all():
        phase = np.where(np.abs(timed - simple) < NEAR_TICKS, simple, np.nan)
    position = np.fmin.reduceat(
        np.where(writing["kind"] == 0, writing["position"], np.nan), chords.first
    )
    step = np.diff(position, prepend=np.nan)
    known = {metre: index for index, metre in enumerate(METRES)}
    metres = [
        known.get(Metre(*pair), np.nan) for pair in beats[["numerator", "denominator"]].tolist()
    ]
    timed_choices = {
        "beat": is_beat,
        "downbeat": is_downbeat + 0 * beats["is_downbeat"][current],
        "phase": np.where(is_beat, 0, phase.round() % TICKS),
        "period": nearest(np.log(PERIODS), np.log(period)),
    }
    fifths = beats["fifths"][current]
    of_chords = {
        name: np.where(is_annotated, values, np.nan) for name, values in timed_choices.items()
    }
    of_chords |= {
        "joined": (step == 0) + 0 * step,
        "metre": np.array(metres)[current],
        "key": fifths % 12,
    }

    ticks = np.log(writing["length"] * TICKS)
    of_notes = {name: writing[name] for name in ("staff", "voice", "legato", "kind")}
    of_notes["length"] = nearest(np.log(LENGTHS), np.nan_to_num(ticks)) + 0 * ticks
    of_notes["spelling"] = writing["spelling"] - fifths[chords.of_note] - FLATTEST
    return as_classes(of_chords, OF_CHORDS), as_classes(of_notes, OF_NOTES)


def nearest(ascending: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.searchsorted((ascending[1:] + ascending[:-1]) / 2, values)


def as_classes(values: Targets, sizes: dict[str, int]) -> Targets:
    return {
        name: np.where((values[name] >= 0) & (values[name] < size), values[name], -1).astype(
            np.int64
        )
        for name, size in sizes.items()
    }
