"""Every model through the same loop, evaluator and transcriber."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import safetensors.torch
import soundfile
import torch
from project import PARAMS, ROOT
from sounds import RATE, agreement, play
from stages import Stages

from benchmarks.plain_cnn import plain_copy, windows
from pianoscribe import Transcriber
from pianoscribe.batches.clips import events_of
from pianoscribe.errors import PianoscribeError
from pianoscribe.features.cqt import CQT
from pianoscribe.formats.files import read_json, write
from pianoscribe.formats.midi_reader import read_midi
from pianoscribe.formats.midi_writer import midi_bytes
from pianoscribe.models.runtime import runtime_of
from pianoscribe.models.store import load_model, model_class, save_model
from pianoscribe.models.trunk import Unit
from pianoscribe.notes import Performance, make_notes
from pianoscribe.params.load import load_params
from pianoscribe.params.rows import SHIPPED_WEIGHTS, row
from pianoscribe.shards import Corpus
from pianoscribe.stages import export
from pianoscribe.transcription.onnx_runtime import load_onnx

LAYOUT = load_params(ROOT / "params.yaml").layout


def build(name, corpus="maps", **changes):
    settings = row(LAYOUT, name, corpus).settings.model_copy(update=changes)
    return model_class(settings.model)(settings, CQT())


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("dnn", 218_968),
        ("dnn-units-125", 74_213),
        # Batch norm has two parameters for each filter, and replaces the filter's bias.
        ("cnn", 1_462_738 + 100),
        ("cnn-window-9", 3_862_738 + 100),
        ("semicrf-poster", pytest.approx(9e6, rel=0.05)),
    ],
)
def test_published_sizes(name, count):
    assert sum(parameter.numel() for parameter in build(name, "maestro").parameters()) == count


@pytest.mark.parametrize("name", ["cnn", "cnn-window-9"])
def test_shared_convolutions_equal_each_window_alone(name):
    torch.manual_seed(0)
    model = build(name)
    runs = torch.randn(2, 14, 252)
    model(3 * runs + 1)  # Moves the batch norms off their neutral start.
    plain = plain_copy(model.eval()).eval()
    torch.testing.assert_close(
        model(runs).flatten(0, 1), plain(windows(runs, model.settings.window))
    )


def test_a_folded_batch_norm_computes_the_same():
    unit, x = Unit(4, 8, (3, 3), 2), torch.randn(2, 4, 9, 5)
    for parameter in unit.parameters():
        torch.nn.init.normal_(parameter)
    unit(3 * x + 1)
    torch.testing.assert_close(unit.eval()(x), torch.nn.Sequential(*unit)(x), atol=1e-4, rtol=1e-4)


def test_dropout_keeps_the_mean():
    model = build("cnn", dropout=0.3)
    dropped = model.drop(torch.ones(300, 1000))
    assert (dropped == 0).float().mean() == pytest.approx(0.3, abs=0.005)
    assert dropped.mean() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("layers", "shapes"),
    [("dense", [(1000, 1200), (200, 1000), (88, 200)]), ("output", [(88, 200)])],
)
def test_l2_reaches_only_the_chosen_kernels(layers, shapes):
    decayed, others = build("cnn", l2_layers=layers).parameter_groups()
    assert [tuple(p.shape) for p in decayed["params"]] == shapes
    assert (decayed["weight_decay"], others.get("weight_decay")) == (2e-4, None)


def test_a_row_that_starts_from_the_shipped_model_takes_its_shape():
    rows = LAYOUT.experiments | {"mine": {"base": "semicrf", "init": "shipped"}}
    settings = row(LAYOUT.model_copy(update={"experiments": rows}), "mine", "demo").settings
    shipped = load_model(SHIPPED_WEIGHTS).settings
    assert (settings.width, settings.dilations) == (shipped.width, shipped.dilations)
    assert settings.width != row(LAYOUT, "semicrf", "demo").settings.width


@pytest.mark.parametrize("loss", ["mse", "bce"])
def test_the_sounding_weight_scales_only_sounding_keys(loss):
    model = build("dnn", loss=loss).eval()
    batches = [{"cqt": torch.rand(4, 1, 252), "roll": torch.full((4, 1, 88), on)} for on in (0, 1)]
    silent, sounding = (model.loss(batch).item() for batch in batches)
    model.settings = model.settings.model_copy(update={"sounding_weight": 3})
    assert [model.loss(batch).item() for batch in batches] == pytest.approx([silent, 3 * sounding])


def test_the_sustain_weight_scales_only_the_sustain_pedal():
    model = build("semicrf", "demo").eval()
    played = Performance(make_notes(0.1, 0.4, 60), np.array([[0.2, 0.5]]), np.array([[0.1, 0.3]]))

    def loss(played, weight):
        model.settings = model.settings.model_copy(update={"sustain_weight": weight})
        batch = {name: torch.tensor(x) for name, x in events_of(played, 20, 31.25).items()}
        return model.loss(batch | {"input": torch.ones(1, 20, 98, 15)}).item()

    without, once, thrice = (loss(played, weight) for weight in (0, 1, 3))
    assert once > without
    assert thrice - without == pytest.approx(3 * (once - without), rel=1e-3)
    unknown = replace(played, sustain=None)
    assert loss(unknown, 3) == loss(unknown, 1)


def test_normalisation_is_the_training_splits_and_travels(built, tmp_path):
    shards = Corpus.open(built / "shards/index.json").train
    (model := build("dnn")).prepare(shards)
    save_model(model, tmp_path / "m.safetensors")
    loaded, values = (
        load_model(tmp_path / "m.safetensors"),
        np.vstack([s.cqt.read() for s in shards]),
    )
    scaled = (values - values.min()) / np.ptp(values)
    ours = (values - loaded.mean.numpy()) / loaded.span.numpy()
    np.testing.assert_allclose(ours, scaled - scaled.mean(0), atol=1e-5)


FRAMES = {"loss": "bce", "scaling": "log", "batch": 64, "run": 8, "steps": 150}
EVENTS = {"clip_seconds": 1, "batch": 2, "optimizer": "muon", "steps": 60, "schedule": "decay"}
TRUNK = EVENTS | {"width": 16, "dilations": [1, 2], "learning_rate": 0.03}
SMALL = {
    "cnn": FRAMES | {"filters": 6, "dense": [128], "learning_rate": 0.004},
    "bilstm": FRAMES | {"embedding": 128, "units": 16, "learning_rate": 0.01},
    "semicrf": TRUNK | {"steps": 120},
    "inner_product": TRUNK,
    "onsets_frames": TRUNK,
    "poster": EVENTS
    | {"channels": [4, 4], "units": 32, "scorer": 64, "plane": 4, "attributes": 16}
    | {"clip_seconds": 0.5, "learning_rate": 0.02, "steps": 150},
}


@pytest.mark.parametrize("model", SMALL)
def test_learns_a_recording_is_scored_and_transcribes(model, tmp_path):
    """Every split holds a take of one short piece, so that a few steps are enough."""
    onsets = np.arange(12) * 0.25 + 0.1
    played = Performance(make_notes(onsets, onsets + 0.2, [48, 60, 67] * 4, 80))
    for number, split in enumerate(("train", "dev", "test")):
        write(tmp_path / "mine" / split / "piece.mid", midi_bytes(played))
        soundfile.write(
            tmp_path / "mine" / split / "piece.wav", play(played, 3.2 + number / 99), RATE
        )
    corpus = {"reader": "folder", "title": "", "path": "mine", "leaky": True, "align": False}
    settings = {"model": model, "check_every": 30, "dev_batches": 1, "keep": "last", **SMALL[model]}
    params = PARAMS | {"corpora": {"demo": corpus}, "experiments": {"row": settings}}
    run = Stages(tmp_path, params).data().build("row").work / "runs/row-0"
    scores = pd.read_csv(run / "scores.csv", index_col="split").loc["test"]
    assert scores["note_f1"] == pytest.approx(
        agreement(played, read_midi(run / "midi/test/piece.mid"))
    )
    assert scores["note_f1"] > 0.7
    transcriber = Transcriber(run / "model.safetensors")
    assert transcriber.runtime.thresholds == read_json(run / "evaluation.json")["thresholds"]
    assert agreement(played, transcriber.transcribe(tmp_path / "mine/test/piece.wav")) > 0.7


def test_onnx_equals_torch_at_any_length(tmp_path):
    model = build("semicrf", "demo")
    model(torch.randn(2, 20, 98, 15))
    save_model(model, tmp_path / "m.safetensors")
    export.main({}, tmp_path / "m.safetensors", tmp_path / "m.onnx")
    in_torch, exported = runtime_of(model.eval()), load_onnx(tmp_path / "m.onnx", "cpu")
    for frames in (9, 300):
        features = np.random.default_rng(0).normal(size=(frames, 98, 15)).astype(np.float32)
        np.testing.assert_allclose(
            exported.network(features), in_torch.network(features), atol=1e-4
        )
    content = bytearray((tmp_path / "m.onnx").read_bytes())
    assert str(ROOT).encode() not in content
    content[len(content) // 2] ^= 1
    (tmp_path / "m.onnx").write_bytes(content)
    with pytest.raises(PianoscribeError, match="damaged"):
        Transcriber(tmp_path / "m.onnx")


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_model_files_are_checked_and_run_no_code(tmp_path):
    path = tmp_path / "m.safetensors"
    save_model(build("dnn"), path)
    whole = path.read_bytes()
    newer = safetensors.torch.save({}, {"pianoscribe": json.dumps({"format": 99})})
    for content, message in (
        (whole[:-9], "damaged"),
        (whole[:-9] + b"different", "checksum"),
        (pickle.dumps(Payload(tmp_path / "ran")), "not a pianoscribe file"),
        (newer, "newer pianoscribe"),
    ):
        path.write_bytes(content)
        with pytest.raises(PianoscribeError, match=message):
            load_model(path)
    assert not (tmp_path / "ran").exists()
