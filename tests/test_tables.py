"""Tables never show a score under other settings or recordings than those that made it."""

import shutil

import numpy as np
import pytest
from project import PARAMS
from stages import Stages, copy_recording

from pianoscribe import models
from pianoscribe.errors import PianoscribeError
from pianoscribe.formats import files
from pianoscribe.formats.files import read_json, write
from pianoscribe.formats.midi_reader import read_midi
from pianoscribe.formats.midi_writer import midi_bytes
from pianoscribe.models import dnn
from pianoscribe.notes import Performance
from pianoscribe.stages import sources
from pianoscribe.training import loop

pytestmark = pytest.mark.xdist_group("tables")
PLACES = ("train/a", "train/b", "dev/c", "test/NA", "test/e")
FOLDER = {"reader": "folder", "title": "mine", "path": "mine", "align": False}


@pytest.fixture(scope="module")
def published(takes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    for take, place in zip(takes, PLACES, strict=False):
        copy_recording(take, folder / "mine" / place)
    rows = {"a": PARAMS["experiments"]["dnn"], "b": {"base": "a", "units": 32}}
    stages = Stages(folder, PARAMS | {"corpora": {"demo": FOLDER}, "experiments": rows})
    return stages.data().build("a", "b").tables()


@pytest.fixture
def stages(published, tmp_path):
    return published.copy(tmp_path)


@pytest.fixture
def clone(stages):
    """Has the tables, but none of the runs."""
    for folder in (stages.work / "train", stages.work / "runs", stages.folder / "models"):
        shutil.rmtree(folder)
    return stages


def statuses(stages):
    return stages.plan().tables().table()["status"].to_dict()


def test_published_rows_come_back_as_they_were(published, clone):
    clone.tables()
    for file in published.results.iterdir():
        assert (clone.results / file.name).read_text() == file.read_text()
    assert published.table("recordings")["piece"].eq("NA").sum() == 2


def test_an_edited_row_is_marked_and_the_others_stand(published, stages):
    before = published.table()
    stages.rows["b"]["units"] = 16
    stages.rows["c"] = {"base": "b", "layers": 1}
    stages.plan().build("c")
    assert statuses(stages) == {"a": "scored", "b": "settings changed", "c": "scored"}
    table = stages.table()
    assert table.loc["a", "frame_f1_tuned"] == before.loc["a", "frame_f1_tuned"]
    assert np.isnan([table.loc["b", "frame_f1_tuned"], table.loc["c", "frame_f1_diff"]]).all()
    assert "Since: units 32 → 16." in stages.text()
    assert "b" not in read_json(stages.results / "metrics.json")
    shutil.rmtree(stages.work / "runs/b-0")
    stages.rows["b"]["units"] = 32
    assert statuses(stages) == {"a": "scored", "b": "scored", "c": "settings changed"}
    assert stages.table().loc["b", "frame_f1_tuned"] == before.loc["b", "frame_f1_tuned"]


def test_a_changed_default_is_a_changed_setting(clone, monkeypatch):
    class Deeper(dnn.DnnSettings):
        layers: int = 4

    monkeypatch.setattr(dnn.Model, "Settings", Deeper)
    assert set(statuses(clone).values()) == {"settings changed"}


def test_older_code_keeps_its_score_and_is_named(published, clone, monkeypatch):
    digest_of = sources.digest_of
    monkeypatch.setattr(
        sources, "digest_of", lambda m: "new" if m == "models.dnn" else digest_of(m)
    )
    assert set(statuses(clone).values()) == {"scored"}
    assert list(clone.table()["frame_f1"]) == list(published.table()["frame_f1"])
    assert "Made by older code: a and b at none." in clone.text()
    assert "older code" not in published.text()


def test_only_rows_scored_on_the_same_recordings_are_paired(stages, takes, capsys):
    copy_recording(takes[6], stages.folder / "mine/test/new")
    stages.data().build("b")
    assert "holds this run's model already" in capsys.readouterr().out
    assert statuses(stages) == {"a": "scored on other recordings", "b": "scored"}
    assert stages.table()["frame_f1_diff"].isna().all()
    assert "scored on other recordings" in stages.report().read_text()
    copy_recording(takes[7], stages.folder / "mine/train/more")
    assert set(statuses(stages.data()).values()) == {"trained on other recordings"}


def test_a_changed_starting_file_is_noticed(stages):
    start = stages.folder / "start.safetensors"
    shutil.copy(stages.work / "train/a-0/weights.safetensors", start)
    stages.rows["c"] = {"base": "a", "init": start.name, "steps": 2}
    assert statuses(stages.plan().build("c"))["c"] == "scored"
    shutil.copy(stages.work / "train/c-0/weights.safetensors", start)
    assert statuses(stages)["c"] == "init changed"


def test_init_may_name_a_row_which_is_then_trained_first(clone):
    clone.rows["c"] = {"base": "a", "init": "a", "steps": 1, "learning_rate": 1e-9}
    assert statuses(clone.plan().build("c"))["c"] == "scored"
    assert clone.table().loc["c", "frame_f1_tuned_diff"] == pytest.approx(0, abs=1e-3)
    clone.rows["c"] = clone.rows["a"] | clone.rows["c"] | {"base": None}
    clone.rows["a"]["steps"] = 61
    assert statuses(clone)["c"] == "init changed"


@pytest.mark.parametrize("loss", ["set_gradients", "dev_loss"])
def test_a_row_that_diverges_is_marked(stages, monkeypatch, loss):
    stages.rows["b"]["units"] = 16
    stages.rows["c"] = {"base": "b", "init": "b"}
    monkeypatch.setattr(loop, loss, lambda *arguments: np.nan)
    stages.plan().build("b", "c")
    step = 1 if loss == "set_gradients" else 20
    expected = {"a": "scored", "b": f"diverged at step {step}", "c": "its `init` diverged"}
    assert statuses(stages) == expected
    assert list(stages.table()["frame_f1"].isna()) == [False, True, True]
    assert expected["b"] in stages.report().read_text()


def test_an_interrupt_leaves_the_tables_as_they_were(published, stages, monkeypatch):
    def interrupt(path, content, written=[]):  # noqa: B006
        if len(written) == 9:
            raise KeyboardInterrupt
        written.append(write(path, content))

    stages.rows["b"]["units"] = 16
    stages.plan()
    monkeypatch.setattr(files, "write", interrupt)
    with pytest.raises(KeyboardInterrupt):
        stages.tables()
    contents = [{f.name: f.read_text() for f in s.results.iterdir()} for s in (stages, published)]
    assert contents[0] == contents[1]


def test_seeds_and_features_for_each_row(stages, capsys):
    stages.params["seeds"] = [0, 1]
    stages.rows["a"]["seeds"] = [0]
    stages.rows["b"]["seeds"] = [1, 5, 6]
    stages.rows["mel"] = {"base": "a", "features": {"kind": "mel"}}
    stages.rows["mel-too"] = {"base": "mel", "units": 8}
    stages.data().build("a", "b", "mel").tables()
    assert "computing 5 of 10 shards" in capsys.readouterr().out
    table = stages.table()
    assert table["seeds"].to_dict() == {"a": 1, "b": 3, "mel": 1}
    assert list(stages.table("runs").loc["b", "seed"]) == [1, 5, 6]
    assert table.loc["b", "frame_f1_tuned_sd"] > 0
    assert table.loc["mel", "about"] == "a with features.kind cqt → mel"
    assert table.loc["mel", "frame_f1_tuned_diff"] != 0
    assert "Not run on this corpus: mel-too." in stages.text()


def test_further_test_sets_and_rows_that_do_not_train(stages, takes):
    copy_recording(takes[6], stages.folder / "hall/x")
    stages.params["corpora"]["hall"] = FOLDER | {
        "path": "hall",
        "title": "a hall",
        "all_test": True,
    }
    stages.params["corpora"]["demo"]["test_sets"] = ["hall"]
    for name in ("NA", "e"):
        notes = read_midi(stages.folder / f"mine/test/{name}.mid").sounding().notes
        write(stages.folder / f"theirs/{name}.mid", midi_bytes(Performance(notes)))
    shutil.copy(stages.work / "runs/a-0/model.safetensors", stages.folder)
    stages.rows["shipped"] = {"weights": "shipped"}
    stages.rows["file"] = {"weights": "model.safetensors", "base": "a"}
    stages.rows["tool"] = {"midi": "theirs", "against": "shipped"}
    notes = stages.data().build("a", "shipped", "file", "tool").tables().table("notes")
    assert notes.loc["shipped", ["note_f1", "hall.note_f1"]].min() > 0.85
    assert list(notes["hall.note_f1"][:5].isna()) == [False, True, False, False, True]
    assert notes.loc["tool", "note_f1"] == 1
    assert notes.loc["tool", "note_f1_diff"] == pytest.approx(
        1 - notes.loc["shipped", "note_f1"], abs=1e-5
    )
    assert (
        stages.table().loc["file", ["frame_f1_tuned_diff", "hall.frame_f1_tuned_diff"]].eq(0).all()
    )
    sustain = stages.table("pedals").query("source == 'ours' and pedal == 'sustain'")
    assert (sustain["activation_f1"] > 0).to_dict() == {"shipped": True, "tool": False}
    assert "Against shipped, tool is" in stages.text("notes")
    assert "Note F1 on hall" in stages.text("notes")

    (stages.folder / "theirs/e.mid").unlink()
    assert stages.tables().table("notes").loc["tool", "status"] == "given files changed"
    with pytest.raises(PianoscribeError, match=r"theirs: it has no test/e\.mid"):
        stages.build("tool")
    copy_recording(takes[0], stages.folder / "hall/heard")
    with pytest.raises(PianoscribeError, match="train/a: in train, but the same file as heard"):
        stages.corpus()


NOTE_MODEL = '''
import torch
from pianoscribe.models.notewise import NoteNetwork, NoteSettings


class Model(NoteNetwork):
    """Learns the mean pitch."""

    Settings = NoteSettings

    def __init__(self, settings, features):
        super().__init__(settings, features)
        self.pitch = torch.nn.Parameter(torch.zeros(1))

    def loss(self, batch):
        return (batch["notes"][..., 2] - self.pitch)[batch["present"]].abs().mean()

    def measure(self, performance):
        return {"error": abs(performance.notes.pitch - self.pitch.item()).mean()}
'''


def test_a_model_of_notes_is_one_file_and_needs_no_audio(stages, monkeypatch):
    write(stages.folder / "extra/mean_pitch.py", NOTE_MODEL)
    monkeypatch.setattr(models, "__path__", [*models.__path__, str(stages.folder / "extra")])
    own, file_of = stages.folder / "extra/mean_pitch.py", sources.file_of
    monkeypatch.setattr(sources, "file_of", lambda m: own if "mean_pitch" in m else file_of(m))
    for sound in (stages.folder / "mine").rglob("*.wav"):
        sound.unlink()
    stages.params["corpora"]["demo"]["audio"] = False
    short = {"model": "mean_pitch", "batch": 2, "learning_rate": 1.0, "steps": 2}
    stages.params["experiments"] = {"short": short, "long": {"base": "short", "steps": 99}}
    table = stages.data().build("short", "long").tables().table("measures")
    assert table.loc["long", "error"] < 20 < table.loc["short", "error"]
    assert table.loc["long", "error_diff_high"] < 0
    assert "Models of notes" in stages.report().read_text()
