"""What made a result: the settings, the starting weights, the recordings and the code.

A run records these as its `origin`, and the tables compare them with what is planned now.
"""

import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pianoscribe.formats import digests
from pianoscribe.formats.folders import files_below

Run = Mapping[str, Any]
"""One row with one seed, as `stages.runs` describes it."""
DONE = "seeds.txt"
"""In the folder of every evaluation job: the seeds that it scored."""


def commit() -> str:
    """The checkout's commit, with `+edits` if its source differs from it."""

    def git(*arguments: str) -> str:
        return subprocess.run(["git", *arguments], capture_output=True, text=True).stdout.strip()

    head = git("rev-parse", "--verify", "--short=10", "HEAD")
    if not head:
        return "none"
    return f"{head}+edits" if git("status", "--porcelain", "--", "src") else head


def origin(run: Run, index: Mapping[str, Any]) -> dict[str, Any]:
    """`index` is a manifest or an index of shards."""
    settings = run["settings"] | {"features": run["variant"]["features"]}
    if run["given"]:
        return {"settings": settings, "start": contents(Path(run["given"])), "data": "", "code": ""}
    return {"settings": settings, "start": start(run), "data": data(index), "code": code(run)}


def data(index: Mapping[str, Any]) -> str:
    seen = [entry for entry in index["recordings"] if entry["split"] in ("train", "dev")]
    return digests.of_values(identities(seen), index["dev_pieces"])


def identities(entries: Iterable[Mapping[str, Any]]) -> list[tuple[str, str]]:
    return sorted((entry["split"], entry["identity"]) for entry in entries)


def start(run: Run) -> str:
    """A file's contents, or all that makes the run that this one starts from."""
    if parent := run["parent"]:
        features = parent["variant"]["features"]
        return digests.of_values(parent["settings"], features, parent["seed"], start(parent))
    return run["init"]["contents"] if run["init"] else ""


def code(run: Run) -> str:
    return digests.of_values(run["code"], code(run["parent"]) if run["parent"] else "")


def contents(path: Path) -> str:
    if path.is_file():
        return digests.of_file(path)
    files = {file.relative_to(path).as_posix(): digests.of_file(file) for file in files_below(path)}
    return digests.of_values(files)
