"""How well a score agrees with a performance's annotations. A measure that is unknown is NaN."""

from collections import Counter
from typing import Any

import numpy as np
from mir_eval.beat import f_measure

from pianoscribe.notation.score import Score

EDGE_SECONDS = 0.07
"""Also mir_eval's tolerance for a beat."""


def measures(score: Score, beats: np.ndarray, writing: np.ndarray) -> dict[str, float]:
    """`beats` and `writing` are as `scores.annotated` defines them."""
    grid, onsets = score.grid, score.played.notes.onset

    def while_playing(times: np.ndarray) -> np.ndarray:
        return times[(times > onsets[0] - EDGE_SECONDS) & (times < onsets[-1] + EDGE_SECONDS)]

    def f1(reference: np.ndarray, estimate: np.ndarray) -> float:
        reference, estimate = while_playing(reference), while_playing(estimate)
        return f_measure(reference, estimate) if len(reference) and len(estimate) else 0.0

    def share(is_right: np.ndarray, reference: np.ndarray) -> float:
        known = ~np.isnan(reference)
        return float(is_right[known].mean()) if known.any() else np.nan

    downbeats = f1(beats["time"][beats["is_downbeat"] == 1], grid.times[grid.starts])
    metre = usual(list(zip(beats["numerator"], beats["denominator"], strict=True)))
    key = usual(beats["fifths"].tolist())
    # A signature of six sharps and one of six flats are both right, as are the names in each.
    enharmonic = usual((12 * np.round((score.spelling - writing["spelling"]) / 12)).tolist())
    return {
        "beat_f1": f1(beats["time"], grid.times),
        "downbeat_f1": np.nan if np.isnan(beats["is_downbeat"]).all() else downbeats,
        "staff": share(score.staff == writing["staff"], writing["staff"]),
        "metre": np.nan if np.isnan(metre[0]) else float(usual(grid.metres) == metre),
        "key": np.nan if np.isnan(key) else float((usual(score.fifths.tolist()) - key) % 12 == 0),
        "spelling": share(score.spelling - enharmonic == writing["spelling"], writing["spelling"]),
    }


def usual(values: list[Any]) -> Any:
    return Counter(values).most_common(1)[0][0]
