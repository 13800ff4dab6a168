"""The later stages in one process: a user's folder, fine-tuning, the library and the report."""

import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from project import PARAMS, ROOT
from ruamel.yaml import YAML
from sounds import piano

from pianoscribe.errors import PianoscribeError
from pianoscribe.files import read_json, write_json
from pianoscribe.stages.__main__ import run
from pianoscribe.synthesis import acoustics
from pianoscribe.synthesis.library import Library
from pianoscribe.synthesis.piano import RATE

pytestmark = pytest.mark.xdist_group("stages")
HOSTILE = "=<b onclick='x'>$\\frac$ | *a*"
BRIEF = {"steps": 2, "batch": 1, "clip_seconds": 1, "learning_rate": 1e-5, "dev_batches": 1}


def stage(*paths):
    run(*map(Path, paths))


@pytest.fixture(scope="module")
def work(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stages")
    for name, split in (("Demo1", "train"), ("DemoX", "dev"), ("DemoY", f"test/{HOSTILE}")):
        shutil.copytree(built / "corpus" / name / "MUS", folder / "mine" / split)
    (folder / "pianos/own").mkdir(parents=True)
    (folder / "rooms").mkdir()
    for pitch, velocity, start, length in piano(500).table[1::9]:
        wave = np.pad(piano(500).sound[start : start + length], (RATE // 2, 0))
        soundfile.write(folder / f"pianos/own/{pitch:03}_{velocity:03}.wav", wave, RATE)
    for name in ("hall", "unheard"):
        soundfile.write(folder / f"rooms/{name}.flac", acoustics.invent_room(7), 16_000)
    tuned = {"model": "semicrf", "init": "shipped", **BRIEF}
    params = PARAMS | {
        "corpus": "folder",
        "corpora": {"folder": {"reader": "folder", "title": HOSTILE, "path": "mine"}},
        "experiments": {"dnn": PARAMS["experiments"]["dnn"], "tuned": tuned},
        "ship": ["leg", "next"],
        "shipping": {
            "leg": {"base": "tuned", "augment": True, "mix": {"sampled": 1.0}},
            "next": {"base": "leg"},
        },
        "library": {"pianos": "pianos", "rooms": "rooms", "midi": "mine", "held_out": ["unheard"]},
    }
    YAML().dump(params, folder / "params.yaml")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("OMP_NUM_THREADS", "1")
        stage("params.yaml", "plan")
        stage("plan/corpus.json", "scratch", "corpus")
        stage("plan/shards.json", "corpus/manifest.json", "scratch", "shards")
        for row in params["experiments"]:
            trained, index = f"train/{row}-0", "shards/index.json"
            stage(f"plan/{trained}/recipe.json", index, "scratch", trained)
            stage(
                f"plan/evaluate/{row}.json",
                f"{trained}/weights.safetensors",
                index,
                f"runs/{row}-0",
            )
        stage("plan/tables.json", "corpus/manifest.json", "train", "runs", "results")
    return folder


@pytest.fixture(autouse=True)
def there(work, monkeypatch):
    monkeypatch.chdir(work)


def test_fine_tuning_starts_from_the_shipped_model():
    notes = pd.read_csv("results/notes.csv", index_col="experiment")
    assert notes.loc["tuned", "note_f1_low"] > 0.85
    assert notes.loc["Yan et al. 2021", "source"] == "published, on MAESTRO"
    assert list(pd.read_csv("results/table1.csv")["experiment"]) == ["dnn"]
    pedals = pd.read_csv("results/pedals.csv").query("source == 'ours' and pedal == 'sustain'")
    assert list(pedals["experiment"]) == ["tuned"]
    assert pedals["activation_f1"].item() > 0.5


def test_training_on_a_users_samples():
    stage("plan/library.json", "plan/pianos", "plan/rooms", "plan/midi", "library.npz")
    library = Library.load(Path("library.npz"))
    assert (len(library.pianos), len(library.rooms), len(library.music)) == (1, 1, 6)
    assert np.abs(library.pianos[0].sound[: RATE // 20]).max() > 10_000  # The lead-in is gone.
    stage("plan/train/leg/recipe.json", "shards/index.json", "scratch", "leg", "library.npz")
    assert read_json(Path("leg/training.json"))["steps"] == 2


def test_each_leg_hears_new_clips():
    seeds = {read_json(Path(f"plan/train/{leg}/recipe.json"))["seed"] for leg in ("leg", "next")}
    assert len(seeds) == 2


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_report_is_self_contained_and_names_stay_text():
    template = ROOT / "src/pianoscribe/report/page.html"
    stage("plan/report.json", template, "shards/index.json", "runs", "results")
    page = Page(Path("results/report.html").read_text())
    tags = [tag for tag, _ in page.tags]
    assert [tags.count(tag) for tag in ("table", "img", "audio", "script", "b")] == [4, 8, 4, 0, 0]
    links = [link for _, a in page.tags for link in (a.get("src"), a.get("href")) if link]
    assert all(link.startswith(("data:", "#")) for link in links)
    assert f"test/{HOSTILE}/" in page.text
    assert f"'{HOSTILE}" in set(pd.read_csv("results/recordings.csv")["piano"])
    assert not re.search(r"(?<!\\)[<*]", Path("results/table1.md").read_text())


def test_rows_not_built_here_are_kept_only_while_their_settings_hold(tmp_path):
    shutil.copytree("results", tmp_path / "results")
    shutil.copytree("runs/dnn-0", tmp_path / "runs/dnn-0")
    rest = ("corpus/manifest.json", "train", tmp_path / "runs", tmp_path / "results")
    stage("plan/tables.json", *rest)
    for table in Path("results").glob("*.csv"):
        assert (tmp_path / "results" / table.name).read_text() == table.read_text()
    recipe = read_json(Path("plan/tables.json"))
    recipe["rows"]["tuned"]["non_default"]["steps"] += 1
    write_json(tmp_path / "edited.json", recipe)
    stage(tmp_path / "edited.json", *rest)
    assert "tuned" not in set(pd.read_csv(tmp_path / "results/notes.csv")["experiment"])
    assert "Not run with their present settings: tuned." in (rest[-1] / "notes.md").read_text()


def test_a_stage_refuses_source_that_changed_since_the_plan():
    recipe = read_json(Path("plan/tables.json"))
    recipe["source"]["tabular"] = "as it was before an edit"
    write_json(Path("stale.json"), recipe)
    with pytest.raises(PianoscribeError, match=r"tabular\.py changed during the run"):
        stage("stale.json")
