"""Run a stage of dvc.yaml: `python -m pianoscribe.stages RECIPE PATH...`.

The first stage, which writes the recipes, is run with params.yaml in the place of one.
"""

import sys
from importlib import import_module
from pathlib import Path

from filelock import FileLock, Timeout

from pianoscribe.errors import PianoscribeError, stop
from pianoscribe.formats import digests
from pianoscribe.formats.files import read_json
from pianoscribe.stages import sources

LOCKS = Path("work/locks")


def run(recipe: Path, *paths: Path) -> None:
    """DVC records a stage's inputs as they are when it ends, so they must not change meanwhile."""
    inputs = {path: digests.of_file(path) for path in (recipe, *paths) if path.is_file()}
    try:
        with FileLock(LOCKS / digests.of_values(list(map(str, paths))), blocking=False):
            run_stage(recipe, *paths)
    except Timeout as error:
        raise PianoscribeError(f"{paths[-1]} is busy: another run is making it") from error
    for path, digest in inputs.items():
        if digests.of_file(path) != digest:
            raise PianoscribeError(f"{path} changed during the run; run again")


def run_stage(recipe_file: Path, *paths: Path) -> None:
    if recipe_file.suffix == ".yaml":
        return import_module("pianoscribe.stages.plan").main(recipe_file, *paths)
    recipe = read_json(recipe_file)
    # All of the source is loaded now, so that a later edit cannot reach this run.
    for module, digest in recipe["source"].items():
        import_module(f"pianoscribe.{module}")
        if sources.digest_of(module) != digest:
            raise PianoscribeError(f"{sources.file_of(module)} changed during the run; run again")
    import_module(f"pianoscribe.stages.{recipe['stage']}").main(recipe, *paths)


if __name__ == "__main__":
    try:
        run(*map(Path, sys.argv[1:]))
    except (PianoscribeError, OSError) as error:
        stop(error)
