"""Write the manifest of another corpus's test split, if the chosen corpus is scored on it too."""

from pathlib import Path
from typing import Any

from pianoscribe.corpus.manifest import manifest
from pianoscribe.formats.files import write_json


def main(recipe: dict[str, Any], scratch: Path, out: Path) -> None:
    write_json(out / "manifest.json", manifest(recipe, scratch, out, used=["test"]))
