"""`models/<corpus>/<run>/`: the last trained model of every run of every corpus.

dvc.yaml and dvc.lock know only the chosen corpus. A `.dvc` file beside each run makes `dvc gc`,
`dvc push` and `dvc pull` know the others, and a stage that finds its model here does not train.
"""

import hashlib
import shutil
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from pianoscribe.formats.files import atomic, read_json

WEIGHTS, CURVE, RECORD = FILES = ("weights.safetensors", "curve.csv", "training.json")
"""In the order in which they are written. A run that diverged has no weights."""


def holds(folder: Path, key: str) -> bool:
    if not (folder / RECORD).exists() or not (folder / CURVE).exists():
        return False
    record = read_json(folder / RECORD)
    has_weights = (folder / WEIGHTS).exists()
    return record.get("key") == key and has_weights == (record["status"] == "trained")


def copy_run(source: Path, target: Path) -> None:
    (target / RECORD).unlink(missing_ok=True)
    for name in FILES:
        (target / name).unlink(missing_ok=True)
        if (source / name).exists():
            with atomic(target / name) as partial:
                shutil.copyfile(source / name, partial)


def track(folder: Path) -> None:
    """Write what `dvc add` would. DVC caches the same files as the outputs of a stage."""
    outs = [
        {"md5": md5(file), "size": file.stat().st_size, "hash": "md5"}
        | {"path": f"{folder.name}/{file.name}"}
        for file in (folder / name for name in FILES)
        if file.exists()
    ]
    with atomic(folder.with_name(f"{folder.name}.dvc")) as partial:
        YAML().dump({"outs": outs}, partial)


def keep(trained: Path, folder: Path) -> None:
    """Shelve a stage's output, which DVC may have restored from its cache without running it."""
    if (trained / RECORD).exists() and "key" in read_json(trained / RECORD):
        if not (folder / RECORD).exists() or md5(folder / RECORD) != md5(trained / RECORD):
            copy_run(trained, folder)
        track(folder)


def is_forced(curve: Path, folder: Path) -> bool:
    """DVC runs a stage whose output it has recorded already only when it is told to."""
    lock: Any = YAML(typ="safe").load(Path("dvc.lock")) if Path("dvc.lock").exists() else {}
    outs = [out for stage in lock.get("stages", {}).values() for out in stage.get("outs", [])]
    return any((out["path"], out["md5"]) == (str(curve), md5(folder / CURVE)) for out in outs)


def md5(path: Path) -> str:
    return hashlib.md5(path.read_bytes(), usedforsecurity=False).hexdigest()
