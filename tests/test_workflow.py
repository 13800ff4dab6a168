"""Both engines, end to end. Each test has its own copy of one tiny project that has been built."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
from filelock import FileLock
from project import Project
from sounds import agreement, piano

from pianoscribe import Transcriber
from pianoscribe.synthesis import acoustics
from pianoscribe.synthesis.library import Library
from pianoscribe.synthesis.piano import RATE

SNAKEMAKE, DVC = "snakemake --cores 2", "dvc repro"
RESULTS = {"tables", "report"}
DNN, CNN = ({f"train@{row}-0", f"evaluate@{row}-0"} for row in ("dnn", "cnn"))
TRAINING = "%|"
"""Part of a progress bar."""


@pytest.fixture(scope="session")
def first(tmp_path_factory):
    """Built once, for all of pytest's workers."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if base.name.startswith("popen-") else base) / "project"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            project = Project.create(folder)
            (folder / "work/ran").write_text(" ".join(project.stages_run(SNAKEMAKE)))
            project.run("git add -A && git commit -qm built")
    return Project(folder)


@pytest.fixture
def project(first, tmp_path):
    shutil.copytree(first.folder, tmp_path / "project", symlinks=True)
    return Project(tmp_path / "project")


def table(project, corpus="demo"):
    return pd.read_csv(project / f"results/{corpus}/table1.csv", index_col="experiment")


def test_snakemake_builds_everything_and_dvc_agrees(project):
    ran = set((project / "work/ran").read_text().split())
    assert ran == {"test-set@demo", "corpus", "shards"} | DNN | CNN | RESULTS
    project.assert_nothing_to_do()
    assert table(project)[["steps", "paper_f1"]].values.tolist() == [[60, 0.6393], [60, 0.6527]]
    assert table(project)["frame_f1_tuned"].between(0.05, 1).all()
    tracked = project.run("git ls-files results work models")
    assert {"results/demo/table1.md", "models/demo/dnn-0.dvc"} <= set(tracked.split())
    assert "report.html" not in tracked
    assert "safetensors" not in tracked
    project.run("dvc plots show")
    assert "cnn-0" in (project / "dvc_plots/index.html").read_text()


def test_an_edit_retrains_one_row_reverting_restores_and_forcing_retrains(project):
    before = table(project)
    with project.params() as params:
        params["experiments"]["dnn"]["dropout"] = 0.3
    assert project.stages_run("dvc repro tables") == DNN | {"tables"}
    assert "dnn.frame_f1_tuned" in project.run("dvc metrics diff")
    project.run("git checkout params.yaml")
    assert project.stages_run(SNAKEMAKE + " tables") == {"tables"}
    pd.testing.assert_frame_equal(
        table(project).drop(columns="commit"), before.drop(columns="commit")
    )
    assert not project.run("git status --porcelain models")
    assert TRAINING in project.run("dvc repro -f -s train@dnn-0")


def test_bad_params_stop_both_engines_before_any_work(project):
    with project.params() as params:
        params["experiments"]["cnn"]["filtres"] = 3
    for command in (SNAKEMAKE, DVC):
        output = project.run(command, fails=True)
        assert "experiments.cnn.filtres: unknown key (did you mean 'filters'?)" in output
        assert "Traceback" not in output
    with project.params() as params:
        params["experiment"] = params.pop("experiments")
    assert "experiment: unknown key" in project.run(SNAKEMAKE, fails=True)


def test_a_source_edit_reruns_what_imports_it_on_a_cluster(project):
    edits = {
        "models/dnn.py": "EDITED = True",
        "cli.py": "EDITED = True",
        "notes.py": "# A comment.",
    }
    for name, line in edits.items():
        with (project / "src/pianoscribe" / name).open("a") as file:
            file.write(f"\n{line}\n")
    (project / "submit").write_text('#!/bin/sh\nsh "$1" >> cluster.log 2>&1 &\necho $!\n')
    (project / ".dvc/tmp/lock").touch()
    project.run("dvc config --local core.hardlink_lock true")
    project.run(
        "snakemake --executor cluster-generic --cluster-generic-submit-cmd 'sh submit' --jobs 2"
        " --seconds-between-status-checks 1"
    )
    log = (project / "cluster.log").read_text()
    assert all(f"Running stage '{stage}'" in log for stage in DNN)
    assert not any(stage in log for stage in ("@cnn", "'shards'", "'corpus'"))
    project.assert_nothing_to_do()


def test_a_fresh_clone_keeps_its_files_and_its_published_rows(first, tmp_path):
    first.run(f"git clone -q . {tmp_path}")
    clone = Project(tmp_path)
    assert "train" in clone.run("snakemake -n")
    assert not clone.run("git status --porcelain")
    # As another processor would, round the demo's sound differently.
    hook = "import soundfile as s\nwrite = s.write\n"
    hook += "s.write = lambda file, x, *more, **named: write(file, x * 0.999, *more, **named)\n"
    (clone / "src/sitecustomize.py").write_text(hook)
    with clone.params() as params:
        params["experiments"]["mine"] = {"base": "dnn", "layers": 1}
    clone.run("dvc repro evaluate@mine-0 && dvc repro --single-item tables")
    sounds = [min((p / "work/demo/corpus").rglob("*.wav")).read_bytes() for p in (first, clone)]
    assert sounds[0] != sounds[1]
    assert table(clone)["status"].to_dict() == dict.fromkeys(("dnn", "cnn", "mine"), "scored")
    mine, dnn = (table(clone).loc[row] for row in ("mine", "dnn"))
    difference = mine["frame_f1_tuned"] - dnn["frame_f1_tuned"]
    assert mine["frame_f1_tuned_diff"] == pytest.approx(difference, abs=1e-5)


def use_own_recordings(project):
    for name, split in (("Demo1", "train"), ("DemoX", "dev"), ("DemoY", "test")):
        shutil.copytree(project / "work/demo/corpus" / name / "MUS", project / "data/mine" / split)
    with project.params() as params:
        params["corpora"]["mine"] = {"reader": "folder", "title": "", "path": "data/mine"}
        params["corpora"]["mine"]["align"] = False
        params["corpus"] = "mine"
        del params["experiments"]["cnn"]


def test_corpora_coexist_through_gc_push_and_pull(project, tmp_path):
    weights = (project / "work/demo/train/dnn-0/weights.safetensors").read_bytes()
    use_own_recordings(project)
    project.run(f"dvc repro train@dnn-0 && dvc remote add --local -d store {tmp_path / 'store'}")
    project.run("dvc gc -w -f && dvc push && rm -rf .dvc/cache work/demo models/*/*/")
    project.run("dvc pull --allow-missing")
    assert (project / "models/mine/dnn-0/weights.safetensors").exists()
    with project.params() as params:
        params["corpus"] = "demo"
    assert f"dnn-0:   0{TRAINING}" not in project.run("dvc repro train@dnn-0")
    assert (project / "work/demo/train/dnn-0/weights.safetensors").read_bytes() == weights


def test_a_queued_experiment_finds_the_users_data_and_shards(project):
    use_own_recordings(project)
    project.run("dvc repro shards && git add -A && git commit -qm mine")
    project.run("dvc exp run --queue -n wide -S experiments.dnn.units=80 tables")
    assert "computing 0 of 6 shards" in project.run("dvc exp run --run-all")
    shown = json.dumps(json.loads(project.run("dvc exp show --json")))
    assert '"name": "wide"' in shown
    assert '"frame_f1_tuned": ' in shown
    assert "units 80" in project.run("git show $(dvc exp list --sha-only):results/mine/table1.md")


def test_export_and_shipping(project, recording, piece):
    (project / "data/pianos/own").mkdir(parents=True)
    (project / "data/rooms").mkdir()
    for pitch, velocity, start, length in piano(500).table[1::9]:
        wave = np.pad(piano(500).sound[start : start + length], (RATE // 2, 0))
        soundfile.write(project / f"data/pianos/own/{pitch:03}_{velocity:03}.wav", wave, RATE)
    for name in ("hall", "unheard"):
        soundfile.write(project / f"data/rooms/{name}.flac", acoustics.invent_room(7), 16_000)
    shutil.copytree(project / "work/demo/corpus/Demo1", project / "data/midi")
    brief = {"steps": 2, "batch": 1, "clip_seconds": 1, "learning_rate": 1e-5, "dev_batches": 1}
    with project.params() as params:
        params["experiments"]["tuned"] = {"model": "semicrf", "init": "shipped", **brief}
        params["shipping"] = {
            "leg": {"base": "tuned", "augment": True, "mix": {"sampled": 1.0}},
            "next": {"base": "leg", "init": "leg"},
        }
        params.update(export=["tuned"], ship=["next"], library={"held_out": ["unheard"]})
    project.run(SNAKEMAKE + " ship work/demo/onnx/tuned.onnx")
    for model in ("onnx/tuned.onnx", "ship/next/model.onnx"):
        heard = Transcriber(project / "work/demo" / model).transcribe(recording)
        assert agreement(piece[0], heard) > 0.85
    library = Library.load(project / "work/demo/ship/next.npz")
    assert (len(library.pianos), len(library.rooms), len(library.music)) == (1, 1, 2)
    assert np.abs(library.pianos[0].sound[: RATE // 20]).max() > 10_000  # The lead-in is gone.
    (run,) = json.loads((project / "work/demo/plan/train/next/recipe.json").read_text())["runs"]
    assert run["seed"] != run["parent"]["seed"]  # Each leg hears new clips.
