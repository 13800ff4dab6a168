"""From each row's scores to the papers' tables, as data frames.

The columns of a further test set have its name and a dot before those of the test split.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pianoscribe.metrics import bootstrap, frames
from pianoscribe.metrics.bootstrap import mean_of
from pianoscribe.metrics.scores import NOTE_METRICS, PARTS, PEDAL_METRICS, PEDALS
from pianoscribe.report import published
from pianoscribe.report.experiments import NOT_RUN, Experiment, Sample, differences

Line = dict[str, Any]
MOST_CHANGES_NAMED = 3
NOTATION_MEASURES = ("beat_f1", "downbeat_f1", "staff", "spelling", "metre", "key")
FRAME_MEASURES = ("precision", "recall", "accuracy")


@dataclass(frozen=True)
class Results:
    rows: Mapping[str, Experiment]
    test_sets: Sequence[str]

    def scored_by(self, *scorings: str) -> list[Experiment]:
        rows = self.rows.values()
        return [row for row in rows if row.plan["scoring"] in scorings and row.status != NOT_RUN]

    def paired_with(self, row: Experiment) -> Experiment | None:
        return self.rows.get(row.plan["against"] or row.plan["base"])

    def sample(self, row: Experiment, split: str) -> Sample:
        other = self.paired_with(row)
        return Sample(row.scores(split), other.scores(split) if other else [])

    def on_every_set(self, row: Experiment, measure: Callable[[Sample], Line]) -> Line:
        line = measure(self.sample(row, "test"))
        for name in self.test_sets:
            line |= {f"{name}.{k}": v for k, v in measure(self.sample(row, name)).items()}
        return line

    def facts(self, row: Experiment) -> Line:
        runs = row.facts().reindex(columns=["steps", "parameters", "precision", "commit"])
        other, settings = self.paired_with(row), row.settings
        is_other_model = other is not None and other.settings.get("model") != settings.get("model")
        budgets = [f"{settings[key]} {key}" for key in ("steps", "epochs") if settings.get(key)]
        return {
            "status": row.status,
            "about": self.describe(row),
            "family": row.plan["scoring"] if "model" in settings else "given",
            "base": row.plan["base"],
            "against": other.name if other else None,
            "main_comparison": bool(row.plan["against"]) or is_other_model,
            "seeds": len(runs),
            "budget": " ".join(budgets),
            "steps": runs["steps"].mean(),
            "parameters": runs["parameters"].mean(),
            "changed_for_corpus": row.plan["is_changed"],
            "precision": " ".join(runs["precision"].dropna().unique()),
            "trained_at": " ".join(runs["commit"].dropna().unique()),
        }

    def describe(self, row: Experiment) -> str:
        """The row's own `about`, and what it changes in its base."""
        about, base, settings = row.plan["about"], self.rows.get(row.plan["base"]), row.settings
        if "model" not in settings:
            return about or f"given: {settings['weights'] or settings['midi']}"
        if base is None or "model" not in base.settings:
            return about or f"model {settings['model']}"
        changes = differences(base.settings, settings) or ["no change on this corpus"]
        if about and len(changes) == 1 and settings["model"] != base.settings["model"]:
            return f"{about}; otherwise as {base.name}"
        if len(changes) > MOST_CHANGES_NAMED:
            changes = [f"{len(changes)} changes"]
        return "; ".join(filter(None, [about, f"{base.name} with {', '.join(changes)}"]))


def pooled(measure: str, prefix: str = "") -> bootstrap.Statistic:
    columns = [prefix + count for count in frames.COUNTS]
    return lambda scores, counts: frames.measures(counts @ scores[columns].to_numpy(float))[measure]


def frame_scores(sample: Sample) -> Line:
    line: Line = {}
    for prefix, suffix in (("", ""), ("tuned_", "_tuned")):
        line |= sample.compared(f"frame_f1{suffix}", pooled("f1", prefix))
        line |= {f"frame_{m}{suffix}": sample.value(pooled(m, prefix)) for m in FRAME_MEASURES}
    return line | {name: sample.value(mean_of(name)) for name in ("note_f1", "note_offset_f1")}


def table1(results: Results) -> pd.DataFrame:
    """The frame models: the paper's rows in its order, then the added ones."""
    numbers = {name: number for number, name in enumerate(published.WANG, 1)}
    rows = results.scored_by("frames")
    lines = []
    for row in sorted(rows, key=lambda row: numbers.get(row.name, len(numbers) + 1)):
        paper_f1, paper_accuracy = published.WANG.get(row.name, (None, None))
        lines.append(
            {"experiment": row.name, "paper_row": numbers.get(row.name)}
            | results.on_every_set(row, frame_scores)
            | {
                "threshold": row.facts().get("thresholds.frame", pd.Series(dtype=float)).mean(),
                "train_frame_f1": results.sample(row, "train").value(pooled("f1")),
                "paper_f1": paper_f1,
                "paper_accuracy": paper_accuracy,
            }
            | results.facts(row)
        )
    return pd.DataFrame(lines)


def means(metrics: Sequence[str], prefix: str = "") -> Callable[[Sample], Line]:
    def measure(sample: Sample) -> Line:
        line: Line = {}
        for metric in metrics:
            for part in ("precision", "recall"):
                line[f"{metric}_{part}"] = sample.value(mean_of(f"{prefix}{metric}_{part}"))
            line |= sample.compared(f"{metric}_f1", mean_of(f"{prefix}{metric}_f1"))
        return line

    return measure


def quoted(figures: Mapping[str, Any], metrics: Sequence[str], **more: str) -> list[Line]:
    return [
        {"experiment": system, "source": "published, on MAESTRO", **more}
        | {
            f"{metric}_{part}": value
            for metric, values in zip(metrics, rows, strict=True)
            for part, value in zip(PARTS, values, strict=True)
        }
        for system, rows in figures.items()
    ]


def notes(results: Results) -> pd.DataFrame:
    lines = [
        {"experiment": row.name, "source": "ours"}
        | results.on_every_set(row, means(NOTE_METRICS))
        | {
            "frame_f1": results.sample(row, "test").value(pooled("f1", "tuned_")),
            "train_frame_f1": results.sample(row, "train").value(pooled("f1", "tuned_")),
            "train_note_f1": results.sample(row, "train").value(mean_of("note_f1")),
        }
        | results.facts(row)
        for row in results.scored_by("frames", "events")
    ]
    return pd.DataFrame(lines + quoted(published.POSTER_NOTES, NOTE_METRICS))


def pedals(results: Results) -> pd.DataFrame:
    """Models that say nothing of a pedal are left out."""
    lines = []
    for pedal in PEDALS:

        def recordings(sample: Sample, column: str = f"{pedal}_onset_f1") -> Line:
            return {"recordings": sample.own[0].filter([column]).count().sum() if sample.own else 0}

        for row in results.scored_by("frames", "events"):
            if any((counts := results.on_every_set(row, recordings)).values()):
                scores = results.on_every_set(row, means([*PEDAL_METRICS, "lift"], f"{pedal}_"))
                heading = {"experiment": row.name, "source": "ours", "pedal": pedal}
                lines.append(heading | counts | scores | results.facts(row))
    return pd.DataFrame(lines + quoted(published.POSTER_SUSTAIN, PEDAL_METRICS, pedal="sustain"))


def measures(results: Results) -> pd.DataFrame:
    """The models of notes, each by its own measures."""

    def measure(sample: Sample) -> Line:
        line: Line = {}
        for name in sample.own[0].filter(regex="^measure_").dropna(axis=1) if sample.own else []:
            line |= sample.compared(name.removeprefix("measure_"), mean_of(name))
        return line

    return pd.DataFrame(
        {"experiment": row.name} | results.on_every_set(row, measure) | results.facts(row)
        for row in results.scored_by("measures")
    )


def notation(results: Results) -> pd.DataFrame:
    """Means by piece, and by performance."""

    def measure(sample: Sample) -> Line:
        line: Line = {}
        for name in NOTATION_MEASURES:
            line |= sample.compared(name, mean_of(f"measure_{name}", by_piece=True))
            line[f"{name}_by_performance"] = sample.value(mean_of(f"measure_{name}"))
        return line

    return pd.DataFrame(
        {"experiment": row.name} | results.on_every_set(row, measure) | results.facts(row)
        for row in results.scored_by("notation")
    )


def timing(results: Results) -> pd.DataFrame:
    lines = []
    for row in results.rows.values():
        if "timed_seconds" in (runs := row.facts()):
            threads = row.settings.get("threads", 1)
            lines.append(
                {
                    "experiment": row.name,
                    "source": "ours",
                    "hardware": f"{runs['timed_device'].iloc[0]}, {threads} thread(s)",
                    "audio_seconds": runs["timed_audio_seconds"].mean(),
                    "seconds": runs["timed_seconds"].mean(),
                    "training_seconds": runs["seconds"].mean() if "seconds" in runs else None,
                }
            )
    lines += [
        {
            "experiment": system,
            "source": "published, on other audio",
            "hardware": published.POSTER_HARDWARE,
            "audio_seconds": published.POSTER_AUDIO_SECONDS,
            "seconds": seconds,
        }
        for system, seconds in published.POSTER_SECONDS.items()
    ]
    table = pd.DataFrame(lines)
    return table.assign(times_real_time=table["audio_seconds"] / table["seconds"])


BUILDERS = {
    builder.__name__: builder for builder in (table1, notes, pedals, timing, notation, measures)
}
