"""Check params.yaml, and write each stage's recipe: its settings and a digest of its source.

A stage depends on its recipe, so it reruns when something that it reads or imports changes, and
only then. Files outside the project that a stage reads are linked beside the recipes, where
dvc.yaml can name them and DVC watches them.
"""

from pathlib import Path
from typing import Any

from pianoscribe.errors import PianoscribeError
from pianoscribe.files import write_json
from pianoscribe.params import Params, load_params
from pianoscribe.sources import PACKAGE, fingerprint

DOWNLOADS = Path("data")
SHIPPED_WEIGHTS = PACKAGE / "shipped" / "model.safetensors"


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
    for name in [*layout.experiments, *layout.ship]:
        settings = params.rows[name].settings
        model = f"models.{settings.model}"
        runs = {f"{name}-{seed}": seed for seed in layout.seeds}
        for run, seed in ({name: layout.seeds[0]} if name in layout.ship else runs).items():
            init = starting_weights(name, settings.init, out / "train" / run / "init.safetensors")
            values = {"settings": settings.model_dump(), "seed": seed, "init": init}
            recipe(f"train/{run}/recipe", "train", model, **values)


def source_folder(params: Params) -> Path:
    """Where the corpus's files are, or will be once they are downloaded."""
    name, path = params.layout.corpus, params.corpus.path
    if path is None:
        (DOWNLOADS / name).mkdir(parents=True, exist_ok=True)
        return DOWNLOADS / name
    if not Path(path).expanduser().exists():
        raise PianoscribeError(f"params.yaml: corpora.{name}.path: there is no {path}")
    return Path(path).expanduser()


def starting_weights(row: str, init: str | None, place: Path) -> str | None:
    if init is None:
        return None
    weights = SHIPPED_WEIGHTS if init == "shipped" else Path(init).expanduser()
    if not weights.is_file():
        raise PianoscribeError(f"params.yaml: {row}.init: there is no file {init}")
    link(place, weights)
    return str(place)


def link(place: Path, target: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    place.unlink(missing_ok=True)
    place.symlink_to(target.resolve())
