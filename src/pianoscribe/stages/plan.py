"""Check params.yaml, and write each stage's recipe: its settings and a digest of its source.

A stage depends on its recipe, so it reruns when something that it reads or imports changes, and
only then. Files outside the project that a stage reads are linked beside the recipes, where
dvc.yaml can name them and DVC watches them.
"""

from pathlib import Path
from typing import Any

from pianoscribe.errors import PianoscribeError
from pianoscribe.files import write_json
from pianoscribe.models.store import model_class
from pianoscribe.params import SHIPPED_WEIGHTS, Params, Row, load_params
from pianoscribe.sources import fingerprint

DOWNLOADS = Path("data")


def main(params_file: Path, out: Path) -> None:
    params = load_params(params_file)
    layout = params.layout

    def recipe(name: str, stage: str, *modules: str, **values: Any) -> None:
        source = fingerprint(f"stages.{stage}", *modules)
        write_json(out / f"{name}.json", {"stage": stage, **values, "source": source})

    folder = source_folder(params)
    link(out / "source", folder)
    reader = f"corpus.{params.corpus.reader}"
    recipe("corpus", "corpus", reader, settings=params.corpus.model_dump(), folder=str(folder))
    recipe("shards", "shards", features=layout.features.model_dump())
    recipe("library", "library", held_out=layout.library.held_out)
    for kind in ("pianos", "rooms", "midi") if layout.ship else ():
        link(out / kind, existing(getattr(layout.library, kind), f"library.{kind}"))
    for name in [*layout.experiments, *layout.ship]:
        settings = params.rows[name].settings
        model = f"models.{settings.model}"
        runs = {f"{name}-{seed}": seed for seed in layout.seeds}
        if name in layout.ship:  # With one seed, every leg would hear the same clips.
            runs = {name: layout.seeds[0] + list(layout.shipping).index(name)}
        for run, seed in runs.items():
            init = starting_weights(name, settings.init, out / "train" / run / "init.safetensors")
            values = {"settings": settings.model_dump(), "seed": seed, "init": init}
            recipe(f"train/{run}/recipe", "train", model, **values)
        recipe(f"evaluate/{name}", "evaluate", model)
        if name in layout.export + layout.ship:
            recipe(f"export/{name}", "export", model)
    rows = {name: describe(name, params.rows[name]) for name in layout.experiments}
    everything = {
        "features": layout.features.model_dump(),
        "experiments": {name: params.rows[name].settings.model_dump() for name in rows},
    }
    recipe(
        "tables", "tables", corpus=layout.corpus, seeds=layout.seeds, rows=rows, settings=everything
    )
    recipe("report", "report", seed=layout.seeds[0])


def describe(name: str, row: Row) -> dict[str, Any]:
    """What the tables say of a row."""
    settings = row.settings
    return {
        "base": row.base,
        "decoding": model_class(settings.model).decoding,
        "budget": f"{settings.steps} steps" if settings.steps else f"{settings.epochs} epochs",
        "threads": settings.threads,
        # So that a release with a new setting still finds the results of the one before.
        "non_default": settings.model_dump(exclude_defaults=True),
        "changed": bool(row.changes),
        "own": ", ".join(f"{key} {value}" for key, value in row.changes.get(name, {}).items()),
    }


def source_folder(params: Params) -> Path:
    """Where the corpus's files are, or will be once they are downloaded."""
    name, path = params.layout.corpus, params.corpus.path
    if path is None:
        (DOWNLOADS / name).mkdir(parents=True, exist_ok=True)
        return DOWNLOADS / name
    return existing(path, f"corpora.{name}.path")


def starting_weights(row: str, init: str | None, place: Path) -> str | None:
    if init is None:
        return None
    link(place, SHIPPED_WEIGHTS if init == "shipped" else existing(init, f"{row}.init"))
    return str(place)


def existing(path: str, key: str) -> Path:
    if not Path(path).expanduser().exists():
        raise PianoscribeError(f"params.yaml: {key}: there is no {path}")
    return Path(path).expanduser()


def link(place: Path, target: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    place.unlink(missing_ok=True)
    place.symlink_to(target.resolve())
