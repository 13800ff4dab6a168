"""mir_eval's note matching, split into blocks that cannot affect one another.

mir_eval compares every note with every other, which takes gigabytes on a long piece. Notes match
only on one pitch and within 50 ms, so cutting between pitches and at gaps changes nothing.
"""

from collections.abc import Iterator

import numpy as np
from mir_eval import transcription, util
from scipy import sparse

from pianoscribe.errors import PianoscribeError
from pianoscribe.notes import Notes

BLOCK, LARGEST_DENSE_BLOCK = 200, 2000
MOST_CANDIDATES = 30_000_000
TOLERANCE, OFFSET_RATIO, SAFE_GAP = 0.05, 0.2, 0.051
VELOCITY_TOLERANCE = 0.1


def match(reference: Notes, estimate: Notes, offsets: bool) -> np.ndarray:
    """(reference index, estimate index) rows, under mir_eval's default tolerances."""
    pairs = [np.empty((0, 2), int)]
    for in_reference, in_estimate in blocks(reference, estimate):
        is_small = len(in_reference) + len(in_estimate) <= LARGEST_DENSE_BLOCK
        matcher = match_densely if is_small else match_sparsely
        left, right = matcher(reference[in_reference], estimate[in_estimate], offsets).T
        pairs.append(np.column_stack([in_reference[left], in_estimate[right]]))
    joined = np.concatenate(pairs)
    return joined[joined[:, 0].argsort()]


def blocks(reference: Notes, estimate: Notes) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Indices into both sides, about `BLOCK` at a time, or more where no cut is safe."""
    pitch = np.concatenate([reference["pitch"], estimate["pitch"]])
    onset = np.concatenate([reference["onset"], estimate["onset"]])
    order = np.lexsort((onset, pitch))
    is_safe_cut = (np.diff(pitch[order]) != 0) | (np.diff(onset[order]) > SAFE_GAP)
    safe_cuts = 1 + np.flatnonzero(is_safe_cut)
    starts_a_block = np.diff(safe_cuts // BLOCK, prepend=0) > 0
    for block in map(np.sort, np.split(order, safe_cuts[starts_a_block])):
        is_reference = block < len(reference)
        yield block[is_reference], block[~is_reference] - len(reference)


def match_densely(reference: np.ndarray, estimate: np.ndarray, offsets: bool) -> np.ndarray:
    found = transcription.match_notes(
        np.column_stack([reference["onset"], reference["offset"]]),
        util.midi_to_hz(reference["pitch"]),
        np.column_stack([estimate["onset"], estimate["offset"]]),
        util.midi_to_hz(estimate["pitch"]),
        offset_ratio=OFFSET_RATIO if offsets else None,
    )
    return np.array(found, int).reshape(-1, 2)


def match_sparsely(reference: np.ndarray, estimate: np.ndarray, offsets: bool) -> np.ndarray:
    """A matching as large as mir_eval's, from only the pairs that lie near each other."""
    first = np.searchsorted(estimate["onset"], reference["onset"] - SAFE_GAP)
    last = np.searchsorted(estimate["onset"], reference["onset"] + SAFE_GAP)
    if (last - first).sum() > MOST_CANDIDATES:
        raise PianoscribeError("thousands of notes strike one key at once, which cannot be scored")
    left, right = expand_ranges(first, last)

    def within(column: str, tolerance: float | np.ndarray) -> np.ndarray:
        distance = np.abs(reference[column][left] - estimate[column][right])
        return distance.round(transcription.N_DECIMALS) <= tolerance

    fits = within("onset", TOLERANCE) & (reference["pitch"][left] == estimate["pitch"][right])
    if offsets:
        length = (reference["offset"] - reference["onset"])[left]
        fits &= within("offset", np.maximum(OFFSET_RATIO * length, TOLERANCE))
    edges = (left[fits].astype(np.int32), right[fits].astype(np.int32))
    graph = sparse.csr_array((fits[fits], edges), shape=(len(reference), len(estimate)))
    partner = sparse.csgraph.maximum_bipartite_matching(graph, perm_type="column")
    return np.column_stack([np.flatnonzero(partner >= 0), partner[partner >= 0]])


def expand_ranges(first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every (i, j) with first[i] <= j < last[i]."""
    counts = last - first
    owner = np.repeat(np.arange(len(first)), counts)
    place_in_range = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    return owner, first[owner] + place_in_range


def with_velocity(reference: Notes, estimate: Notes, pairs: np.ndarray) -> np.ndarray:
    """The pairs whose velocities agree after one linear fit over the piece, as in mir_eval."""
    if not len(pairs):
        return pairs
    low, high = reference.velocity.min(), reference.velocity.max()
    target = (reference.velocity[pairs[:, 0]] - low) / float(max(1, high - low))
    estimated = estimate.velocity[pairs[:, 1]]
    design = np.vstack([estimated, np.ones(len(estimated))]).T
    slope, intercept = np.linalg.lstsq(design, target)[0]
    return pairs[np.abs(slope * estimated + intercept - target) < VELOCITY_TOLERANCE]
