import shutil
import zipfile

import numpy as np
import pytest
from project import PARAMS
from stages import Stages, copy_recording

from pianoscribe.corpus import maps
from pianoscribe.corpus.splits import shuffled
from pianoscribe.errors import PianoscribeError
from pianoscribe.formats.envelope import DamagedFile
from pianoscribe.formats.files import read_json
from pianoscribe.formats.labels import read_labels
from pianoscribe.formats.midi_reader import read_midi
from pianoscribe.formats.midi_writer import midi_bytes
from pianoscribe.notes import piano_roll
from pianoscribe.shards import Corpus, Shard

PIECES = {"AkPnBcht": ["a_1", "b-2", "only"], "ENSTDkAm": ["a_1", "c"], "ENSTDkCl": ["c", "b-2"]}


@pytest.fixture
def source(built, tmp_path):
    """The demo's recordings under MAPS's names."""
    sounds = iter(sorted((built / "corpus").rglob("*.wav")))
    for piano, pieces in PIECES.items():
        (folder := tmp_path / "maps" / piano / "MUS").mkdir(parents=True)
        for piece, sound in zip(pieces, sounds, strict=False):
            for suffix in (".wav", ".mid", ".txt"):
                shutil.copy(sound.with_suffix(suffix), folder / f"MAPS_MUS-{piece}_{piano}{suffix}")
    return tmp_path / "maps"


def stages_on(source, reader="maps", **settings):
    corpus = {"reader": reader, "title": "t", "path": str(source), **settings}
    return Stages(source.parent, PARAMS | {"corpora": {"demo": corpus}})


def manifest(source, reader="maps", **settings):
    return stages_on(source, reader, **settings).corpus()


def splits(found):
    return {entry["name"]: entry["split"] for entry in found["recordings"]}


def test_no_piece_is_in_two_splits(source):
    found = manifest(source)
    by_piece = {(entry["piece"], entry["split"]) for entry in found["recordings"]}
    assert sorted(piece for piece, _ in by_piece) == ["a_1", "b-2", "c", "only"]
    assert [name for name, split in splits(found).items() if split == "train"] == [
        "MAPS_MUS-only_AkPnBcht"
    ]
    assert len(found["unused"]) == 2
    assert list(splits(manifest(source, leaky=True)).values()).count("train") == 3
    assert any(splits(manifest(source, split_seed=seed)) != splits(found) for seed in range(1, 6))


def test_zips_and_older_layouts_read_like_the_folder(source):
    (zips := source.parent / "zips").mkdir()
    for file in source.rglob("*.*"):
        piano = file.parts[-3]
        name = f"{piano}{1 + ('-c_' in file.name)}" if piano == "ENSTDkAm" else piano
        with zipfile.ZipFile(zips / f"{name}.zip", "a") as archive:
            archive.write(file, f"{piano}/{piano}/MUS/{file.name}")
    contents = [
        [(entry["name"], entry["split"], entry["content"]) for entry in manifest(s)["recordings"]]
        for s in (source, zips)
    ]
    assert contents[0] == contents[1]
    (zips / "ENSTDkCl.zip").write_bytes((zips / "ENSTDkCl.zip").read_bytes()[:5000])
    with pytest.raises(PianoscribeError, match=r"ENSTDkCl\.zip: a broken zip"):
        manifest(zips)


def test_broken_recordings_stop_the_run_until_excluded(source):
    cut, lone = (source / f"{p}/MUS/MAPS_MUS-c_{p}" for p in maps.REAL)
    cut.with_suffix(".wav").write_bytes(cut.with_suffix(".wav").read_bytes()[:90_000])
    lone.with_suffix(".txt").unlink()
    with pytest.raises(
        PianoscribeError, match=rf"{cut.name}: .*truncated.*\n.*{lone.name}: no note"
    ):
        manifest(source)
    for seed in range(9):  # Until the excluded piece is not all of dev.
        if shuffled(["a_1", "b-2", "c"], seed)[0] != "c":
            break
    assert len(manifest(source, exclude=[cut.name, lone.name], split_seed=seed)["excluded"]) == 2
    with pytest.raises(PianoscribeError, match="names no recording of this corpus: typo"):
        manifest(source, exclude=["typo"])


def test_the_split_from_the_literature(source, takes):
    copy_recording(takes[7], source / "MAPS_MUS-other_AkPnBcht", (".wav", ".mid", ".txt"))
    found = manifest(source, split="literature")
    assert sorted(splits(found).values()) == ["dev", *["test"] * 4, "train"]
    assert all((split == "test") == ("ENSTD" in name) for name, split in splits(found).items())
    assert len(found["unused"]) == 2


def test_a_split_given_as_a_file(source):
    table = source.parent / "split.csv"
    table.write_text("Name,Split\nonly,train\nc,Validation\nMAPS_MUS-a_1_ENSTDkAm,test\n")
    found = manifest(source, split_file=str(table))
    assert sorted((e["piece"], e["split"]) for e in found["recordings"]) == [
        ("a_1", "test"),
        *[("c", "dev")] * 2,
        ("only", "train"),
    ]
    for line, message in (("a_1,train", "the same piece"), ("d,test", "line 5: no recording")):
        (bad := source.parent / "bad.csv").write_text(table.read_text() + line)
        with pytest.raises(PianoscribeError, match=message):
            manifest(source, split_file=str(bad))


@pytest.fixture
def folder(takes, tmp_path):
    def fill(**names):
        """From the number of a take, as `t0`, to the names that it gets."""
        for take, places in names.items():
            for place in places.split():
                copy_recording(takes[int(take[1:])], tmp_path / "mine" / place)
        return tmp_path / "mine"

    return fill


def test_folder_of_pairs(folder):
    source = folder(t0="a", t1="hall/A", t2="b", t3="c", t4="d copy")
    for seed in range(4):
        found = splits(manifest(source, "folder", split_seed=seed, align=False))
        assert set(found.values()) == {"train", "dev", "test"}
        assert (found["a"], found["d"]) == (found["hall/A"], found["copy"])
    (source / "b.mid").unlink()
    with pytest.raises(PianoscribeError, match="b: no MIDI file beside"):
        manifest(source, "folder", align=False)


@pytest.mark.parametrize("dev", ["dev", "validation", "Val", "valid_set"])
def test_top_folders_fix_the_split_of_a_piece(folder, dev):
    source = folder(t0="train/c", t1="hall/c", t2=f"{dev}/d", t3=f"{dev}/e", t4="test/f", t5="f")
    found = splits(manifest(source, "folder", align=False))
    assert [found[name] for name in ("hall/c", f"{dev}/d", f"{dev}/e", "f")] == [
        *("train", "dev", "dev", "test")
    ]


def test_leaks_are_refused_by_name(folder):
    source = folder(t0="train/a", t1="dev/b", t2="test/c", t3="train/c")
    with pytest.raises(PianoscribeError, match=r"train/c: in train, but the same piece.* test/c"):
        manifest(source, "folder", align=False)
    assert len(splits(manifest(source, "folder", align=False, leaky=True))) == 4
    with pytest.raises(PianoscribeError, match="train/z: in train, but the same file as dev/b"):
        manifest(folder(t1="train/z"), "folder", align=False, leaky=True)


def test_labels_are_aligned_or_refused(folder, takes, capsys):
    source = folder(t0="train/late", t1="dev/b", t2="test/c")
    true = read_midi(source / "train/late.mid")
    (source / "train/late.mid").write_bytes(midi_bytes(true.shifted(0.2)))
    stages = stages_on(source, "folder").data()
    (report,) = [line for line in capsys.readouterr().out.splitlines() if "offset" in line]
    assert report.startswith("train/late: its labels were given an offset of -0.")
    (shard,) = Corpus.open(stages.work / "shards/index.json").train
    np.testing.assert_allclose(shard.labels().notes.onset, true.notes.onset, atol=0.01)
    shutil.copy(takes[5].with_suffix(".mid"), source / "dev/b.mid")
    with pytest.raises(PianoscribeError, match="dev/b: its labels do not match its audio"):
        stages.corpus()


def test_maestro_follows_its_csv(source):
    sounds = sorted(file.relative_to(source) for file in source.rglob("*.wav"))
    official = ["train", "validation", "test"]
    lines = [f"{s},{f.with_suffix('.mid')},{f}" for s, f in zip(official, sounds, strict=False)]
    (source / "maestro-v3.0.0.csv").write_text(
        "\n".join(["split,midi_filename,audio_filename", *lines])
    )
    assert list(splits(manifest(source, "maestro")).values()) == ["train", "dev", "test"]
    (source / sounds[1]).unlink()
    with pytest.raises(PianoscribeError, match="line 3: there is no"):
        manifest(source, "maestro")


def test_shards_are_cached_by_content_and_parameters(source, built, capsys):
    def computed(**features):
        stages = stages_on(source)
        stages.params["features"] = features
        stages.data()
        return capsys.readouterr().out

    assert "computing 5 of 5" in computed()
    assert "computing 0 of 5" in computed()
    for file in sorted((built / "corpus/DemoY/MUS").iterdir())[-3:]:
        shutil.copy(file, source / f"MAPS_MUS-new_AkPnBcht{file.suffix}")
    assert "computing 1 of 6" in computed()
    shard = next((source.parent / "work/scratch/shards").glob("*.h5"))
    whole = shard.read_bytes()
    for damaged in (whole[:50_000], whole[:50_000] + bytes(8) + whole[50_008:]):
        shard.write_bytes(damaged)
        with pytest.raises(DamagedFile, match="rebuilds it"):
            Shard(shard, {})
        assert "computing 1 of 6" in computed()
        assert shard.read_bytes() == whole
    assert "computing 6 of 6" in computed(hop=256)


def test_a_shard_holds_aligned_features_and_the_original_notes(built):
    entry = read_json(built / "corpus/manifest.json")["recordings"][0]
    opened = Corpus.open(built / "shards/index.json")
    shard = next(
        s for s in opened.train + opened.dev + opened.test if s.entry["name"] == entry["name"]
    )
    notes = read_labels(*(built / "../.." / entry[key] for key in ("midi", "notelist"))).notes
    assert shard.labels().notes.tolist() == notes.tolist()
    assert len(set(notes.velocity)) > 5
    cqt, roll = shard.cqt.read(), shard.roll.read()
    assert (roll == piano_roll(notes, len(cqt), 31.25)).all()
    fundamentals, keys = cqt[:, ::3], roll[:, 3:87] > 0
    assert fundamentals[keys].mean() > 8 * fundamentals[~keys].mean()
    np.testing.assert_array_equal(shard.cqt.read(-2, 1), np.vstack([np.zeros((2, 252)), cqt[:1]]))


def test_moving_dev_pieces_leaves_the_test_split(built):
    plain, moved = (Corpus.open(built / "shards/index.json", share) for share in (0, 0.5))
    assert (len(moved.train), len(moved.dev)) == (len(plain.train) + 1, len(plain.dev) - 1)
    assert [s.path for s in moved.test] == [s.path for s in plain.test]
