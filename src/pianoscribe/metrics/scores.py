"""The poster's metrics for one recording. Where either side is empty, the scores are 0."""

import numpy as np
from mir_eval.util import f_measure

from pianoscribe.metrics.matching import TOLERANCE, match, with_velocity
from pianoscribe.notes import MAX_SECONDS, Notes, Performance, make_notes, union

NOTE_METRICS = ("activation", "note", "note_offset", "note_velocity")
PEDAL_METRICS = ("activation", "onset", "offset")
PEDALS = ("sustain", "soft")
PARTS = ("precision", "recall", "f1")
LIFT_TOLERANCE = 0.1


def score(reference: Performance, estimate: Performance) -> dict[str, float]:
    """`<metric>_<part>` for the notes, and `<pedal>_<metric>_<part>` for each pedal that the
    reference uses. An estimate that says nothing of such a pedal has missed every press."""
    scores = score_notes(reference.notes, estimate.notes)
    for pedal, true, estimated in zip(PEDALS, reference.pedals, estimate.pedals, strict=True):
        if true is not None and len(true):
            found = score_notes(as_notes(true), as_notes(estimated))
            for metric, same in zip(PEDAL_METRICS, NOTE_METRICS, strict=False):
                scores |= {f"{pedal}_{metric}_{part}": found[f"{same}_{part}"] for part in PARTS}
            lifts = len(match(lifts_as_notes(true), lifts_as_notes(estimated), offsets=False))
            scores |= ratios(f"{pedal}_lift", lifts, len(as_notes(estimated)), len(true))
    return scores


def as_notes(presses: np.ndarray | None) -> Notes:
    return make_notes() if presses is None else make_notes(presses[:, 0], presses[:, 1], 60)


def lifts_as_notes(presses: np.ndarray | None) -> Notes:
    """On a faster clock, on which the tolerance for lifts is that for onsets."""
    lifts = as_notes(presses).offset * TOLERANCE / LIFT_TOLERANCE
    return make_notes(lifts, lifts + 1, 60)


def score_notes(reference: Notes, estimate: Notes) -> dict[str, float]:
    true, estimated = sounding_seconds(reference), sounding_seconds(estimate)
    shared = true + estimated - sounding_seconds(np.concatenate([reference, estimate]))
    scores = ratios("activation", max(shared, 0), estimated, true)
    whole = match(reference, estimate, offsets=True)
    found = (match(reference, estimate, False), whole, with_velocity(reference, estimate, whole))
    for metric, pairs in zip(NOTE_METRICS[1:], found, strict=True):
        scores |= ratios(metric, len(pairs), len(estimate), len(reference))
    return scores


def ratios(metric: str, hits: float, estimated: float, true: float) -> dict[str, float]:
    precision, recall = (min(hits / total, 1.0) if total else 0.0 for total in (estimated, true))
    values = (precision, recall, f_measure(precision, recall))
    return {f"{metric}_{part}": float(value) for part, value in zip(PARTS, values, strict=True)}


def laid_end_to_end(notes: np.ndarray) -> np.ndarray:
    """(start, end) rows on one time line, with each pitch on a stretch of its own."""
    shift = notes["pitch"] * 2.0 * MAX_SECONDS
    return np.column_stack([notes["onset"] + shift, notes["offset"] + shift])


def sounding_seconds(notes: np.ndarray) -> float:
    return float(np.diff(union(laid_end_to_end(notes))).sum())
