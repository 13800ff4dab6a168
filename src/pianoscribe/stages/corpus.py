"""Find a corpus's recordings, check each one, and write the manifest."""

from pathlib import Path
from typing import Any

from pianoscribe.corpus.manifest import manifest
from pianoscribe.formats.files import read_json, write_json
from pianoscribe.metrics.alignment import Alignment


def main(recipe: dict[str, Any], test_sets: Path, scratch: Path, out: Path) -> None:
    names = recipe["settings"]["test_sets"]
    others = {name: read_json(test_sets / name / "manifest.json") for name in names}
    further = [e | {"split": name} for name, other in others.items() for e in other["recordings"]]
    whole = manifest(recipe, scratch, out, further=further)
    whole["test_sets"] = {name: other["title"] for name, other in others.items()}
    for entry in whole["recordings"]:
        if entry["alignment"]:
            print(f"{entry['name']}: its labels were given {Alignment(*entry['alignment'])}")
    write_json(out / "manifest.json", whole)
