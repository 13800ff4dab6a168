"""What each run measured, gathered into five tables from which all others are computed.

A run that was not built in this checkout is taken from the tables already in `results/`, if its
settings and the recordings are the same. So one row can be added to published results, or redone,
without training the others again.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from pianoscribe.errors import PianoscribeError
from pianoscribe.files import read_json

Records = dict[str, pd.DataFrame]
NAMES = ("runs", "recordings", "errors", "deviations", "curves")
TEXT = dict.fromkeys(("experiment", "name", "piece", "piano", "group", "commit", "inputs"), str)


def read_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, converters=TEXT)


def is_built(evaluated: Path) -> bool:
    return (evaluated / "evaluation.json").exists()


def gather(
    inputs: Mapping[str, str], seeds: list[int], train: Path, runs: Path, results: Path
) -> Records:
    """The records of every row, given with a digest of its inputs, under every seed."""
    found = []
    for row, digest in inputs.items():
        for seed in seeds:
            key = {"experiment": row, "seed": seed}
            if is_built(runs / f"{row}-{seed}"):
                built = of_run(train / f"{row}-{seed}", runs / f"{row}-{seed}", digest)
                found.append({name: labelled(table, key) for name, table in built.items()})
            else:
                found.append(of_results(results, row, seed, digest))
    return {name: pd.concat([run[name] for run in found], ignore_index=True) for name in NAMES}


def of_run(trained: Path, evaluated: Path, digest: str) -> Records:
    facts = read_json(evaluated / "evaluation.json")
    evaluation = {f"timed_{key}": facts.pop(key) for key in ("device", "audio_seconds", "seconds")}
    facts = read_json(trained / "training.json") | facts | evaluation | {"inputs": digest}
    return {
        "runs": pd.json_normalize(facts),
        "recordings": read_table(evaluated / "scores.csv"),
        "errors": read_table(evaluated / "errors.csv"),
        "deviations": read_table(evaluated / "deviations.csv"),
        "curves": read_table(trained / "curve.csv"),
    }


def of_results(results: Path, row: str, seed: int, digest: str) -> Records:
    if (results / "runs.csv").exists():
        tables = {name: read_table(results / f"{name}.csv") for name in NAMES}
        kept = {n: t[(t["experiment"] == row) & (t["seed"] == seed)] for n, t in tables.items()}
        if list(kept["runs"]["inputs"]) == [digest]:
            return kept
    raise PianoscribeError(
        f"{results} has no {row} with these settings and recordings; "
        f"build it with `dvc repro evaluate@{row}-{seed}`"
    )


def labelled(table: pd.DataFrame, key: dict[str, Any]) -> pd.DataFrame:
    return table.assign(**key)[[*key, *table.columns]]
