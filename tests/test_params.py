"""params.yaml: what is refused, and what each row is on each corpus."""

import numpy as np
import pytest
from project import ROOT

from pianoscribe.errors import PianoscribeError
from pianoscribe.params.load import load_params
from pianoscribe.params.rows import row
from pianoscribe.report.published import WANG

LAYOUT = load_params(ROOT / "params.yaml").layout


def edited(tmp_path, old, new):
    text = (ROOT / "params.yaml").read_text()
    assert old in text
    (tmp_path / "params.yaml").write_text(text.replace(old, new, 1))
    return tmp_path / "params.yaml"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("dropout: 0.3", "dropuot: 0.3", r"dnn-dropout-03.dropuot: unknown key.*'dropout'"),
        ("dropout: 0.3", "dropout: 1.5", r"dnn-dropout-03.dropout: .*less than 1"),
        ("units: 125", "units: true", r"dnn-units-125.units"),
        ("units: 125", "side_by_side: 2, settle: 1", r"dnn-units-125: .*no dropout"),
        ("settle: 1\n", "settle: 0.5\n", r"leg-3: .*needs `settle: 1`"),
        ("sampled: 0.65", "sampled: 0.95", r"leg-1.mix: .*more than 1"),
        ("cut: 0.2", "fade: 0.2", r"leg-3: .*`fade` needs `cut`"),
        ("window: 9", "window: 8", r"cnn-window-9.window: must be odd"),
        ("{base: dnn,", "{base: dmn,", r"base: 'dmn' is not defined"),
        ("{base: dnn,", "{base: dnn-dropout-03,", "circle"),
        ("model: dnn", "model: store", "no model 'store'"),
        ("corpus: demo", "corpus: mpas", r"corpus: 'mpas' is not defined"),
        ("seeds:", "seed:", r"seed: unknown key"),
        ("seeds: [0]", "seeds: [0, 0]", "listed twice"),
        ("leaky:", "leeky:", r"corpora.maps.leeky: unknown key"),
        ("bins: 252", "bins: 400", "above half"),
        ("bins: 252", "bins: 36", "too few"),
        ("times: {epochs: 0.6}", "step: 9", r"dnn.step: unknown key"),
        ("times: {epochs: 0.6}", "times: {epoch: 0.6}", r"times: 'epoch' is not defined"),
        ("times: {epochs: 0.6}", "times: {loss: 2}", "only numbers"),
        ("units: 125", "features: {kind: stft}", r"dnn-units-125.features.kind"),
        ("units: 125", "seeds: []", r"dnn-units-125.seeds"),
        ("units: 125", "init: dnn-units-125", "start from each other in a circle"),
        ("model: onsets_frames", "features: {kind: mel}", "only the frame models"),
        ("weights: shipped", "weights: shipped, steps: 3", "shipped.steps: unknown key"),
        ("[maestro-clips, smd]", "[smb]", r"test_sets: 'smb' is not defined"),
        ("export: [semicrf", "export: [dnn", "export to ONNX"),
        ("  cnn-bce:", "  cnn bce;:", "pattern"),
        ("  hop: 512", "  hop: 512\n  hop: 256", r"line \d+"),
    ],
)
def test_bad_params_are_refused_by_name(tmp_path, old, new, message):
    with pytest.raises(PianoscribeError, match=message):
        load_params(edited(tmp_path, old, new))


def test_maps_has_the_papers_settings(tmp_path):
    rows = load_params(edited(tmp_path, "corpus: demo", "corpus: maps")).rows
    assert not any(row.is_changed for row in rows.values())
    dnn, cnn = rows["dnn"].settings, rows["cnn"].settings
    assert (dnn.units, dnn.dropout, dnn.batch, dnn.epochs, dnn.patience) == (256, 0.2, 100, 50, 20)
    assert (cnn.dropout, cnn.l2, cnn.learning_rate, cnn.batch, cnn.epochs) == (
        0.5,
        1e-4,
        1e-4,
        256,
        65,
    )
    assert rows["cnn-bce-l2-half"].settings == cnn.model_copy(update={"loss": "bce", "l2": 5e-5})


def test_exponents_are_numbers(tmp_path):
    rows = load_params(edited(tmp_path, "learning_rate: 0.001", "learning_rate: 1e-3")).rows
    assert rows["dnn"].settings.learning_rate == 0.001


def settings(name, corpus, **rows):
    layout = LAYOUT.model_copy(update={"experiments": LAYOUT.experiments | rows})
    return row(layout, name, corpus).settings.model_dump()


@pytest.mark.parametrize("corpus", ["demo", "maps-subset", "folder"])
def test_each_ablation_differs_from_its_base_as_in_the_paper(corpus):
    def directions(name, corpus):
        own, base = settings(name, corpus), settings(LAYOUT.experiments[name]["base"], corpus)
        changed = [key for key in own if own[key] != base[key]]
        return {k: own[k] if isinstance(own[k], str) else own[k] > base[k] for k in changed}

    ablations = [name for name in WANG if "base" in LAYOUT.experiments[name]]
    assert len(ablations) == 10
    for name in ablations:
        assert directions(name, corpus) == directions(name, "maps") != {}


@pytest.mark.parametrize("corpus", LAYOUT.corpora)
def test_every_edit_to_a_number_takes_effect(corpus):
    edits = 0
    for name, table in LAYOUT.experiments.items():
        for key, value in table.items():
            if type(value) in (int, float) and value and key not in ("window", "clip_percentile"):
                factor = {"dropout": 1.5, "dev_to_train": 1.5, "run": 0.5}.get(key, 2)
                edited = settings(
                    name, corpus, **{name: table | {key: type(value)(value * factor)}}
                )
                assert np.sign(edited[key] - settings(name, corpus)[key]) == np.sign(factor - 1)
                edits += 1
    assert edits > 50


def test_a_row_that_fine_tunes_is_not_scaled():
    mine = {"base": "semicrf", "init": "shipped", "steps": 300, "learning_rate": 0.001}
    for corpus in ("demo", "folder"):
        resolved = settings("mine", corpus, mine=mine)
        assert (resolved["steps"], resolved["learning_rate"], resolved["width"]) == (300, 0.001, 64)
