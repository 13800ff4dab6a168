"""Killed runs, second runs and full disks, on a tiny MAPS downloaded from a local server."""

import copy
import errno
import os
import shutil
import signal
import time
from pathlib import Path

import pandas as pd
import pytest
from project import PARAMS, Project
from server import serve, zipped

from pianoscribe.errors import describe
from pianoscribe.formats import files

SNAKEMAKE = "snakemake --cores 1"
PIANOS = {"Demo1": "AkPnBcht", "Demo2": "AkPnBsdf", "DemoX": "ENSTDkAm", "DemoY": "ENSTDkCl"}


@pytest.fixture
def zips(built):
    def members(demo, piano):
        found = sorted((built / "corpus" / demo / "MUS").iterdir())
        return {f"{piano}/MUS/{f.name.replace(demo, piano)}": f.read_bytes() for f in found}

    return {f"{piano}.zip": zipped(members(demo, piano)) for demo, piano in PIANOS.items()}


def kill_when(project, ready, meanwhile=lambda: None):
    process, deadline = project.start(SNAKEMAKE), time.monotonic() + 300
    try:
        while not ready():
            assert process.poll() is None, process.communicate()[0]
            assert time.monotonic() < deadline
            time.sleep(0.002)
        os.killpg(process.pid, signal.SIGSTOP)
        meanwhile()
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.communicate()
    with pytest.raises(ProcessLookupError):  # Until the system has reaped the whole group.
        while time.monotonic() < deadline:
            os.killpg(process.pid, 0)
            time.sleep(0.05)


def scores(project):
    names = ("table1", "notes", "recordings", "curves")
    return [pd.read_csv(project / f"results/maps/{name}.csv") for name in names]


def test_killed_three_times_gives_the_same_tables(zips, tmp_path):
    with serve(zips, {5: "stall"}.get) as server:
        params = copy.deepcopy(PARAMS) | {"corpus": "maps"}
        where = {"url": server.url + "/{piano}.zip", "pianos": list(PIANOS.values())}
        params["corpora"] = {"maps": {"reader": "maps", "title": "<i>tiny</i>", **where}}
        params["experiments"] = {"dnn": params["experiments"]["dnn"] | {"steps": 400}}
        project = Project.create(tmp_path, params)
        (project / "results/demo").mkdir(parents=True)
        (project / "results/demo/table1.csv").write_text("another corpus's")

        def second_run():
            assert "another run of the workflow" in project.run(SNAKEMAKE, fails=True)

        def second_dvc():
            assert "is busy" in project.run("dvc repro -s train@dnn-0", fails=True)

        def count(pattern):
            return len(list((project / "work/scratch").glob(pattern)))

        kill_when(project, server.stalled.is_set, second_run)
        kill_when(project, lambda: count("shards/*.h5"))
        assert count("shards/*.h5") < 8
        kill_when(project, lambda: count("checkpoints/*.safetensors"), second_dvc)
        assert not (project / "results/maps/table1.csv").exists()
        assert "resuming at step" in project.run(SNAKEMAKE)
        broken = scores(project)
        for folder in ("work", "data", "models", "results/maps", ".dvc/cache"):
            shutil.rmtree(project / folder)
        assert "resuming" not in project.run(SNAKEMAKE + " tables")
    for left, right in zip(broken, scores(project), strict=True):
        pd.testing.assert_frame_equal(left, right)
    assert (project / "results/demo/table1.csv").read_text() == "another corpus's"

    # A recording that the user removes is noticed, named, and leaves the table as it was.
    with project.params() as params:
        params["corpora"]["maps"]["path"] = "data/maps"
    project.run("dvc repro corpus")
    next((project / "data").rglob("*.txt")).unlink()
    output = project.run(SNAKEMAKE, fails=True)
    assert "no note file beside" in output.rpartition("Exiting because")[2]
    assert "Traceback" not in output
    pd.testing.assert_frame_equal(broken[0], scores(project)[0])


def test_a_full_disk_is_named_and_keeps_the_old_file(tmp_path, monkeypatch):
    def fill(path, content, write=Path.write_bytes):
        write(path, content[:2])
        raise OSError(errno.ENOSPC, "No space left on device")

    files.write(tmp_path / "table.csv", "old")
    monkeypatch.setattr(Path, "write_bytes", fill)
    with pytest.raises(OSError, match="No space") as caught:
        files.write(tmp_path / "table.csv", "new table")
    assert describe(caught.value) == f"{tmp_path}/table.csv: No space left on device"
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
