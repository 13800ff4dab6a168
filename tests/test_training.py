import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from project import PARAMS

from pianoscribe.batches import sounds
from pianoscribe.batches.base import batches_for
from pianoscribe.batches.clips import ClipBatches, events_of
from pianoscribe.batches.order import Order
from pianoscribe.errors import PianoscribeError
from pianoscribe.features.spectra import Spectra
from pianoscribe.formats.files import read_json
from pianoscribe.models.store import load_model, model_class
from pianoscribe.notes import SUSTAIN, Performance, make_notes
from pianoscribe.shards import Corpus
from pianoscribe.training import gradients, loop

DNN = PARAMS["experiments"]["dnn"]
SEMICRF = {
    **{"model": "semicrf", "width": 16, "dilations": [1, 2], "clip_seconds": 0.5, "augment": True},
    **{"batch": 1, "learning_rate": 0.01, "optimizer": "muon", "clip_percentile": 80},
    **{"schedule": "decay", "settle": 0.5, "steps": 30, "check_every": 20, "dev_batches": 1},
}


@pytest.fixture
def stages(demo, tmp_path):
    return demo.copy(tmp_path)


@pytest.fixture
def run(stages, tmp_path):
    """Trains afresh, and leaves the run in the folder `row`."""

    def run(settings, seed=0):
        shutil.rmtree(tmp_path / "models", ignore_errors=True)
        stages.params |= {"experiments": {"row": settings}, "seeds": [seed]}
        shutil.copytree(stages.plan().train(f"row-{seed}"), tmp_path / "row", dirs_exist_ok=True)
        return (tmp_path / "row/weights.safetensors").read_bytes()

    return run


def interrupt(run, settings, monkeypatch):
    def reseed(seed, step, device, original=loop.reseed):
        if step == 25:
            raise KeyboardInterrupt
        original(seed, step, device)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "reseed", reseed)
        run(settings)


@pytest.mark.parametrize(
    "settings",
    [DNN, SEMICRF, SEMICRF | {"optimizer": "adam"}, SEMICRF | {"side_by_side": 2, "settle": 1.0}],
    ids=["adam", "muon", "adam on convolutions", "side by side"],
)
def test_a_run_resumes_exactly_even_elsewhere(
    run, stages, settings, tmp_path_factory, monkeypatch, capsys
):
    unbroken = run(settings)
    interrupt(run, settings, monkeypatch)
    elsewhere = stages.copy(tmp_path_factory.mktemp("elsewhere")).plan()
    assert (elsewhere.train("row-0") / "weights.safetensors").read_bytes() == unbroken
    assert "resuming at step 20" in capsys.readouterr().out
    assert run(settings, seed=1) != unbroken


def test_batch_norm_stops_adapting_while_a_run_settles(run, tmp_path):
    run(SEMICRF)
    assert load_model(tmp_path / "row/weights.safetensors").trunk.norm.num_batches_tracked == 15


def test_batches_side_by_side_give_the_gradient_of_their_mean(built):
    corpus, cls = Corpus.open(built / "shards/index.json"), model_class("semicrf")
    model = cls(cls.Settings(**SEMICRF, precision="float32"), corpus.features).eval()
    data = batches_for(model, corpus.train, 0, False)
    batches = list(loop.load(data, range(3), 0, torch.device("cpu")))
    mean = sum(map(model.loss, batches)) / 3
    wanted = torch.autograd.grad(mean, list(model.parameters()))
    assert gradients.set_gradients(model, batches) == pytest.approx(mean.item())
    torch.testing.assert_close([p.grad for p in model.parameters()], list(wanted))


def test_data_workers_change_nothing(run, tmp_path):
    weights = []
    for workers in (0, 2):
        run(DNN | {"workers": workers})
        weights.append(load_model(tmp_path / "row/weights.safetensors").state_dict())
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_other_or_damaged_checkpoints_are_not_used(run, tmp_path, monkeypatch, capsys):
    unbroken = run(DNN)
    interrupt(run, DNN, monkeypatch)
    run(DNN | {"dropout": 0.2})
    assert "resuming" not in capsys.readouterr().out
    (checkpoint,) = (tmp_path / "work/scratch/checkpoints").iterdir()
    checkpoint.write_bytes(checkpoint.read_bytes()[:-4] + b"oops")
    assert run(DNN) == unbroken
    assert "damaged" in capsys.readouterr().out


def test_stops_early_and_keeps_the_best(run, built, tmp_path):
    run(DNN | {"steps": 5000, "check_every": 10, "patience": 3, "precision": "float32"})
    summary, curve = (
        read_json(tmp_path / "row/training.json"),
        pd.read_csv(tmp_path / "row/curve.csv"),
    )
    assert summary["kept_step"] + 30 == summary["steps"] < 5000
    model = load_model(tmp_path / "row/weights.safetensors")
    dev = batches_for(model, Corpus.open(built / "shards/index.json").dev, 0, False)
    assert loop.dev_loss(model, dev, torch.device("cpu")) == pytest.approx(
        curve["dev_loss"].min(), 1e-4
    )


def test_budget_in_epochs_and_starting_weights(run, tmp_path):
    run(DNN | {"steps": None, "epochs": 3})
    assert read_json(tmp_path / "row/training.json")["epochs"] == 3
    start = shutil.copy(tmp_path / "row/weights.safetensors", tmp_path / "start.safetensors")
    run(DNN | {"steps": 1, "learning_rate": 1e-9, "init": str(start)})
    after = load_model(tmp_path / "row/weights.safetensors").state_dict()
    torch.testing.assert_close(after, load_model(start).state_dict())
    with pytest.raises(PianoscribeError, match="not of this row's model and size"):
        run(DNN | {"units": 7, "init": str(start)})


@pytest.mark.parametrize("counts", [[1], [5, 0, 7], [360, 640]])
def test_an_epoch_visits_everything_once(counts):
    order, total = Order(counts, 0), sum(counts)
    everything = [(index, item) for index, count in enumerate(counts) for item in range(count)]
    assert sorted(order.draw(0, total)) == sorted(order.draw(1, total)) == everything
    assert total == 1 or order.draw(0, total) != order.draw(1, total)


def test_events_round_to_frames_and_cross_the_edges():
    notes = make_notes([-1, 0.22, 0.51, 0.52, 0.9], [0.2, 0.23, 0.52, 0.7, 5], 21, 70)
    targets = events_of(Performance(notes, np.array([[0.1, 0.4]])), 10, 10)
    assert targets["events"].tolist() == [
        [0, -1, 2],
        [0, 2, 3],
        [0, 5, 7],
        [0, 9, 10],
        [SUSTAIN, 1, 4],
    ]
    assert targets["remainders"][1] == pytest.approx([0.2, -0.7])
    assert targets["known"][-2:].tolist() == [True, False]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"mix": {"invented": 1.0}},
        {"phone": 1.0},
        {"cut": 1.0, "fade": 1.0},
        {"mix": {"invented": 1.0}, "cut": 1.0, "quirks": 1.0, "virtuosic": 1.0},
        {"mix": {"invented": 1.0}, "lone_notes": 1.0, "line_out": 1.0},
    ],
    ids=["corpus", "rendered", "phone", "faded", "hard", "lone"],
)
def test_augmented_clips_keep_their_labels(built, monkeypatch, settings):
    monkeypatch.setattr(sounds, "INVENTED_PIANOS", 1)
    shards = Corpus.open(built / "shards/index.json").train
    source = sounds.Sounds(sounds.SoundSettings(**settings), None)
    batch = ClipBatches(shards, 0, 16, 64, Spectra(), source)[0]
    track, start, _ = batch["events"].T
    inner = (track % 90 > 25) & (track % 90 < 87) & (start > 4) & (start < 59)
    (clip, key), start = np.divmod(track[inner], 90), start[inner]
    level = batch["input"][..., 6]  # The middle window, on the key's own band.
    # Out of digital silence, the logarithm rises most when the window's edge first meets a note.
    level = level.clip(np.median(level[clip, start + 1, key]) - 1.5)

    def rise(frames=0, keys=0):
        at = start + frames
        return (level[clip, at + 1, key + keys] - level[clip, at - 1, key + keys]).mean()

    assert rise() > 0.4
    assert rise() > max(rise(frames=2), rise(frames=-2), rise(keys=1), rise(keys=-1))
