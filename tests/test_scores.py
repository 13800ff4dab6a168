"""The notation model's data: ASAP's layout, a folder of scores, and the stages that use them."""

import numpy as np
import pytest
from project import PARAMS
from stages import Stages
from test_notation import waltz

from pianoscribe.corpus.entries import label_arrays
from pianoscribe.errors import PianoscribeError
from pianoscribe.formats.files import write
from pianoscribe.formats.midi_writer import midi_bytes
from pianoscribe.notation.musicxml import musicxml
from pianoscribe.notation.network import load_network
from pianoscribe.notation.notate import Choices, notate

ROW = {"model": "notation", "chords": 48, "width": 48, "batch": 6, "optimizer": "muon"}
ROW |= {"learning_rate": 0.015, "schedule": "decay", "steps": 100, "dev_batches": 1, "keep": "last"}


def test_asap_as_it_is_published_and_further_scores(tmp_path):
    played = waltz()
    score = notate(load_network(), played, Choices.of("3/4", "G"))
    written, staves = musicxml(score, ""), sorted(zip(played.notes.pitch, score.staff, strict=True))
    beats = [f"{t}\t{t}\t{'b' if n % 3 else 'db'}" for n, t in enumerate(1.5 + np.arange(37) / 2)]
    beats[0] += ",3/4,1"
    aligned = ["xml_id\tmidi_id\ttrack\tchannel\tpitch\tonset", "n999-1\tdeletion"]
    aligned += [f"n{i}-1\tn{i}\t0\t0\t{n.pitch}\t{n.onset}" for i, n in enumerate(played.notes)]
    table = ["folder,xml_score,midi_performance,performance_annotations,note_alignments"]
    folders = ("Bach/Prelude/bwv_846", "Beethoven/Piano_Sonatas/9-2_no_trio", "Schumann/Arabeske")
    for number, folder in enumerate(folders):
        midi = midi_bytes(played, str(number))
        files = {
            "s.musicxml": written,
            "p.mid": midi,
            "p.txt": "\n".join(beats),
            "a.tsv": "\n".join(aligned),
        }
        for name, content in files.items():
            write(tmp_path / "scores/asap" / folder / name, content)
        table.append(",".join([folder, *(f"{folder}/{name}" for name in files)]))
    write(tmp_path / "scores/asap/metadata.csv", "\n".join(table))
    write(tmp_path / "scores/mine/waltz.musicxml", written)
    corpus = {"reader": "scores", "title": "", "path": "scores"}
    stages = Stages(tmp_path, PARAMS | {"corpora": {"demo": corpus}})
    entries = stages.corpus()["recordings"]
    assert [entry["split"] for entry in entries] == ["train", "dev", "test", "train"]
    for entry in (entries[0], entries[-1]):
        with stages.inside():
            arrays = label_arrays(entry)
        assert (arrays["writing"]["phase"] == 0).all()
        read = zip(arrays["notes"]["pitch"], arrays["writing"]["staff"], strict=True)
        assert sorted(read) == staves
        bass = arrays["notes"]["onset"][arrays["notes"]["pitch"] < 50]
        np.testing.assert_allclose(
            arrays["beats"]["time"][arrays["beats"]["is_downbeat"] == 1], bass, atol=0.05
        )
        assert set(arrays["beats"][["numerator", "fifths"]].tolist()) == {(3, 1)}
    write(tmp_path / "scores/mine/cut.musicxml", written[:5000])
    with pytest.raises(PianoscribeError, match=r"mine/cut: .*not readable as a score"):
        stages.corpus()


def test_the_model_is_trained_scored_and_exported(demo, tmp_path):
    stages = demo.copy(tmp_path)
    stages.params["corpora"]["demo"]["scores"] = 18
    stages.params |= {"experiments": {"dnn": stages.rows["dnn"], "row": ROW}, "export": ["row"]}
    table = stages.data().build("dnn", "row").tables().table("notation")
    assert table.loc["row", ["beat_f1", "staff"]].min() > 0.8
    assert list(stages.table().index) == ["dnn"]
    assert "in 3 recordings" in stages.text("notation")
    stages.stage("@/plan/export/row.json @/runs/row-0/model.safetensors row.onnx")
    score = notate(load_network(tmp_path / "row.onnx"), waltz(), Choices())
    assert (score.staff == (waltz().notes.pitch <= 60)).mean() > 0.8
