"""The folder of recipes and links that `plan` writes, and the user's files that it links to."""

import json
import os
from pathlib import Path
from typing import Any

from pianoscribe.errors import PianoscribeError
from pianoscribe.formats.files import atomic, write
from pianoscribe.stages.sources import fingerprint


class PlanFolder:
    """Each file is replaced in one step, since jobs may be reading them meanwhile."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.written: set[Path] = set()

    def recipe(self, name: str, stage: str, source: dict[str, str], **values: Any) -> None:
        content = json.dumps({"stage": stage, **values, "source": source}, indent=1) + "\n"
        write(self.place(name), content)

    def idle(self, name: str, *outputs: Path, content: str = "") -> None:
        files = dict.fromkeys(map(str, outputs), content)
        self.recipe(name, "idle", fingerprint("stages.idle"), files=files)

    def link(self, name: str, target: Path | None) -> str:
        """Without a target, a small file stands there, since dvc.yaml names the place."""
        with atomic(self.place(name)) as partial:
            if target:
                partial.symlink_to(target.resolve())
            else:
                partial.write_text("not in use\n")
        return str(self.path / name)

    def place(self, name: str) -> Path:
        self.written.add(self.path / name)
        return self.path / name

    def remove_the_rest(self) -> None:
        for folder, folders, files in os.walk(self.path):
            for path in (Path(folder, name) for name in folders + files):
                if path not in self.written and (path.is_symlink() or path.is_file()):
                    path.unlink()


def existing(path: str, key: str) -> Path:
    found = Path(path).expanduser()
    borrow(found)
    if not found.exists():
        raise PianoscribeError(f"params.yaml: {key}: there is no {path}")
    return found


def shared_folder(path: Path) -> Path:
    """A folder that is made if need be, and that queued experiments share with the project."""
    (project_root() / path).mkdir(parents=True, exist_ok=True)
    borrow(path)
    return path


def borrow(path: Path) -> None:
    """A queued experiment runs in a copy that has only the tracked files."""
    if not os.path.lexists(path) and (original := project_root() / path).exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(original.resolve())


def project_root() -> Path:
    return Path(os.environ.get("DVC_ROOT", "."))
