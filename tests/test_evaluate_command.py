import io
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from pianoscribe.cli import main
from pianoscribe.files import write
from pianoscribe.midi import midi_bytes
from pianoscribe.notelist import notes_csv
from pianoscribe.notes import Performance, make_notes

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
