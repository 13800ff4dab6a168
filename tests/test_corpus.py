import shutil
import zipfile

import numpy as np
import pytest

from pianoscribe.corpus import maps
from pianoscribe.corpus.labels import read_labels
from pianoscribe.errors import PianoscribeError
from pianoscribe.files import read_json
from pianoscribe.notes import piano_roll
from pianoscribe.shards import Corpus, DamagedShard, Shard
from pianoscribe.stages import corpus, shards

PIECES = {"AkPnBcht": ["a_1", "b-2", "only"], "ENSTDkAm": ["a_1", "c"], "ENSTDkCl": ["c", "b-2"]}


@pytest.fixture(autouse=True)
def one_worker(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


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


def manifest(source, reader="maps", **settings):
    recipe = {"settings": {"reader": reader, "title": "t", "path": str(source), **settings}}
    out = source.parent / "out"
    corpus.main(recipe | {"folder": str(source), "source": {}}, source.parent / "scratch", out)
    return read_json(out / "manifest.json")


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
        if maps.shuffled(["a_1", "b-2", "c"], seed)[0] != "c":
            break
    assert len(manifest(source, exclude=[cut.name, lone.name], split_seed=seed)["excluded"]) == 2
    with pytest.raises(PianoscribeError, match="names no recording of this corpus: typo"):
        manifest(source, exclude=["typo"])


def test_folder_of_pairs(source):
    found = splits(manifest(source, "folder"))
    assert sorted(found.values()) == ["dev", "test", *["train"] * 5]
    for piano, split in zip(PIECES, ("train", "dev", "test"), strict=True):
        (source / piano).rename(source / split)
    assert all(name.startswith(split) for name, split in splits(manifest(source, "folder")).items())
    next(source.rglob("*.mid")).unlink()
    with pytest.raises(PianoscribeError, match="no MIDI file beside"):
        manifest(source, "folder")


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
        manifest(source)
        paths = (source.parent / name for name in ("out/manifest.json", "scratch", "shards"))
        shards.main({"features": features}, *paths)
        return capsys.readouterr().out

    assert "computing 5 of 5" in computed()
    assert "computing 0 of 5" in computed()
    for file in sorted((built / "corpus/DemoY/MUS").iterdir())[-3:]:
        shutil.copy(file, source / f"MAPS_MUS-new_AkPnBcht{file.suffix}")
    assert "computing 1 of 6" in computed()
    shard = next((source.parent / "shards").glob("*.h5"))
    whole = shard.read_bytes()
    for damaged in (whole[:50_000], whole[:50_000] + bytes(8) + whole[50_008:]):
        shard.write_bytes(damaged)
        with pytest.raises(DamagedShard, match="rebuilds it"):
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
    notes = read_labels(entry["midi"], entry["notelist"]).notes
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
