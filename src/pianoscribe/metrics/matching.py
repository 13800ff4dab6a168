"""mir_eval's note matching, split into blocks that cannot affect one another.

mir_eval compares every note with every other, which takes gigabytes on a long piece. Notes match
only on one pitch and within 50 ms, so cutting between pitches and at gaps changes nothing.
"""

import numpy as np
from mir_eval import transcription, util

from pianoscribe.notes import Notes

BLOCK = 200
SAFE_GAP = 0.051
VELOCITY_TOLERANCE = 0.1


def match(reference: Notes, estimate: Notes, offsets: bool) -> np.ndarray:
    """(reference index, estimate index) rows, under mir_eval's default tolerances."""
    pitch, onset, offset = (
        np.concatenate([reference[name], estimate[name]]) for name in ("pitch", "onset", "offset")
    )
    intervals, hertz = np.column_stack([onset, offset]), util.midi_to_hz(pitch)
    order = np.lexsort((onset, pitch))
    cuts = 1 + np.flatnonzero(np.diff(pitch[order]) | (np.diff(onset[order]) > SAFE_GAP))
    pairs = [np.empty((0, 2), int)]
    for block in np.split(order, cuts[np.unique(cuts // BLOCK, return_index=True)[1][1:]]):
        block = np.sort(block)
        ours, theirs = block[block < len(reference)], block[block >= len(reference)]
        found = transcription.match_notes(
            intervals[ours],
            hertz[ours],
            intervals[theirs],
            hertz[theirs],
            offset_ratio=0.2 if offsets else None,
        )
        left, right = np.array(found, int).reshape(-1, 2).T
        pairs.append(np.column_stack([ours[left], theirs[right] - len(reference)]))
    joined = np.concatenate(pairs)
    return joined[joined[:, 0].argsort()]


def with_velocity(reference: Notes, estimate: Notes, pairs: np.ndarray) -> np.ndarray:
    """The pairs whose velocities agree after one linear fit over the piece, as in mir_eval."""
    if not len(pairs):
        return pairs
    low, high = reference.velocity.min(), reference.velocity.max()
    wanted = (reference.velocity[pairs[:, 0]] - low) / float(max(1, high - low))
    given = estimate.velocity[pairs[:, 1]]
    slope, intercept = np.linalg.lstsq(np.vstack([given, np.ones(len(given))]).T, wanted)[0]
    return pairs[np.abs(slope * given + intercept - wanted) < VELOCITY_TOLERANCE]
