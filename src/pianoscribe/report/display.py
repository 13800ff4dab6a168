"""How each table is shown to people, in Markdown and in the report."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pandas as pd

Cell = Callable[[pd.Series], str]


def text(column: str) -> Cell:
    return lambda row: "" if pd.isna(row.get(column)) else str(row[column])


def number(column: str, style: str = ".3f") -> Cell:
    return lambda row: "" if pd.isna(row.get(column)) else format(row[column], style)


def estimate(column: str, style: str = ".3f") -> Cell:
    """The value, ± the seeds' spread if there are several, and its interval."""

    def cell(row: pd.Series) -> str:
        value, low, high = (number(column + end, style)(row) for end in ("", "_low", "_high"))
        spread = number(f"{column}_sd")(row)
        return value + f" ± {spread}" * bool(spread) + f" ({low}, {high})" * bool(low)

    return cell


def difference(column: str) -> Cell:
    def cell(row: pd.Series) -> str:
        change = estimate(f"{column}_diff", "+.3f")(row)
        return f"{change} from {row['base']}" if change else ""

    return cell


def system(row: pd.Series) -> str:
    return row["experiment"] + f" ({row['source']})" * (row["source"] != "ours")


def scores(**metrics: str) -> dict[str, Cell]:
    return {
        heading: cell
        for metric, name in metrics.items()
        for heading, cell in (
            (f"{name} P", number(f"{metric}_precision")),
            (f"{name} R", number(f"{metric}_recall")),
            (f"{name} F1", estimate(f"{metric}_f1")),
        )
    }


class View(NamedTuple):
    title: str
    caption: str
    columns: dict[str, Cell]

    def cells(self, table: pd.DataFrame) -> pd.DataFrame:
        rows = [[cell(row) for cell in self.columns.values()] for _, row in table.iterrows()]
        return pd.DataFrame(rows, columns=list(self.columns))


INTERVALS = (
    "Brackets hold 95% bootstrap intervals over the test pieces, and differences are paired on the "
    "same draws. With several seeds, a figure is their mean ± standard deviation."
)
VIEWS = {
    "table1": View(
        "Wang's Table 1",
        "Frame metrics, pooled over the test recordings, at the paper's threshold of 0.5 and at "
        f"one tuned on dev. The paper's figures are on full MAPS. {INTERVALS}",
        {
            "No.": number("paper_row", ".0f"),
            "Experiment": text("experiment"),
            "F": estimate("frame_f1"),
            "Paper's F": number("paper_f1", ".4f"),
            "Accuracy": number("frame_accuracy"),
            "Paper's accuracy": number("paper_accuracy", ".4f"),
            "P": number("frame_precision"),
            "R": number("frame_recall"),
            "F, tuned": number("frame_f1_tuned"),
            "Threshold": number("threshold", ".2f"),
            "Difference in F": difference("frame_f1"),
            "Budget": text("budget"),
            "Steps": number("steps", ",.0f"),
        },
    ),
    "notes": View(
        "Notes: the poster's Table 1",
        "Means over the test recordings, against sounding lengths, with thresholds tuned on dev. "
        f"Frame models give every note one velocity. {INTERVALS}",
        {
            "Experiment": system,
            **scores(
                activation="Activation",
                note="Note",
                note_offset="With offset",
                note_velocity="With velocity",
            ),
            "Difference in F1 with offset": difference("note_offset_f1"),
            "Budget": text("budget"),
        },
    ),
    "pedals": View(
        "Pedals: the poster's Table 2",
        f"Means over the test recordings that use the pedal. {INTERVALS}",
        {
            "Experiment": system,
            "Pedal": text("pedal"),
            "Recordings": number("recordings", ".0f"),
            **scores(activation="Activation", onset="Onset", offset="With offset"),
            "Budget": text("budget"),
        },
    ),
    "timing": View(
        "Running time: the poster's Table 4",
        "Wall-clock time from 44.1 kHz samples to notes, in torch, with the model loaded. Other "
        "stages may have been running meanwhile.",
        {
            "Experiment": system,
            "Hardware": text("hardware"),
            "Audio, s": number("audio_seconds", ".0f"),
            "Time, s": number("seconds", ".2f"),
            "Times real time": number("times_real_time", ".0f"),
            "Training, s": number("training_seconds", ",.0f"),
        },
    ),
}


def statement(about: Mapping[str, Any]) -> list[str]:
    """What every table says of its origin."""
    splits = ", ".join(
        f"{split} {about[f'{split}_hours']:.2f} h in {about[f'{split}_recordings']} recordings"
        for split in ("train", "dev", "test")
    )
    lines = [
        f"Corpus: {about['title']}. Split: {splits}. Excluded by the user: {about['excluded']}. "
        f"Left out because dev or test has their piece: {about['unused']}. "
        f"Commit: {about['commit']}."
    ]
    if changed := about["changed"]:
        listed = "; ".join(f"{row}: {changes}" for row, changes in changed.items())
        lines.append(f"Settings changed for this corpus, also in the rows built on them: {listed}.")
    if about["not_run"]:
        lines.append(f"Not run with their present settings: {', '.join(about['not_run'])}.")
    return lines
