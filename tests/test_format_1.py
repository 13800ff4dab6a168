"""What was stored by the release of format 1 opens whole. That release wrote `format1/`."""

import shutil
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest
import torch
from ruamel.yaml import YAML
from stages import Stages

from pianoscribe import Transcriber
from pianoscribe.batches.base import batches_for
from pianoscribe.formats.files import read_json
from pianoscribe.models.store import load_model
from pianoscribe.params.load import load_params
from pianoscribe.shards import Corpus

STORED = Path(__file__).parent / "format1"
LOSSES = read_json(STORED / "losses.json")


@pytest.mark.parametrize("name", LOSSES)
def test_models_give_the_same_loss_on_the_stored_shards(name):
    model = load_model(STORED / f"models/{name}.safetensors")
    batch = batches_for(model, Corpus.open(STORED / "shards/index.json").test, 0, False)[0]
    loss = model.loss({key: torch.as_tensor(value) for key, value in batch.items()})
    assert loss.item() == pytest.approx(LOSSES[name], rel=1e-4)
    heard = Transcriber(STORED / f"models/{name}.safetensors").transcribe(
        STORED / "mine/dev/64.wav"
    )
    assert heard.notes.offset.max(initial=0) <= 0.6


def test_params_keep_their_meaning():
    rows = load_params(STORED / "released.yaml").rows
    cnn, lower = rows["cnn"].settings, rows["cnn-dropout-02"].settings
    assert (cnn.filters, cnn.dropout, cnn.steps, cnn.l2_layers) == (12, 0.1, 500, "dense")
    assert (lower.dropout, rows["leg-8"].settings.steps) == (0.2, 16300)


@pytest.mark.parametrize("is_edited", [False, True])
def test_results_are_migrated(tmp_path, is_edited):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    stages = Stages(tmp_path, YAML(typ="safe").load(STORED / "params.yaml"))
    stages.params["corpora"]["folder"]["align"] = False
    before = stages.table("notes")
    if is_edited:
        stages.rows["dnn"]["units"] = 9
    stages.corpus()
    for _ in ("from format 1", "from what that wrote"):
        after = stages.tables().table("notes")
        assert list(after.index[after["status"] == "settings changed"]) == (
            ["dnn"] if is_edited else []
        )
        kept = [name for name in LOSSES if name != "dnn" or not is_edited]
        assert set(after.loc[kept, "status"]) == {"scored"}
        columns = ["activation_f1", "note_f1", "frame_f1", "steps", "trained_at"]
        pd.testing.assert_frame_equal(after.loc[kept, columns], before.loc[kept, columns])
    assert before["activation_f1"][list(LOSSES)].max() > 0
    shutil.copytree(STORED / "results", tmp_path / "results", dirs_exist_ok=True)
    shutil.copy(tmp_path / "mine/dev/64.mid", tmp_path / "mine/train/60.mid")
    stages.corpus()
    assert "scored" not in set(stages.tables().table("notes")["status"])


@pytest.mark.parametrize(
    "name",
    [
        "features.cqt.CQT",
        "models.framewise.FrameNetwork",
        "models.framewise.FrameSettings",
        "models.framewise.output_layer",
        "crf.linear.LinearSemiCRF",
        "crf.general.SemiCRF",
    ],
)
def test_the_names_in_its_docs_are_where_they_were(name):
    module, _, attribute = name.rpartition(".")
    assert callable(getattr(import_module(f"pianoscribe.{module}"), attribute))
