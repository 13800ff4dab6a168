"""Write results/<corpus>/: the tables, and the per-run figures that they come from."""

from pathlib import Path
from typing import Any

from pianoscribe import digests, provenance
from pianoscribe.files import read_json, write, write_json
from pianoscribe.report import records, tables
from pianoscribe.report.display import VIEWS, statement
from pianoscribe.tabular import markdown_text, to_csv, to_markdown

STATED = ("corpus", "train_hours", "test_hours", "excluded", "commit")
HEADLINES = ["frame_f1", "frame_f1_tuned", "note_f1", "note_offset_f1"]


def main(recipe: dict[str, Any], manifest: Path, train: Path, runs: Path, out: Path) -> None:
    corpus, settings = read_json(manifest), recipe["settings"]
    recordings = sorted((e["name"], e["split"], e["content"]) for e in corpus["recordings"])
    inputs = {
        name: digests.of_values(row["non_default"], settings["features"], recordings)
        for name, row in recipe["rows"].items()
    }
    measured = records.gather(inputs, recipe["seeds"], train, runs, out)
    rows = {
        name: tables.Experiment.select(name, recipe["rows"][name], measured)
        for name in measured["runs"]["experiment"].unique()
    }
    about = describe(recipe, corpus)
    about["not_run"] = [name for name in inputs if name not in rows]
    metrics: dict[str, dict[str, float]] = {name: {} for name in rows}
    for name, view in VIEWS.items():
        table = getattr(tables, name)(rows)
        ours = table.reindex(columns=["experiment"])["experiment"].isin(rows)
        for key in STATED:
            table[key] = ours.map({True: about[key], False: None})
        write(out / f"{name}.csv", to_csv(table))
        head = [f"# {view.title}, on {markdown_text(about['title'])}"]
        head += map(markdown_text, [*statement(about), view.caption])
        write(out / f"{name}.md", "\n\n".join([*head, to_markdown(view.cells(table))]) + "\n")
        for _, row in table[ours].iterrows() if name in ("table1", "notes") else ():
            headlines = row.filter(HEADLINES).astype(float).round(4).to_dict()
            metrics[row["experiment"]] = headlines | metrics[row["experiment"]]
    for name, table in measured.items():
        write(out / f"{name}.csv", to_csv(table, exact=True))
    write_json(out / "metrics.json", metrics)
    write_json(out / "about.json", about)


def describe(recipe: dict[str, Any], manifest: dict[str, Any]) -> dict[str, Any]:
    about = {
        "corpus": recipe["corpus"],
        "title": manifest["title"],
        "excluded": len(manifest["excluded"]),
        "unused": len(manifest["unused"]),
        "commit": provenance.commit(),
        "changed": {name: row["own"] for name, row in recipe["rows"].items() if row["own"]},
        "settings": recipe["settings"],
    }
    for split in ("train", "dev", "test"):
        seconds = [entry["seconds"] for entry in manifest["recordings"] if entry["split"] == split]
        about |= {
            f"{split}_hours": round(sum(seconds) / 3600, 3),
            f"{split}_recordings": len(seconds),
        }
    return about
