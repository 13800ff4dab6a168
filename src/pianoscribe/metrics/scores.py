"""The poster's metrics for one recording. Where either side is empty, the scores are 0."""

import numpy as np
from mir_eval.util import f_measure

from pianoscribe.metrics.matching import match, with_velocity
from pianoscribe.notes import MAX_SECONDS, Notes, Performance, make_notes, select, union

NOTE_METRICS = ("activation", "note", "note_offset", "note_velocity")
PEDAL_METRICS = ("activation", "onset", "offset")
PEDALS = ("sustain", "soft")
PARTS = ("precision", "recall", "f1")


def score(reference: Performance, estimate: Performance) -> dict[str, float]:
    """`<metric>_<part>` for the notes, and `<pedal>_<metric>_<part>` for each pedal that the
    reference uses and the estimate knows of."""
    scores = score_notes(reference.notes, estimate.notes)
    for pedal in PEDALS:
        wanted, given = getattr(reference, pedal), getattr(estimate, pedal)
        if wanted is not None and len(wanted) and given is not None:
            found = score_notes(*(make_notes(p[:, 0], p[:, 1], 60) for p in (wanted, given)))
            for metric, same in zip(PEDAL_METRICS, NOTE_METRICS, strict=False):
                scores |= {f"{pedal}_{metric}_{part}": found[f"{same}_{part}"] for part in PARTS}
    return scores


def score_notes(reference: Notes, estimate: Notes) -> dict[str, float]:
    wanted, given = sounding_seconds(reference), sounding_seconds(estimate)
    shared = wanted + given - sounding_seconds(np.concatenate([reference, estimate]))
    scores = ratios("activation", max(shared, 0), given, wanted)
    whole = match(reference, estimate, offsets=True)
    found = (match(reference, estimate, False), whole, with_velocity(reference, estimate, whole))
    for metric, pairs in zip(NOTE_METRICS[1:], found, strict=True):
        scores |= ratios(metric, len(pairs), len(estimate), len(reference))
    return scores


def ratios(metric: str, hits: float, given: float, wanted: float) -> dict[str, float]:
    precision, recall = (min(hits / total, 1.0) if total else 0.0 for total in (given, wanted))
    values = (precision, recall, f_measure(precision, recall))
    return {f"{metric}_{part}": float(value) for part, value in zip(PARTS, values, strict=True)}


def laid_end_to_end(notes: np.ndarray) -> np.ndarray:
    """(start, end) rows on one time line, with each pitch on a stretch of its own."""
    shift = notes["pitch"] * 2.0 * MAX_SECONDS
    return np.column_stack([notes["onset"] + shift, notes["offset"] + shift])


def sounding_seconds(notes: np.ndarray) -> float:
    return float(np.diff(union(laid_end_to_end(notes))).sum())


def first_seconds(played: Performance, seconds: float) -> Performance:
    """What starts before `seconds`, cut off there."""
    notes = select(played.notes, played.notes.onset < seconds)
    notes.offset = notes.offset.clip(None, seconds)
    part = played.excerpt(0, seconds)
    pedals = (None if p is None else p.clip(None, seconds) for p in (part.sustain, part.soft))
    return Performance(notes, *pedals)
