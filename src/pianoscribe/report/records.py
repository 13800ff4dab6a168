"""What each run measured and what made it, in five tables from which all others are computed.

`results/` holds these too. So a row can be added to published results, or redone, without training
the others again.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import Any

import pandas as pd

from pianoscribe.formats.files import read_json
from pianoscribe.formats.tabular import read_csv

COLUMNS = {
    "runs": ["status", "settings"],
    "recordings": ["split", "name", "piece", "piano", "identity"],
    "errors": ["by", "group"],
    "deviations": ["ms"],
    "curves": ["step"],
}
"""Those that each table has even when it is empty, after `experiment` and `seed`."""
FILES_OF_A_RUN = {
    "recordings": "scores.csv",
    "errors": "errors.csv",
    "deviations": "deviations.csv",
    "curves": "curve.csv",
}
TEXT = (
    *("experiment", "split", "name", "piece", "piano", "identity", "by", "group", "status"),
    *("settings", "start", "init_contents", "data", "code", "scoring_code", "inputs"),
    *("commit", "scored_at", "trained_at", "precision", "device", "timed_device"),
    *("source", "about", "base", "against", "budget", "family", "pedal", "hardware"),
)
Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Record:
    """One run's lines of each table."""

    tables: Tables

    @property
    def facts(self) -> dict[str, Any]:
        return self.tables["runs"].iloc[0].dropna().to_dict()

    @property
    def settings(self) -> dict[str, Any]:
        return json.loads(self.facts["settings"])

    def scores(self, split: str) -> pd.DataFrame:
        recordings = self.tables["recordings"]
        return recordings[recordings["split"] == split]


def read_table(path: Path | StringIO) -> pd.DataFrame:
    return read_csv(path, TEXT)


def of_folder(folder: Path, experiment: str, seed: int) -> Record | None:
    """The record of a run that was scored in this checkout, unless it does not say what made it."""
    if not (folder / "training.json").exists() or not (folder / "evaluation.json").exists():
        return None
    training, scoring = read_json(folder / "training.json"), read_json(folder / "evaluation.json")
    origin = training.pop("origin")
    training.pop("key", None)
    facts = {"status": training.pop("status")} | training | {"scored_at": scoring["commit"]}
    facts |= {f"timed_{key}": scoring.get(key) for key in ("device", "audio_seconds", "seconds")}
    facts |= {f"thresholds.{key}": value for key, value in scoring.get("thresholds", {}).items()}
    facts |= origin | {"scoring_code": scoring["code"], "settings": json.dumps(origin["settings"])}
    tables = {"runs": pd.DataFrame([facts])}
    for name, file in FILES_OF_A_RUN.items():
        is_there = (folder / file).exists()
        tables[name] = (
            read_table(folder / file) if is_there else pd.DataFrame(columns=COLUMNS[name])
        )
    key = {"experiment": experiment, "seed": seed}
    return Record({n: table.assign(**key)[[*key, *table.columns]] for n, table in tables.items()})


def read_published(results: Path) -> Tables:
    if not (results / "runs.csv").exists():
        return {}
    return {name: read_table(results / f"{name}.csv") for name in COLUMNS}


def of_tables(tables: Tables, experiment: str, seed: int) -> Record | None:
    own = {
        name: table[(table["experiment"] == experiment) & (table["seed"] == seed)]
        for name, table in tables.items()
    }
    return Record(own) if own and len(own["runs"]) else None


def joined(records: Iterable[Record]) -> Tables:
    def join(name: str) -> pd.DataFrame:
        lines = [line for record in records for line in record.tables[name].to_dict("records")]
        table = pd.DataFrame(lines, dtype=object).dropna(axis=1, how="all")
        first = ["experiment", "seed", *COLUMNS[name]]
        order = [*first, *(column for column in table if column not in first)]
        order.sort(key=lambda column: column == "settings")  # The longest comes last.
        return table.reindex(columns=order).convert_dtypes()

    records = list(records)
    return {name: join(name) for name in COLUMNS}
