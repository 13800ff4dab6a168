"""Each table as people read it, in Markdown and in the report: findings, few columns, and notes."""

from collections.abc import Mapping
from itertools import compress
from typing import Any, NamedTuple

import pandas as pd

from pianoscribe.report import findings
from pianoscribe.report.cells import (
    STAR,
    Cell,
    difference,
    estimate,
    headline,
    number,
    numbered,
    papers_f,
    text,
)
from pianoscribe.report.remarks import amount_of

About = Mapping[str, Any]
INTERVALS = (
    "Brackets hold 95% bootstrap intervals over the test pieces, and differences are paired on the "
    "same draws. They leave out the luck of training: with several seeds, a figure is their mean ± "
    f"standard deviation. {STAR} marks the best of a group."
)
FAMILIES = {
    "events": "Models of events",
    "frames": "Frame models",
    "given": "Not trained here",
    "measures": "Models of notes",
}


class Grid(NamedTuple):
    heading: str
    columns: list[str]
    groups: dict[str, list[list[str]]]


class Sheet(NamedTuple):
    title: str
    findings: list[str]
    grids: list[Grid]
    caption: str
    rows: list[str]
    """The experiments that it shows."""
    kind: str = "recordings"
    """Of the corpus's entries that they are scored on."""


def grid(
    heading: str, groups: Mapping[str, pd.DataFrame], columns: Mapping[str, Cell], ranked_by: str
) -> Grid:
    """Without the groups and the columns that would be empty."""
    worded = {}
    for title, table in groups.items():
        scores = table.reindex(columns=[ranked_by])[ranked_by]
        table = table.assign(is_best=(scores == scores.max()) & (scores.count() > 1))
        if len(table):
            worded[title] = [
                [cell(row) for cell in columns.values()] for _, row in table.iterrows()
            ]
    lines = [line for group in worded.values() for line in group]
    used = [any(line[index] for line in lines) for index in range(len(columns))]
    worded = {
        title: [list(compress(line, used)) for line in group] for title, group in worded.items()
    }
    return Grid(heading, list(compress(columns, used)), worded)


def ours_in(table: pd.DataFrame) -> pd.DataFrame:
    ours = table[table["source"] == "ours"] if "source" in table else table
    return ours if len(ours) else pd.DataFrame(columns=["experiment", "family", "against"])


def quoted_in(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    quoted = table[table["source"] != "ours"]
    return {source[0].upper() + source[1:]: rows for source, rows in quoted.groupby("source")}


def by_family(ours: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {title: ours[ours["family"] == family] for family, title in FAMILIES.items()}


def further_sets(about: About) -> dict[str, str]:
    """A heading for the prefix of each one's columns."""
    sets = about["test_sets"].items()
    return {f"{name}.": f"On {each['title']}: {amount_of(each)}" for name, each in sets}


def table1(table: pd.DataFrame, about: About) -> Sheet:
    ours = ours_in(table)
    is_papers = ours.reindex(columns=["paper_row"])["paper_row"].notna()
    columns = {
        "Row": numbered,
        "What it is": text("about"),
        "F": headline("frame_f1"),
        "Difference in F": difference("frame_f1"),
        "Paper's F": papers_f,
        "F, tuned": number("frame_f1_tuned"),
    }
    columns |= {f"F on {name}": number(f"{name}.frame_f1") for name in about["test_sets"]}
    groups = {"The paper's rows": ours[is_papers], "Added rows": ours[~is_papers]}
    return Sheet(
        "Wang's Table 1",
        findings.best(ours, "frame_f1", "F")
        + findings.comparisons(ours, {"frame_f1": "F"})
        + findings.agreement_with_wang(ours),
        [grid("", groups, columns, "frame_f1")],
        "F is the frame F-measure at the paper's threshold of 0.5, pooled over the test "
        "recordings; the tuned F takes its threshold from dev. The paper's figures are on full "
        f"MAPS. {INTERVALS}",
        list(ours["experiment"]),
    )


def notes(table: pd.DataFrame, about: About) -> Sheet:
    def scores(prefix: str) -> dict[str, Cell]:
        return {
            "Note F1": headline(f"{prefix}note_f1"),
            "With offset": number(f"{prefix}note_offset_f1"),
            "Difference with offset": difference(f"{prefix}note_offset_f1"),
            "With velocity": number(f"{prefix}note_velocity_f1"),
        }

    ours, name = ours_in(table), {"Row": text("experiment")}
    columns = name | {"What it is": text("about")} | scores("")
    columns |= {f"Note F1 on {set_}": number(f"{set_}.note_f1") for set_ in about["test_sets"]}
    grids = [grid("", by_family(ours) | quoted_in(table), columns, "note_f1")]
    for prefix, heading in further_sets(about).items():
        grids.append(grid(heading, by_family(ours), name | scores(prefix), f"{prefix}note_f1"))
    framewise = ours["experiment"][ours["family"] == "frames"]
    is_in_table1 = ours["experiment"].isin(framewise) & ours["against"].isin(framewise)
    measures = {"note_f1": "note F1", "note_offset_f1": "F1 with offset"}
    return Sheet(
        "Notes: the poster's Table 1",
        findings.best(ours[ours["family"] != "given"], "note_f1", "note F1", " of a trained row")
        + findings.comparisons(ours[~is_in_table1], measures),
        grids,
        "Means over the test recordings, against sounding lengths. Trained rows have thresholds "
        f"tuned on dev. Frame models give every note one velocity. {INTERVALS}",
        list(ours["experiment"]),
    )


def pedals(table: pd.DataFrame, about: About) -> Sheet:
    def columns(prefix: str) -> dict[str, Cell]:
        return {
            "Row": text("experiment"),
            "Recordings": number(f"{prefix}recordings", ".0f"),
            "Activation F1": headline(f"{prefix}activation_f1"),
            "Onset F1": number(f"{prefix}onset_f1"),
            "With offset": number(f"{prefix}offset_f1"),
            "Lift F1": number(f"{prefix}lift_f1"),
        }

    ours = table[table["source"] == "ours"]
    groups = {f"The {pedal} pedal": rows for pedal, rows in ours.groupby("pedal", sort=False)}
    grids = [grid("", groups | quoted_in(table), columns(""), "activation_f1")]
    for prefix, heading in further_sets(about).items():
        grids.append(grid(heading, groups, columns(prefix), f"{prefix}activation_f1"))
    return Sheet(
        "Pedals: the poster's Table 2",
        findings.best(ours[ours["pedal"] == "sustain"], "activation_f1", "sustain activation F1"),
        grids,
        "Means over the test recordings that use the pedal. Models that say nothing of a pedal "
        f"are left out, and the published figures are for the sustain pedal. {INTERVALS}",
        list(ours["experiment"].unique()),
    )


def timing(table: pd.DataFrame, about: About) -> Sheet:
    columns = {
        "Row": text("experiment"),
        "Hardware": text("hardware"),
        "Audio, s": number("audio_seconds", ".0f"),
        "Time, s": number("seconds", ".2f"),
        "Times real time": number("times_real_time", ".0f"),
        "Training, s": number("training_seconds", ",.0f"),
    }
    ours = ours_in(table)
    return Sheet(
        "Running time: the poster's Table 4",
        [],
        [grid("", {"Measured here": ours} | quoted_in(table), columns, "")],
        "Wall-clock time from 44.1 kHz samples to notes, with the model loaded. Other stages may "
        "have been running meanwhile, and rows may come from different machines.",
        list(ours["experiment"]),
    )


def notation(table: pd.DataFrame, about: About) -> Sheet:
    def columns(prefix: str) -> dict[str, Cell]:
        return {
            "Row": text("experiment"),
            "Beat F1": headline(f"{prefix}beat_f1"),
            "Downbeat F1": number(f"{prefix}downbeat_f1"),
            "Difference in downbeat F1": difference(f"{prefix}downbeat_f1"),
            **{
                name.title(): number(prefix + name)
                for name in ("staff", "spelling", "metre", "key")
            },
        }

    ours = ours_in(table)
    by_performance = ours.filter(regex="^experiment$|^status$|_by_performance$")
    by_performance = by_performance.rename(
        columns=lambda name: name.removesuffix("_by_performance")
    )
    groups = {"Mean by piece": ours, "Mean by performance": by_performance}
    grids = [grid("", groups, columns(""), "beat_f1")]
    for prefix, heading in further_sets(about).items():
        grids.append(grid(heading, {"Mean by piece": ours}, columns(prefix), f"{prefix}beat_f1"))
    return Sheet(
        "Notation",
        findings.comparisons(ours, {"beat_f1": "beat F1", "downbeat_f1": "downbeat F1"}),
        grids,
        "Whole performances, from their MIDI notes. A beat is right within 70 ms. Staff and "
        "spelling are shares of the notes. Metre and key are shares of the performances whose most "
        f"frequent signature is right. {INTERVALS}",
        list(ours["experiment"]),
        "scores",
    )


def measures(table: pd.DataFrame, about: About) -> Sheet:
    names = [column.removesuffix("_sd") for column in table if column.endswith("_sd")]
    columns = {"Row": text("experiment"), "What it is": text("about"), "Status": text("status")}
    for name in names:
        columns |= {name: estimate(name), f"Difference in {name}": difference(name)}
    return Sheet(
        "Models of notes",
        [],
        [grid("", by_family(table), columns, "")],
        f"Each model's own measures, as means over the test performances. {INTERVALS}",
        list(table["experiment"]),
    )


BUILDERS = {
    builder.__name__: builder for builder in (table1, notes, pedals, timing, notation, measures)
}
