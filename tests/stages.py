"""Runs the stages in this process, with the arguments that dvc.yaml gives them, but no engine."""

import copy
import shutil
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest
from ruamel.yaml import YAML

from pianoscribe.formats.files import read_json
from pianoscribe.report.records import read_table
from pianoscribe.stages.__main__ import run
from pianoscribe.stages.sources import PACKAGE


class Stages:
    def __init__(self, folder, params):
        self.folder, self.params = folder, copy.deepcopy(params)

    def copy(self, folder):
        shutil.copytree(self.folder, folder, symlinks=True, dirs_exist_ok=True)
        return Stages(folder, self.params)

    @property
    def work(self):
        return self.folder / "work" / self.params["corpus"]

    @property
    def results(self):
        return self.folder / "results" / self.params["corpus"]

    @property
    def rows(self):
        return self.params["experiments"]

    @contextmanager
    def inside(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(self.folder)
            patch.setenv("OMP_NUM_THREADS", "1")
            yield

    def stage(self, command, replaces=True):
        """In `command`, @ stands for the corpus's folder in work/."""
        paths = [
            Path(word.replace("@", f"work/{self.params['corpus']}")) for word in command.split()
        ]
        with self.inside():
            if replaces:
                shutil.rmtree(paths[-1], ignore_errors=True)
            run(*paths)

    def plan(self):
        YAML().dump(self.params, self.folder / "params.yaml")
        self.stage("params.yaml @/plan", replaces=False)
        return self

    def corpus(self):
        self.plan()
        for name in self.params["corpora"]:
            self.stage(f"@/plan/test-sets/{name}/recipe.json work/scratch @/test-sets/{name}")
        self.stage("@/plan/corpus/recipe.json @/test-sets work/scratch @/corpus")
        return read_json(self.work / "corpus/manifest.json")

    def data(self):
        self.corpus()
        return self.shards()

    def shards(self):
        self.stage("@/plan/shards.json @/corpus/manifest.json work/scratch @/shards")
        return self

    def train(self, job):
        self.stage(
            f"@/plan/train/{job}/recipe.json @/shards/training.json work/scratch @/train/{job}"
        )
        return self.work / "train" / job

    def build(self, *rows):
        for job in (f"{row}-{seed}" for row in rows for seed in self.params["seeds"]):
            self.train(job)
            self.stage(f"@/plan/evaluate/{job}.json @/train/{job} @/shards/index.json @/runs/{job}")
        return self

    def tables(self):
        results = f"results/{self.params['corpus']}"
        inputs = "@/plan/tables.json @/corpus/manifest.json @/train @/runs"
        self.stage(f"{inputs} {results}", replaces=False)
        return self

    def report(self):
        inputs = f"@/plan/report.json {PACKAGE}/report/page.html @/shards/index.json @/runs"
        self.stage(f"{inputs} results/{self.params['corpus']}", replaces=False)
        return self.results / "report.html"

    def table(self, name="table1") -> pd.DataFrame:
        return read_table(self.results / f"{name}.csv").set_index("experiment")

    def text(self, name="table1"):
        return (self.results / f"{name}.md").read_text()


def copy_recording(source, target, suffixes=(".wav", ".mid")):
    target.parent.mkdir(parents=True, exist_ok=True)
    for suffix in suffixes:
        shutil.copy(source.with_suffix(suffix), target.with_name(target.name + suffix))
