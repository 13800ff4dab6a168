import numpy as np
import pytest
from server import serve, zipped

from pianoscribe.corpus import archive, maestro
from pianoscribe.corpus.maps import is_music
from pianoscribe.errors import PianoscribeError
from pianoscribe.formats.folders import files_below

noise = np.random.default_rng(0).bytes
MUSIC = {f"P/MUS/MAPS_MUS-piece{n}_P.wav": noise(100_000) for n in range(4)}
ZIP = zipped(MUSIC | {"P/ISOL/MAPS_ISOL_note_P.wav": noise(3_000_000)})


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(archive, "sleep", lambda seconds: None)


def download(server, folder):
    faults = archive.download(f"{server.url}/P.zip", folder, is_music)
    return faults, {str(f.relative_to(folder)): f.read_bytes() for f in files_below(folder)}


def test_only_the_music_is_fetched_and_only_once(tmp_path):
    with serve({"P.zip": ZIP}) as server:
        assert download(server, tmp_path) == ({}, MUSIC)
        assert server.sent < 600_000
        assert server.agent.startswith("pianoscribe")
        before = server.requests
        download(server, tmp_path)
        assert server.requests == before
        (tmp_path / min(MUSIC)).unlink()
        server.sent = 0
        assert download(server, tmp_path) == ({}, MUSIC)
        assert server.sent < 250_000


@pytest.mark.parametrize(
    "behaviour",
    [
        {"fault": lambda request: "drop" if request % 3 == 0 else None},
        {"fault": {1: "drop"}.get},
        {"fault": {1: "busy", 3: "busy"}.get},
        {"ranges": False},
        {"ranges": False, "fault": {2: "drop"}.get},
    ],
    ids=["drops", "drops the index", "429", "ignores ranges", "ignores ranges and drops"],
)
def test_a_bad_server_still_gives_whole_files(tmp_path, behaviour):
    with serve({"P.zip": ZIP}, **behaviour) as server:
        assert download(server, tmp_path) == ({}, MUSIC)
    assert sum(file.stat().st_size for file in tmp_path.rglob("*") if file.is_file()) < 401_000


def test_a_wrong_crc_names_the_member_and_keeps_none_of_it(tmp_path):
    with serve({"P.zip": ZIP[:5000] + b"?" + ZIP[5001:]}) as server:
        faults, files = download(server, tmp_path)
    assert "CRC" in faults[min(MUSIC)]
    assert sorted(files) == sorted(MUSIC)[1:]


@pytest.mark.parametrize(("files", "fault"), [({}, None), ({"P.zip": ZIP}, "drop")])
def test_a_hopeless_download_ends_with_a_message(tmp_path, files, fault):
    with serve(files, lambda _: fault) as server, pytest.raises(PianoscribeError, match="failed"):
        download(server, tmp_path)


@pytest.mark.parametrize("name", ["../MAPS_MUS-x_P.wav", "{tmp}/MAPS_MUS-x_P.wav"])
def test_members_cannot_leave_their_folder(tmp_path, name):
    (tmp_path / "P.zip").write_bytes(zipped({name.format(tmp=tmp_path): b"x"}))
    with pytest.raises(PianoscribeError, match="outside its folder"):
        archive.unpack(tmp_path / "P.zip", tmp_path / "cache", is_music)
    assert not list(tmp_path.rglob("*.wav"))


def test_oversized_members_are_refused_before_any_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_MEMBER_BYTES", 1000)
    with serve({"P.zip": ZIP}) as server, pytest.raises(PianoscribeError, match="over the limit"):
        download(server, tmp_path)
    assert not files_below(tmp_path)


def test_maestro_downloads(tmp_path):
    table = "split,midi_filename,audio_filename\ntest,2004/a.midi,2004/a.wav\n"
    members = {"m/maestro-v3.0.0.csv": table, "m/2004/a.midi": "", "m/2004/a.wav": ""}
    with serve({"m.zip": zipped(members)}) as server:
        settings = maestro.Settings(reader="maestro", title="", url=f"{server.url}/m.zip")
        (found,) = maestro.find(settings, tmp_path, tmp_path, tmp_path).recordings
    assert (found.name, found.split, found.audio) == ("a", "test", f"{tmp_path}/m/2004/a.wav")
