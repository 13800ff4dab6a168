"""Write one self-contained page with a corpus's tables, figures and excerpts to listen to."""

from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from pianoscribe.files import read_json, write
from pianoscribe.report import excerpts, figures, records
from pianoscribe.report.display import VIEWS, statement
from pianoscribe.shards import Corpus
from pianoscribe.synthesis.strings import invent_piano

MOST_LINES = 8


@dataclass(frozen=True)
class Section:
    title: str
    caption: str
    picture: bytes | None = None
    table: pd.DataFrame | None = None
    sounds: dict[str, bytes] = field(default_factory=dict)


def main(recipe: dict[str, Any], template: Path, index: Path, runs: Path, results: Path) -> None:
    data = {
        name: records.read_table(results / f"{name}.csv")
        for name in (*VIEWS, "errors", "deviations", "curves")
    }
    about, corpus = read_json(results / "about.json"), Corpus.open(index)
    ours = data["notes"].query("source == 'ours'").set_index("experiment")
    folders = {name: runs / f"{name}-{recipe['seed']}" for name in ours.index}
    built = ours.loc[[name for name, folder in folders.items() if records.is_built(folder)]]
    examples = list(show_examples(built, data["table1"], corpus, folders))
    sections = [
        *(Section(v.title, v.caption, table=v.cells(data[name])) for name, v in VIEWS.items()),
        *examples,
        *show_analysis(ours, data),
    ]
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["base64"] = lambda content: b64encode(content).decode()
    page = environment.from_string(template.read_text("utf-8"))
    html = page.render(title=about["title"], statement=statement(about), sections=sections)
    write(results / "report.html", html)
    write(results / "example.png", next(s.picture for s in examples if s.sounds) or b"")


def show_examples(
    ours: pd.DataFrame, table1: pd.DataFrame, corpus: Corpus, runs: dict[str, Path]
) -> Iterator[Section]:
    leader = str(ours["note_f1"].idxmax())
    best, worst = excerpts.best_and_worst(runs[leader], corpus.test)
    shard, rate = best.shard, corpus.features.frame_rate
    where = f"{shard.entry['name']}, from {best.start:.0f} s"
    magnitudes = shard.cqt.read(int(best.start * rate), int(best.end * rate))
    picture = figures.cqt(magnitudes, corpus.features, best.start)
    yield Section("The CQT: Wang's Figure 2", f"{where}. Shown in decibels.", picture)
    framewise = ours.loc[ours.index.isin(table1.get("experiment", [])), "frame_f1"]
    name = str(framewise.idxmax()) if len(framewise) else leader
    found = excerpts.prediction(runs[name], shard).notes
    yield Section(
        "Prediction against truth: Wang's Figure 4",
        f"The frames of {name} at its tuned threshold, on the same passage.",
        figures.frames(shard.labels().notes, found, best.start, best.end, rate),
    )
    piano = invent_piano(0)
    for word, part in (("best", best), ("worst", worst)):
        yield Section(
            f"The {word} passage",
            f"{leader} on {part.shard.entry['name']}, from {part.start:.0f} s: {part.notes} notes, "
            f"note F1 {part.f1:.2f}. The transcription is played on a synthesised piano.",
            figures.notes(part.shard.labels().notes, part.found.notes, part.start, part.end),
            sounds={"Recording": part.recording(), "Transcription": part.transcription(piano)},
        )


def show_analysis(ours: pd.DataFrame, data: dict[str, pd.DataFrame]) -> Iterator[Section]:
    # A line for every row could not be read: the rows with no base, then the best of the rest.
    ranked = ours.assign(derived=ours["base"].notna()).sort_values(
        ["derived", "note_f1"], ascending=[True, False]
    )
    shown = ranked.index[:MOST_LINES]
    deviations, errors = (
        data[n][data[n]["experiment"].isin(shown)] for n in ("deviations", "errors")
    )
    yield Section(
        "Timing: the poster's Figure 3",
        "Cumulative distributions of the errors of the notes whose onsets match.",
        figures.deviations(deviations),
    )
    yield Section(
        "Errors by length, pitch, velocity and piano",
        "Wang reports that long notes are predicted poorly. The first panel tests that: it shows "
        "how much of the true notes' time is found, by their length.",
        figures.errors(errors),
    )
    gap = ours[["train_frame_f1", "frame_f1"]].set_axis(["train", "test"], axis=1).reset_index()
    yield Section(
        "The gap between training and test",
        "The training figure is from the first 30 s of up to 12 training recordings.",
        figures.gap(gap),
    )
    yield Section(
        "Training curves",
        "Training losses include dropout and augmentation, and leave out the L2 term.",
        figures.curves(data["curves"]),
    )
