import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from pianoscribe.cli import main
from pianoscribe.formats.files import write
from pianoscribe.formats.midi_writer import midi_bytes
from pianoscribe.formats.notelist import notes_csv
from pianoscribe.notes import Performance, make_notes
from pianoscribe.synthesis.compose import compose

KEYS = Performance(make_notes([0, 1], [0.2, 1.2], [60, 64], [50, 90]), np.array([[0.1, 3]]))


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a", "=b()"):
        write(tmp_path / f"truth/2004/{name}.MIDI", midi_bytes(KEYS))
    write(tmp_path / "ours/a.csv", notes_csv(KEYS.sounding().notes))
    write(tmp_path / "ours/=b().mid", midi_bytes(Performance(KEYS.notes[:1])))


def evaluate(*arguments):
    return CliRunner().invoke(main, ["evaluate", *arguments], catch_exceptions=False)


def test_references_are_extended_by_default():
    def f1(*options):
        result = evaluate("ours/a.csv", "truth/2004/a.MIDI", "--format", "json", *options)
        return json.loads(result.stdout)["mean"]["note_offset_f1"]

    assert (f1(), f1("--extend", "none"), f1("--extend", "none", "--first", "0.2")) == (1, 0, 1)


def test_folders_as_csv_and_table():
    result = evaluate("ours", "truth", "--format", "csv")
    table = pd.read_csv(io.StringIO(result.stdout), index_col="recording")
    assert table["note_recall"].to_dict() == {"2004/=b()": 0.5, "2004/a": 1, "(mean)": 0.75}
    assert "0.7500" in evaluate("ours", "truth").stdout.splitlines()[-1]
    assert "\n'=b()," in evaluate("ours", "truth/2004", "--format", "csv").stdout


def test_unpaired_and_broken_files_are_named(tmp_path):
    for name in ("ours/extra.mid", "truth/missing.txt", "ours/=b().mid"):
        write(tmp_path / name, "nonsense")
    result = evaluate("ours", "truth", "--format", "json")
    assert (result.exit_code, list(json.loads(result.stdout)["recordings"])) == (1, ["2004/a"])
    for message in ("extra.mid: no reference", "missing.txt: no estimate", "=b().mid: not a"):
        assert message in result.stderr


def scored(estimate, reference, *options):
    write(Path("estimate.mid"), midi_bytes(estimate))
    write(Path("reference.mid"), midi_bytes(reference))
    result = evaluate("estimate.mid", "reference.mid", "--format", "json", *options)
    return json.loads(result.stdout)["mean"], result.stderr


@pytest.mark.parametrize(("offset", "drift"), [(0.2, 0), (37.5, 0.004), (-1.5, -0.0005)])
def test_align_finds_offset_and_drift(offset, drift):
    reference = compose(120, np.random.default_rng(0)).shifted(2)
    estimate = reference.shifted(offset, 1 + drift)
    scores, remark = scored(estimate, reference)
    assert scores["note_f1"] < 0.3
    assert "--align would raise its note F1 to 1.00" in remark
    scores, remark = scored(estimate, reference, "--align")
    assert (scores["note_f1"], scores["offset"]) == pytest.approx((1, offset), abs=1e-3)
    assert scores["drift"] == pytest.approx(drift, abs=1e-5)
    assert f"an offset of {offset:+.3f} s" in remark


def test_another_piece_gets_no_advice_to_align():
    scores, remark = scored(*(compose(60, np.random.default_rng(seed)) for seed in (0, 1)))
    assert (scores["note_f1"] < 0.3, remark) == (True, "")


def test_an_estimate_without_pedal_has_missed_it():
    assert scored(Performance(KEYS.notes), KEYS)[0]["sustain_activation_f1"] == 0


def test_100_000_notes_on_one_pitch():
    onsets = np.arange(100_000) * 0.04
    for name, late in (("reference", 0), ("estimate", 0.01)):
        write(Path(f"{name}.csv"), notes_csv(make_notes(onsets + late, onsets + 0.03, 60)))
    result = evaluate("estimate.csv", "reference.csv", "--format", "json")
    assert json.loads(result.stdout)["mean"]["note_offset_f1"] == 1
