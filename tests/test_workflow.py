"""Both engines, end to end, on one tiny project. The tests share it and run in order."""

import json

import pandas as pd
import pytest
from project import Project

from pianoscribe.sources import PACKAGE, fingerprint

pytestmark = pytest.mark.xdist_group("workflow")
SNAKEMAKE, DVC = "snakemake --cores 2", "dvc repro"
RESULTS = {"tables", "report"}
DNN, CNN = ({f"train@{row}-0", f"evaluate@{row}-0"} for row in ("dnn", "cnn"))


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("project"))
    ran = project.stages_run(SNAKEMAKE)
    project.run("git add -A && git commit -qm built")
    return project, ran


@pytest.fixture
def project(first):
    return first[0]


def table(project, name="table1"):
    return pd.read_csv(project / f"results/demo/{name}.csv", index_col="experiment")


def test_snakemake_builds_everything_and_dvc_agrees(first):
    project, ran = first
    assert ran == {"corpus", "shards"} | DNN | CNN | RESULTS
    project.assert_nothing_to_do()
    assert table(project)[["steps", "paper_f1"]].values.tolist() == [[60, 0.6393], [60, 0.6527]]
    assert table(project)["frame_f1_tuned"].between(0.001, 1).all()
    tracked = project.run("git ls-files results work")
    assert "results/demo/table1.md" in tracked
    assert "report.html" not in tracked


def test_editing_a_row_retrains_it_alone_and_reverting_restores(project):
    before = table(project)
    with project.params() as params:
        params["experiments"]["dnn"]["dropout"] = 0.3
    assert project.stages_run(DVC) == DNN | RESULTS
    project.assert_nothing_to_do()
    assert "dnn.frame_f1_tuned" in project.run("dvc metrics diff")
    project.run("git checkout params.yaml")
    assert project.stages_run(SNAKEMAKE) <= RESULTS
    pd.testing.assert_frame_equal(
        table(project).drop(columns="commit"), before.drop(columns="commit")
    )
    assert "up to date" in project.run("dvc status")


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
    project.run("git checkout params.yaml")


def test_a_source_edit_reruns_what_imports_it_on_a_cluster(project):
    for name in ("models/dnn.py", "cli.py"):
        with (project / "src/pianoscribe" / name).open("a") as file:
            file.write("\nEDITED = True\n")
    (project / "submit").write_text('#!/bin/sh\nsh "$1" >> cluster.log 2>&1 &\necho $!\n')
    project.run(
        "snakemake --executor cluster-generic --cluster-generic-submit-cmd 'sh submit' --jobs 2"
        " --seconds-between-status-checks 1"
    )
    log = (project / "cluster.log").read_text()
    assert all(f"Running stage '{stage}'" in log for stage in DNN)
    assert not any(stage in log for stage in ("@cnn", "'shards'", "'corpus'"))
    project.assert_nothing_to_do()
    project.run("git checkout src")


def test_push_pull_and_plots(project, tmp_path):
    project.run(f"dvc repro && dvc remote add --local -d store {tmp_path} && dvc push")
    project.run("rm -rf .dvc/cache work && dvc pull")
    assert project.stages_run(SNAKEMAKE) == {"shards"}
    project.run("dvc plots show")
    assert "cnn-0" in (project / "dvc_plots/index.html").read_text()


def test_a_feature_edit_through_dvc_exp_reruns_all_below(project):
    ran = project.stages_run("dvc exp run -n fewer -S features.bins=216")
    assert ran == {"shards"} | DNN | CNN | RESULTS
    shown = json.dumps(json.loads(project.run("dvc exp show --json")))
    assert '"name": "fewer"' in shown


def test_a_new_row_and_seed_are_stages_and_a_removed_row_is_gone(project):
    with project.params() as params:
        params["seeds"] = [0, 1]
        del params["experiments"]["cnn"]
        params["experiments"]["mine"] = {"base": "dnn", "layers": 1}
    ran = project.stages_run("snakemake --cores 2 tables")
    assert {s for s in ran if "train" in s} == {"train@dnn-1", "train@mine-0", "train@mine-1"}
    dnn, mine = (row for _, row in table(project).iterrows())
    assert (mine.name, mine["seeds"]) == ("mine", 2)
    assert mine["frame_f1_tuned_sd"] > 0
    difference = mine["frame_f1_tuned"] - dnn["frame_f1_tuned"]
    assert mine["frame_f1_tuned_diff"] == pytest.approx(difference, abs=1e-5)


def test_recipes_follow_imports():
    training = fingerprint("stages.train", "models.cnn")
    assert {"training.loop", "models.framewise", "digests", "notes"} <= training.keys()
    assert not {"models.dnn", "midi", "metrics.scores", "report.tables"} & training.keys()
    # Code in a package's __init__ would run without being in any recipe.
    assert all(len(init.read_text().splitlines()) == 1 for init in PACKAGE.glob("*/__init__.py"))
