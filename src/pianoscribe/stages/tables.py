"""Write results/<corpus>/: the tables, and the records of the runs that they come from."""

import json
from collections import defaultdict
from io import StringIO
from pathlib import Path
from typing import Any

import pandas as pd

from pianoscribe.errors import PianoscribeError
from pianoscribe.formats import envelope
from pianoscribe.formats.files import read_json, write_together
from pianoscribe.formats.tabular import to_csv
from pianoscribe.report import markdown, records, sheets, tables
from pianoscribe.report.about import describe
from pianoscribe.report.experiments import SCORED, Experiment, Wanted
from pianoscribe.report.migration import from_format_1
from pianoscribe.stages import provenance, shelf

STATED = ("corpus", "train_hours", "test_hours", "excluded", "commit")
OPTIONAL = ("notation", "measures")
"""Tables that only a corpus with such rows has."""
HEADLINES = ["frame_f1", "frame_f1_tuned", "note_f1", "note_offset_f1", "beat_f1", "downbeat_f1"]
Recipe = dict[str, Any]


def main(recipe: Recipe, manifest_file: Path, train: Path, runs: Path, out: Path) -> None:
    manifest = read_json(manifest_file)
    published = read_published(out, recipe, manifest)
    rows = {
        name: gather(name, plan, manifest, runs, published) for name, plan in recipe["rows"].items()
    }
    kept = [record for row in rows.values() for _, record in row.records]
    if not kept:
        raise PianoscribeError(f"no row has been evaluated, in {runs} or in {out}")
    results = tables.Results(rows, list(manifest["test_sets"]))
    about = describe(recipe, provenance.commit(), manifest, results)

    files = {f"{name}.csv": to_csv(t, exact=True) for name, t in records.joined(kept).items()}
    built = {name: build(results) for name, build in tables.BUILDERS.items()}
    for name in OPTIONAL:
        if built[name].empty and not (out / f"{name}.csv").exists():
            del built[name]
    for name, table in built.items():
        files[f"{name}.csv"] = to_csv(with_corpus(table, about))
        sheet = sheets.BUILDERS[name](records.read_table(StringIO(files[f"{name}.csv"])), about)
        files[f"{name}.md"] = markdown.page(sheet, about)
    for name, value in (("metrics", headlines(built)), ("about", about)):
        files[f"{name}.json"] = json.dumps(value, indent=1) + "\n"
    write_together({out / name: content for name, content in files.items()})

    for run in (run for plan in recipe["rows"].values() for run in plan["runs"]):
        if not run["given"]:
            shelf.keep(train / run["job"] / run["place"], Path(run["shelf"]))


def read_published(results: Path, recipe: Recipe, manifest: dict[str, Any]) -> records.Tables:
    if not (published := records.read_published(results)):
        return {}
    about = read_json(results / "about.json")
    envelope.check_version(results, about.get("format", 1))
    if "inputs" not in published["runs"]:
        return published
    defaults = {name: plan["defaults"] for name, plan in recipe["rows"].items()}
    return from_format_1(published, about, manifest, defaults, provenance.data(manifest))


def gather(
    name: str, plan: Recipe, manifest: dict[str, Any], runs: Path, published: records.Tables
) -> Experiment:
    test_sets = defaultdict(list)
    for split, identity in provenance.identities(
        e for e in manifest["recordings"] if e["kind"] == plan["needs"]
    ):
        test_sets[split].append(identity)
    chosen = []
    for run in plan["runs"]:
        origin = provenance.origin(run, manifest)
        wanted = Wanted(origin, plan["defaults"], plan["scoring_code"], test_sets)
        local = records.of_folder(runs / run["job"] / run["place"], name, run["seed"])
        if record := wanted.best_of(local, records.of_tables(published, name, run["seed"])):
            chosen.append((wanted, record))
    return Experiment(name, plan, chosen)


def with_corpus(table: pd.DataFrame, about: dict[str, Any]) -> pd.DataFrame:
    """Each of our lines says what it was measured on, so that it can be copied out alone."""
    table = table if len(table) else pd.DataFrame(columns=["experiment", "family"])
    is_ours = table["source"] == "ours" if "source" in table else table["experiment"].notna()
    return table.assign(**{key: is_ours.map({True: about[key], False: None}) for key in STATED})


def headlines(built: records.Tables) -> dict[str, dict[str, float]]:
    """For `dvc metrics`. A frame model's are those of Table 1."""
    metrics: dict[str, dict[str, float]] = defaultdict(dict)
    for name in ("notes", "table1", "notation"):
        for _, row in built[name].iterrows() if name in built else ():
            if row.get("status") == SCORED:
                metrics[row["experiment"]] |= row.filter(HEADLINES).astype(float).round(4).to_dict()
    return metrics
