"""Note lists, MAESTRO's csv and params.yaml, as people save them."""

import pytest
from project import ROOT

from pianoscribe.corpus.maestro import read_table
from pianoscribe.errors import PianoscribeError
from pianoscribe.formats.notelist import read_notelist
from pianoscribe.params.load import load_params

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


@pytest.mark.parametrize(
    "text",
    [
        "start_time_s,end_time_s,pitch_midi,velocity,pitch_bend\n0.5,1.25,60,70,1,1,0\n",
        "# onset,offset,note,velocity\n0.500000\t1.250000\t60.000000\t70.000000\n",
    ],
    ids=["basic-pitch", "onsets-and-frames"],
)
def test_other_tools_note_lists(tmp_path, text):
    (tmp_path / "notes.csv").write_text(text)
    assert read_notelist(tmp_path / "notes.csv").tolist() == [(0.5, 1.25, 60, 70, 1)]


@pytest.mark.parametrize("way", ["bom", "crlf", "blank lines"])
def test_params_read_the_same(tmp_path, way):
    (tmp_path / "params.yaml").write_bytes(SAVED[way]((ROOT / "params.yaml").read_text()))
    assert load_params(tmp_path / "params.yaml") == load_params(ROOT / "params.yaml")
