"""The workflow's stages

Each stage as a whole process, one run, on a demo corpus of 4 minutes and on one of 40. The rows
are the demo's `cnn` and `semicrf`, trained for 20 steps at either size, so their training time
should not grow. The engines' no-op is timed on this checkout, which must be up to date.
"""

from pathlib import Path

from ruamel.yaml import YAML

from benchmarks.measure import BIN, Peers, Rows, command
from pianoscribe.stages.sources import PACKAGE

ROWS = ("cnn", "semicrf")
INDEX, SEEN = "shards/index.json", "shards/training.json"


def stages() -> dict[str, list[object]]:
    lines: dict[str, list[object]] = {
        "plan": ["params.yaml", "plan"],
        "corpus": ["plan/corpus/recipe.json", "test-sets", "scratch", "corpus"],
        "shards": ["plan/shards.json", "corpus/manifest.json", "scratch", "shards"],
    }
    for row in ROWS:
        trained, scored = f"train/{row}-0", f"runs/{row}-0"
        lines[f"train {row}"] = [f"plan/{trained}/recipe.json", SEEN, "scratch", trained]
        lines[f"evaluate {row}"] = [f"plan/evaluate/{row}-0.json", trained, INDEX, scored]
    return lines | {
        "tables": ["plan/tables.json", "corpus/manifest.json", "train", "runs", "results"],
        "report": ["plan/report.json", PACKAGE / "report/page.html", INDEX, "runs", "results"],
    }


def run(folder: Path, peers: Peers) -> Rows:
    table: dict[str, dict[str, str]] = {}
    for minutes in (4, 40):
        params = YAML(typ="safe", pure=True).load(Path("params.yaml")) | {"corpus": "demo"}
        params["corpora"]["demo"] |= {"pianos": 6, "pieces": minutes // 4, "seconds": 30}
        params["experiments"] = {row: params["experiments"][row] for row in ROWS}
        for row in params["experiments"].values():
            row["per_corpus"]["demo"]["steps"] = 20
            row["per_corpus"]["demo"]["times"].pop("steps", None)
            row.pop("against", None)
        (here := folder / str(minutes)).mkdir()
        YAML().dump(params, here / "params.yaml")
        for name, paths in stages().items():
            cost = command(BIN / "python", "-m", "pianoscribe.stages", *paths, cwd=here)
            table.setdefault(name, {"Stage": name}).update(
                {
                    f"{minutes} min, s": f"{cost.seconds:.1f}",
                    f"{minutes} min, MB": f"{cost.megabytes:.0f}",
                }
            )
    engines = (("snakemake", "--cores", "all"), ("dvc", "repro"))
    no_ops = [
        {
            "Stage": " ".join(line),
            "No-op, s": f"{command(BIN / line[0], *line[1:], repeats=3).seconds:.1f}",
        }
        for line in engines
    ]
    return [*table.values(), *no_ops]
