"""From each run's scores to the papers' tables, as data frames."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pianoscribe.metrics import bootstrap, frames
from pianoscribe.metrics.scores import NOTE_METRICS, PARTS, PEDAL_METRICS, PEDALS
from pianoscribe.report import published
from pianoscribe.report.records import Records


@dataclass(frozen=True)
class Experiment:
    """One row of params.yaml, with a line of `runs` and a table of scores for each seed."""

    name: str
    plan: Mapping[str, Any]
    runs: pd.DataFrame
    scores: list[pd.DataFrame]

    @classmethod
    def select(cls, name: str, plan: Mapping[str, Any], records: Records) -> "Experiment":
        runs, scores = (
            records[n][records[n]["experiment"] == name] for n in ("runs", "recordings")
        )
        return cls(name, plan, runs, [table for _, table in scores.groupby("seed")])

    def draws(self, statistic: bootstrap.Statistic, split: str = "test") -> np.ndarray:
        return bootstrap.draws([s[s["split"] == split] for s in self.scores], statistic)

    def value(self, statistic: bootstrap.Statistic, split: str = "test") -> float:
        return float(self.draws(statistic, split)[:, 0].mean())

    def facts(self) -> dict[str, Any]:
        return {
            "base": self.plan["base"],
            "seeds": len(self.scores),
            "budget": self.plan["budget"],
            "steps": round(self.runs["steps"].mean()),
            "parameters": self.runs["parameters"].iloc[0],
            "changed_for_corpus": self.plan["changed"],
            "precision": " ".join(self.runs["precision"].unique()),
            "trained_at": " ".join(self.runs["commit"].unique()),
        }


Experiments = Mapping[str, Experiment]


def pooled(measure: str, prefix: str = "") -> bootstrap.Statistic:
    columns = [prefix + count for count in frames.COUNTS]
    return lambda scores, counts: frames.measures(counts @ scores[columns].to_numpy())[measure]


def compared(
    name: str, statistic: bootstrap.Statistic, row: Experiment, rows: Experiments
) -> dict[str, float]:
    base = rows.get(row.plan["base"])
    return bootstrap.summary(name, row.draws(statistic), base.draws(statistic) if base else None)


def table1(rows: Experiments) -> pd.DataFrame:
    """The frame models: the paper's rows in its order, then the added ones."""
    numbers = {name: number for number, name in enumerate(published.WANG, 1)}
    table = []
    for row in sorted(rows.values(), key=lambda row: numbers.get(row.name, len(numbers) + 1)):
        if row.plan["decoding"] == "frames":
            paper_f1, paper_accuracy = published.WANG.get(row.name, (None, None))
            table.append(
                {"experiment": row.name, "paper_row": numbers.get(row.name)}
                | compared("frame_f1", pooled("f1"), row, rows)
                | {f"frame_{m}": row.value(pooled(m)) for m in ("precision", "recall", "accuracy")}
                | {"threshold": row.runs["thresholds.frame"].mean()}
                | compared("frame_f1_tuned", pooled("f1", "tuned_"), row, rows)
                | {
                    f"frame_{measure}_tuned": row.value(pooled(measure, "tuned_"))
                    for measure in ("precision", "recall", "accuracy")
                }
                | {
                    "train_frame_f1": row.value(pooled("f1"), "train"),
                    "note_f1": row.value(bootstrap.mean_of("note_f1")),
                    "note_offset_f1": row.value(bootstrap.mean_of("note_offset_f1")),
                    "paper_f1": paper_f1,
                    "paper_accuracy": paper_accuracy,
                }
                | row.facts()
            )
    return pd.DataFrame(table)


def means(
    metrics: Sequence[str], row: Experiment, rows: Experiments, prefix: str = ""
) -> dict[str, float]:
    cells: dict[str, float] = {}
    for metric in metrics:
        for part in PARTS[:2]:
            cells[f"{metric}_{part}"] = row.value(bootstrap.mean_of(f"{prefix}{metric}_{part}"))
        cells |= compared(f"{metric}_f1", bootstrap.mean_of(f"{prefix}{metric}_f1"), row, rows)
    return cells


def quoted(figures: Mapping[str, Any], metrics: Sequence[str], **more: str) -> list[dict[str, Any]]:
    return [
        {"experiment": system, "source": "published, on MAESTRO", **more}
        | {
            f"{metric}_{part}": value
            for metric, values in zip(metrics, rows, strict=True)
            for part, value in zip(PARTS, values, strict=True)
        }
        for system, rows in figures.items()
    ]


def notes(rows: Experiments) -> pd.DataFrame:
    ours = [
        {"experiment": row.name, "source": "ours"}
        | means(NOTE_METRICS, row, rows)
        | {
            "frame_f1": row.value(pooled("f1", "tuned_")),
            "train_frame_f1": row.value(pooled("f1", "tuned_"), "train"),
            "train_note_f1": row.value(bootstrap.mean_of("note_f1"), "train"),
        }
        | row.facts()
        for row in rows.values()
    ]
    return pd.DataFrame(ours + quoted(published.POSTER_NOTES, NOTE_METRICS))


def pedals(rows: Experiments) -> pd.DataFrame:
    ours = [
        {"experiment": row.name, "source": "ours", "pedal": pedal, "recordings": scored}
        | means(PEDAL_METRICS, row, rows, f"{pedal}_")
        | row.facts()
        for pedal in PEDALS
        for row in rows.values()
        if (
            scored := row.scores[0]
            .query("split == 'test'")
            .filter([f"{pedal}_onset_f1"])
            .count()
            .sum()
        )
    ]
    return pd.DataFrame(ours + quoted(published.POSTER_SUSTAIN, PEDAL_METRICS, pedal="sustain"))


def timing(rows: Experiments) -> pd.DataFrame:
    ours = [
        {
            "experiment": row.name,
            "source": "ours",
            "hardware": f"{row.runs['timed_device'].iloc[0]}, {row.plan['threads']} thread(s)",
            "audio_seconds": row.runs["timed_audio_seconds"].mean(),
            "seconds": row.runs["timed_seconds"].mean(),
            "training_seconds": row.runs["seconds"].mean(),
        }
        for row in rows.values()
    ]
    theirs = [
        {
            "experiment": system,
            "source": "published, on other audio",
            "hardware": published.POSTER_HARDWARE,
            "audio_seconds": published.POSTER_AUDIO_SECONDS,
            "seconds": seconds,
        }
        for system, seconds in published.POSTER_SECONDS.items()
    ]
    table = pd.DataFrame(ours + theirs)
    return table.assign(times_real_time=table["audio_seconds"] / table["seconds"])
