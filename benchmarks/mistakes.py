"""What kinds of note a model misses and invents, and which presses of the pedal it loses."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from pianoscribe.metrics.matching import match
from pianoscribe.notes import Notes, Performance, holding

ABOUT = """The remaining errors

In %, pooled over recordings. A share of all the true notes stands in brackets, for comparison. A
note may be of several kinds. A partial lies 12, 19 or 24 semitones above a true note that is struck
within 50 ms of it. The pedal is read every 10 ms."""
PARTIALS = (12, 19, 24)
SHORT_PRESS_SECONDS = 0.5


def describe(pairs: Iterable[tuple[Performance, Performance]]) -> dict[str, str]:
    """One column of the table, from (true, transcribed) pairs."""
    parts = [(*note_kinds(t.notes, e.notes), pedal_moments(t, e)) for t, e in pairs]
    true, given, pedal = (pd.concat(tables) for tables in zip(*parts, strict=True))
    column = {"True notes missed": f"{100 * true['wrong'].mean():.1f}"}
    for kind in true.columns.drop("wrong"):
        among, overall = 100 * true[true["wrong"]][kind].mean(), 100 * true[kind].mean()
        column[f"Of the missed: {kind}"] = f"{among:.0f} ({overall:.0f})"
    column["Transcribed notes that are false"] = f"{100 * given['wrong'].mean():.1f}"
    for kind in given.columns.drop("wrong"):
        column[f"Of the false: {kind}"] = f"{100 * given[given['wrong']][kind].mean():.0f}"
    down, heard = pedal["length"] > 0, pedal["heard"]
    short = pedal["length"] < SHORT_PRESS_SECONDS
    shares = {
        f"Sustain found, in presses under {SHORT_PRESS_SECONDS} s": heard[down & short].mean(),
        "Sustain found, in longer presses": heard[~short].mean(),
        "Sustain activation F1, pooled": 2 * (down & heard).sum() / (down.sum() + heard.sum()),
    }
    return column | {name: f"{100 * share:.1f}" for name, share in shares.items()}


def note_kinds(true: Notes, given: Notes) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each true note and for each transcribed one: whether it is wrong, and its kinds."""
    found, right = match(true, given, offsets=False).T
    missed = {
        "wrong": ~np.isin(np.arange(len(true)), found),
        "velocity under 40": true.velocity < 40,
        "transcribed 50 to 100 ms away": mistimed(true, given),
        "on a partial": on_partial(true, true),
        "key struck twice within 150 ms": (distances(true, true) < 0.15).sum(1) > 1,
    }
    ringing = (true.onset < given.onset[:, None]) & (given.onset[:, None] < true.offset)
    false = {
        "wrong": ~np.isin(np.arange(len(given)), right),
        "a true note 50 to 100 ms away": mistimed(given, true),
        "its key is already sounding": (ringing & (given.pitch[:, None] == true.pitch)).any(1),
        "on a partial": on_partial(given, true),
    }
    return pd.DataFrame(missed), pd.DataFrame(false)


def distances(notes: Notes, others: Notes) -> np.ndarray:
    """(notes, others): seconds between onsets on one key, and infinity across keys."""
    apart = np.abs(notes.onset[:, None] - others.onset)
    return np.where(notes.pitch[:, None] == others.pitch, apart, np.inf)


def mistimed(notes: Notes, others: Notes) -> np.ndarray:
    nearest = distances(notes, others).min(1, initial=np.inf)
    return (nearest > 0.05) & (nearest <= 0.1)


def on_partial(notes: Notes, true: Notes) -> np.ndarray:
    together = np.abs(notes.onset[:, None] - true.onset) < 0.05
    return (together & np.isin(notes.pitch[:, None] - true.pitch, PARTIALS)).any(1)


def pedal_moments(true: Performance, given: Performance) -> pd.DataFrame:
    """A row for each moment: the true press's length or zero, and whether a press was heard."""
    times = np.arange(0, true.notes.offset.max(), 0.01)
    wanted, heard = (np.empty((0, 2)) if p.sustain is None else p.sustain for p in (true, given))
    lengths = np.append(np.diff(wanted), 0)[holding(wanted, times)]
    return pd.DataFrame({"length": lengths, "heard": holding(heard, times) >= 0})
