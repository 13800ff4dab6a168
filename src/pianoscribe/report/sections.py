"""The report's figures and passages, with their captions."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from pianoscribe.page import document
from pianoscribe.report import excerpts, figures
from pianoscribe.report.experiments import SCORED
from pianoscribe.report.findings import joined
from pianoscribe.report.records import Tables
from pianoscribe.shards import Corpus


@dataclass(frozen=True)
class Section:
    title: str
    caption: str
    pictures: list[figures.Picture]
    viewer: str = ""
    """HTML, in the place of the pictures."""


def examples(ours: pd.DataFrame, corpus: Corpus, runs: Mapping[str, Path]) -> list[Section]:
    """From the best of the rows whose transcriptions are at hand, a trained one if there is any."""
    built = ours.loc[list(runs)]
    trained = built[built["family"] != "given"]
    leader = str((trained if len(trained) else built)["note_f1"].idxmax())
    best, worst = excerpts.best_and_worst(runs[leader], corpus.test)
    shard, rate = best.shard, corpus.features.frame_rate
    magnitudes = shard.cqt.read(int(best.start * rate), int(best.end * rate))
    framewise = built.loc[built["family"] == "frames", "frame_f1"]
    name = str(framewise.idxmax()) if len(framewise) else leader
    found = excerpts.prediction(runs[name], shard)
    sections = [
        Section(
            "The features: Wang's Figure 2",
            f"{shard.entry['name']}, from {best.start:.0f} s. Shown in decibels.",
            [figures.features(magnitudes, corpus.features)],
        ),
        Section(
            "Prediction against truth: Wang's Figure 4",
            f"The frames of {name} at its tuned threshold, on the same passage.",
            [figures.frames(best.cut(shard.labels()), best.cut(found), best.seconds, rate)],
        ),
    ]
    for word, part in (("best", best), ("worst", worst)):
        caption = (
            f"{leader} on {part.shard.entry['name']}, from {part.start:.0f} s: {part.notes} notes, "
            f"note F1 {part.f1:.2f}. The transcription is played on a synthesised piano."
        )
        roll = figures.notes(part.cut(part.shard.labels()), part.cut(part.found), part.seconds)
        title = f"The {word} passage"
        sections.append(Section(title, caption, [roll], document.viewer(part.view(title))))
    return sections


def analysis(
    ours: pd.DataFrame, data: Tables, losses: Mapping[str, str], about: Mapping[str, Any]
) -> list[Section]:
    sections = errors(ours, data) if len(ours) else []
    if len(ours) and len(gap := ours[["train_frame_f1", "frame_f1"]].dropna()):
        caption = "The training figure is from the first 30 s of up to 12 training recordings."
        picture = figures.gap(gap.set_axis(["train", "test"], axis=1).reset_index())
        sections.append(Section("The gap between training and test", caption, [picture]))
    curves = [
        figures.curve(str(name), losses[str(name)], points)
        for name, points in data["curves"].groupby("experiment", sort=False)
        if about["rows"][name]["status"] == SCORED
    ]
    if curves:
        caption = "Training losses include dropout and augmentation, and leave out the L2 term."
        sections.append(Section("Training curves", caption, curves))
    return sections


def errors(ours: pd.DataFrame, data: Tables) -> list[Section]:
    """A line for every row could not be read: the rows with no base, then the best of the rest."""
    ranked = ours.assign(is_derived=ours["base"] != "")
    ranked = ranked.sort_values(["is_derived", "note_f1"], ascending=[True, False])
    shown, others = list(ranked.index[: len(figures.LINES)]), ranked.index[len(figures.LINES) :]
    omitted = f" Not drawn, but in the CSV files: {joined(list(others))}." if len(others) else ""
    deviations, groups = (
        data[n][data[n]["experiment"].isin(shown)] for n in ("deviations", "errors")
    )
    return [
        Section(
            "Timing: the poster's Figure 3",
            f"Cumulative distributions of the errors of the notes whose onsets match.{omitted}",
            figures.deviations(deviations),
        ),
        Section(
            "Errors by length, pitch, velocity and piano",
            "Wang reports that long notes are predicted poorly. The first panel tests that: it "
            f"shows how much of the true notes' time is found, by their length.{omitted}",
            figures.errors(groups),
        ),
    ]
