"""What each run measured, gathered into five tables from which all others are computed.

A run that was not built in this checkout is taken from the tables already in `results/`, if its
settings and the recordings are the same. So one row can be added to published results, or redone,
without training the others again.
"""

from collections.abc import Mapping
from pathlib import Path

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
    """The records of the rows, given with digests of their inputs, that have run every seed."""
    found = []
    for row, digest in inputs.items():
        each = [
            of_run(row, seed, digest, train, runs) or of_results(row, seed, digest, results)
            for seed in seeds
        ]
        found += each if all(each) else []
    if not found:
        raise PianoscribeError(f"no row has been evaluated, in {runs} or in {results}")
    return {name: pd.concat([run[name] for run in found], ignore_index=True) for name in NAMES}


def of_run(row: str, seed: int, digest: str, train: Path, runs: Path) -> Records:
    trained, evaluated = train / f"{row}-{seed}", runs / f"{row}-{seed}"
    if not is_built(evaluated):
        return {}
    facts = read_json(evaluated / "evaluation.json")
    timing = {f"timed_{key}": facts.pop(key) for key in ("device", "audio_seconds", "seconds")}
    facts = read_json(trained / "training.json") | facts | timing | {"inputs": digest}
    tables = {
        "runs": pd.json_normalize(facts),
        "recordings": read_table(evaluated / "scores.csv"),
        "errors": read_table(evaluated / "errors.csv"),
        "deviations": read_table(evaluated / "deviations.csv"),
        "curves": read_table(trained / "curve.csv"),
    }
    key = {"experiment": row, "seed": seed}
    return {name: table.assign(**key)[[*key, *table.columns]] for name, table in tables.items()}


def of_results(row: str, seed: int, digest: str, results: Path) -> Records:
    if not (results / "runs.csv").exists():
        return {}
    tables = {name: read_table(results / f"{name}.csv") for name in NAMES}
    kept = {n: t[(t["experiment"] == row) & (t["seed"] == seed)] for n, t in tables.items()}
    return kept if list(kept["runs"]["inputs"]) == [digest] else {}
