"""A copy of the project with a tiny corpus, for running the real engines in."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from ruamel.yaml import YAML

ROOT = Path(__file__).parent.parent
COPIED = ("Snakefile", "dvc.yaml", ".dvcignore", ".gitignore", ".dvc/config", ".dvc/.gitignore")
BUDGET = {"batch": 32, "learning_rate": 0.003, "steps": 60, "check_every": 20, "dev_batches": 2}
PARAMS = {
    "corpus": "demo",
    "seeds": [0],
    "features": {"bins": 252},
    "corpora": {
        "demo": {"reader": "demo", "title": "tiny", "pianos": 1, "pieces": 2, "seconds": 4}
    },
    "experiments": {
        "dnn": {
            "model": "dnn",
            "units": 64,
            "loss": "bce",
            "scaling": "log",
            "dropout": 0.1,
            **BUDGET,
        },
        "cnn": {"model": "cnn", "filters": 4, "dense": [32], "run": 8, **BUDGET},
    },
    "export": [],
    "ship": [],
}


class Project:
    def __init__(self, folder):
        self.folder = folder
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        self.env = os.environ | {"PATH": path}
        self.env |= {f"GIT_{who}_NAME": "test" for who in ("AUTHOR", "COMMITTER")}
        self.env |= {f"GIT_{who}_EMAIL": "test@example.org" for who in ("AUTHOR", "COMMITTER")}

    @classmethod
    def create(cls, folder, params=PARAMS):
        for name in ("src", "workflow", "profiles"):
            shutil.copytree(ROOT / name, folder / name)
        (folder / ".dvc").mkdir()
        for name in COPIED:
            shutil.copy(ROOT / name, folder / name)
        YAML().dump(params, folder / "params.yaml")
        project = cls(folder)
        project.run("git init -q && git add -A && git commit -qm start")
        return project

    def __truediv__(self, name):
        return self.folder / name

    def start(self, command):
        return subprocess.Popen(
            command,
            shell=True,
            cwd=self.folder,
            env=self.env,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def run(self, command, fails=False):
        process = self.start(command)
        output = process.communicate()[0]
        assert bool(process.returncode) == fails, output
        return output

    def stages_run(self, command):
        """The stages whose commands really ran, as against being skipped or restored."""
        return set(re.findall(r"Running stage '(.+)'", self.run(command))) - {"plan"}

    def assert_nothing_to_do(self):
        assert "up to date" in self.run("dvc status")
        assert "Nothing to be done" in self.run("snakemake --cores 2")

    @contextmanager
    def params(self):
        values = YAML().load(self / "params.yaml")
        yield values
        YAML().dump(values, self / "params.yaml")
