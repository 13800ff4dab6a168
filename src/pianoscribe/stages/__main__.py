"""Run a stage of dvc.yaml: `python -m pianoscribe.stages RECIPE PATH...`.

The first stage, which writes the recipes, is run with params.yaml in the place of one.
"""

import sys
from importlib import import_module
from pathlib import Path

from pianoscribe import digests, sources
from pianoscribe.errors import PianoscribeError, stop
from pianoscribe.files import read_json


def run(first: Path, *paths: Path) -> None:
    if first.suffix == ".yaml":
        before = first.read_bytes()
        import_module("pianoscribe.stages.plan").main(first, *paths)
        if first.read_bytes() != before:
            raise PianoscribeError(f"{first} changed while it was being read; run again")
        return
    recipe = read_json(first)
    # All of the source is loaded now, so that a later edit cannot reach this run.
    for module, digest in recipe["source"].items():
        import_module(f"pianoscribe.{module}")
        if digests.of_file(sources.file_of(module)) != digest:
            raise PianoscribeError(f"{sources.file_of(module)} changed during the run; run again")
    import_module(f"pianoscribe.stages.{recipe['stage']}").main(recipe, *paths)


if __name__ == "__main__":
    try:
        run(*map(Path, sys.argv[1:]))
    except (PianoscribeError, OSError) as error:
        stop(error)
