"""Write one self-contained page with a corpus's tables, figures and excerpts to listen to."""

from base64 import b64encode
from pathlib import Path
from typing import Any

import jinja2

from pianoscribe.formats.files import read_json, write_together
from pianoscribe.page import document
from pianoscribe.report import figures, records, remarks, sections, sheets
from pianoscribe.report.experiments import SCORED
from pianoscribe.shards import Corpus


def main(recipe: dict[str, Any], template: Path, index: Path, runs: Path, results: Path) -> None:
    about, data = read_json(results / "about.json"), records.read_published(results)
    tables = {
        name: records.read_table(results / f"{name}.csv")
        for name in sheets.BUILDERS
        if (results / f"{name}.csv").exists()
    }
    ours = sheets.ours_in(tables["notes"]).set_index("experiment")
    ours = ours[[about["rows"][name]["status"] == SCORED for name in ours.index]]
    folders = {name: folder_of(name, recipe["rows"][name], runs, data) for name in ours.index}
    built = {name: folder for name, folder in folders.items() if folder}
    examples = sections.examples(ours, Corpus.open(index), built) if built else []
    losses = {name: plan["loss"] for name, plan in recipe["rows"].items() if plan["loss"]}
    names = [name for name in about["rows"] if name not in about["not_run"]]

    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["base64"] = lambda content: b64encode(content).decode()
    html = environment.from_string(template.read_text("utf-8")).render(
        title=about["title"],
        policy=document.POLICY,
        assets=document.assets(),
        data_line=remarks.data_line(about),
        sheets=[sheets.BUILDERS[name](table, about) for name, table in tables.items()],
        sections=[*examples, *sections.analysis(ours, data, losses, about)],
        standing=remarks.standing(about, names),
        earlier=remarks.earlier_scores(about, names),
        settings=remarks.settings(about, names),
    )
    files: dict[Path, bytes | str] = {results / "report.html": html}
    if heard := [section for section in examples if section.viewer]:
        files[results / "example.png"] = heard[0].pictures[0].png
    elif not (results / "example.png").exists():
        files[results / "example.png"] = figures.nothing().png
    write_together(files)


def folder_of(name: str, plan: dict[str, Any], runs: Path, data: records.Tables) -> Path | None:
    """Where the row's transcriptions are, if the run in the tables was scored in this checkout."""
    run = plan["runs"][0]
    folder = runs / run["job"] / run["place"]
    local = records.of_folder(folder, name, run["seed"])
    shown = records.of_tables(data, name, run["seed"])
    if not local or not shown:
        return None
    is_same = all(
        local.facts.get(k, "") == shown.facts.get(k, "") for k in ("settings", "data", "start")
    )
    recordings = [list(record.scores("test")["identity"]) for record in (local, shown)]
    return folder if is_same and recordings[0] == recordings[1] else None
