"""Note lists, MAESTRO's csv and params.yaml, as people save them."""

import pytest
from project import ROOT

from pianoscribe.corpus.maestro import read_table
from pianoscribe.errors import PianoscribeError
from pianoscribe.notelist import read_notelist
from pianoscribe.params import load_params

NOTES = "OnsetTime\tOffsetTime\tMidiPitch\n0.5\t1.25\t60\n1.0\t2.0\t64\n"
TABLE = (
    "canonical_composer\tcanonical_title\tsplit\tmidi_filename\taudio_filename\n"
    'Fauré\t"Nocturne, No. 1; Lento"\tvalidation\ta.midi\ta.wav\n'
)
SAVED = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
}
TABULAR = SAVED | {
    "windows": lambda text: text.encode("cp1252"),
    "commas": lambda text: text.replace("\t", ",").encode(),
    "semicolons": lambda text: text.replace("\t", ";").encode(),
    "spaces": lambda text: text.replace("\t", "   ").encode(),
    "title": lambda text: f"My export\n{text}".encode(),
    "upper case": lambda text: (text[: (n := text.index("\n"))].upper() + text[n:]).encode(),
}


@pytest.mark.parametrize("way", TABULAR)
def test_tables_read_the_same(tmp_path, way):
    for name, text in (("notes.txt", NOTES), ("table.csv", TABLE), ("a.midi", ""), ("a.wav", "")):
        (tmp_path / name).write_bytes(TABULAR[way](text or "\n"))
    assert read_notelist(tmp_path / "notes.txt").tolist() == [
        (0.5, 1.25, 60, 64, 1),
        (1, 2, 64, 64, 1),
    ]
    (recording,) = read_table(tmp_path / "table.csv").recordings
    assert (recording.piece, recording.split) == ("Fauré: Nocturne, No. 1; Lento", "dev")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1\tsoon\t60", "offset 'soon' is not a number"),
        ("#N/A\t2\t60", "onset '#N/A' is not a number"),
        ("1\t2", "no value for pitch"),
        ("2\t1\t60", "the note ends before it starts"),
        ("1\t2\t261.6", "pitch '261.6' is not between"),
        ("nan\t2\t60", "onset 'nan' is not between"),
        ("1\t2\t60\t4", "more values than"),
    ],
)
def test_bad_rows_are_named(tmp_path, row, cause):
    (tmp_path / "notes.txt").write_text(NOTES + row)
    with pytest.raises(PianoscribeError, match=f"notes.txt, line 4: {cause}"):
        read_notelist(tmp_path / "notes.txt")


def edited(tmp_path, old, new):
    text = (ROOT / "params.yaml").read_text()
    assert old in text
    (tmp_path / "params.yaml").write_text(text.replace(old, new, 1))
    return tmp_path / "params.yaml"


@pytest.mark.parametrize("way", ["bom", "crlf", "blank lines"])
def test_params_read_the_same(tmp_path, way):
    (tmp_path / "params.yaml").write_bytes(SAVED[way]((ROOT / "params.yaml").read_text()))
    assert load_params(tmp_path / "params.yaml") == load_params(ROOT / "params.yaml")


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
        ("maps-subset: {steps:", "maps-subset: {step:", r"dnn.step: unknown key"),
        ("export: [semicrf]", "export: [dnn]", "export to ONNX"),
        ("  cnn-bce:", "  cnn bce;:", "pattern"),
        ("  hop: 512", "  hop: 512\n  hop: 256", r"line \d+"),
    ],
)
def test_bad_params_are_refused_by_name(tmp_path, old, new, message):
    with pytest.raises(PianoscribeError, match=message):
        load_params(edited(tmp_path, old, new))


def test_maps_has_the_papers_settings(tmp_path):
    rows = load_params(edited(tmp_path, "corpus: demo", "corpus: maps")).rows
    assert not any(row.changes for row in rows.values())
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
