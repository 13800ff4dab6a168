"""Stands in for a stage that dvc.yaml must list, but that has nothing to do under these params."""

from pathlib import Path
from typing import Any

from pianoscribe.formats.files import write


def main(recipe: dict[str, Any], *paths: Path) -> None:
    for name, content in recipe["files"].items():
        write(Path(name), content)
