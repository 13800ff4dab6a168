"""Where the errors lie: by a note's length, pitch, velocity and piano, and in time."""

import numpy as np
import pandas as pd

from pianoscribe.metrics.matching import match
from pianoscribe.metrics.scores import laid_end_to_end
from pianoscribe.notes import Notes, union

BINS = {
    "length": [0, 0.1, 0.25, 0.5, 1, 2, 4, np.inf],
    "pitch": [0, 36, 48, 60, 72, 84, 96, 128],
    "velocity": [0, 30, 45, 60, 75, 90, 128],
}
DEVIATIONS_MS = np.arange(-100, 101, 2)


def outcomes(reference: Notes, estimate: Notes, piano: str) -> pd.DataFrame:
    """A row for each true note: if it was found, how much of it sounds, and how far off it is."""
    in_reference, in_estimate = match(reference, estimate, offsets=False).T
    table = pd.DataFrame({name: reference[name] for name in ("pitch", "velocity")})
    table = table.assign(piano=piano, length=reference.offset - reference.onset)
    for end in ("onset", "offset"):
        late = estimate[end][in_estimate] - reference[end][in_reference]
        table[end] = pd.Series(1000 * late, in_reference)
    return table.assign(covered=seconds_covered(reference, estimate), found=table["onset"].notna())


def seconds_covered(reference: Notes, estimate: Notes) -> np.ndarray:
    """For each true note, how long its key sounds in the estimate meanwhile."""
    starts, ends = np.vstack([[0, 0], union(laid_end_to_end(estimate))]).T
    total_at_ends = (ends - starts).cumsum()
    total_at_starts = total_at_ends - (ends - starts)
    times = np.column_stack([starts, ends]).ravel()
    totals = np.column_stack([total_at_starts, total_at_ends]).ravel()
    at_onset, at_offset = np.interp(laid_end_to_end(reference), times, totals).T
    return at_offset - at_onset


def errors(table: pd.DataFrame) -> pd.DataFrame:
    """For each group of true notes: the share whose onset was found, and of their time covered."""
    groups = {by: pd.cut(table[by], bins, right=False) for by, bins in BINS.items()}
    rows = [
        {
            "by": by,
            "group": label(name),
            "notes": len(notes),
            "note_recall": notes["found"].mean(),
            "activation_recall": notes["covered"].sum() / notes["length"].sum(),
        }
        for by, keys in (groups | {"piano": table["piano"]}).items()
        for name, notes in table.groupby(keys, observed=True)
    ]
    return pd.DataFrame(rows)


def label(group: object) -> str:
    if not isinstance(group, pd.Interval):
        return str(group)
    return f"{group.left:g} to {group.right:g}".replace("to inf", "and up")


def deviations(table: pd.DataFrame) -> pd.DataFrame:
    """The share of matched notes whose onset, and whose offset, is at most so many ms late."""
    found = table[table["found"]]
    shares = {
        end: np.searchsorted(np.sort(found[end]), DEVIATIONS_MS, "right") / max(len(found), 1)
        for end in ("onset", "offset")
    }
    return pd.DataFrame({"ms": DEVIATIONS_MS, **shares})
