"""Every note comes at the time that a player shows, and lost sound is told."""

import math

import av
import numpy as np
import pytest
import soundfile
from sounds import RATE, agreement, encode

import pianoscribe
from pianoscribe import LostSoundWarning
from pianoscribe.formats.audio import Audio

pytestmark = pytest.mark.filterwarnings("error::pianoscribe.LostSoundWarning")


def remux(source, target, change):
    """Copy the packets. `change` moves each one of sound by so many seconds, or drops it."""
    with av.open(str(source)) as given, av.open(str(target), "w") as out:
        streams = {stream: out.add_stream_from_template(stream) for stream in given.streams}
        for packet in (packet for packet in given.demux() if packet.size):
            is_sound = packet.stream.type == "audio"
            delay = change(packet, float(packet.pts * packet.time_base)) if is_sound else 0
            if delay is not None:
                packet.pts = packet.dts = packet.pts + round(delay / packet.time_base)
                packet.stream = streams[packet.stream]
                out.mux(packet)
    return target


def assert_same(clean, heard, start=0.0, end=math.inf, delay=0.0):
    expected = clean.between(start, end).shifted(delay)
    assert len(expected.notes) >= 5
    assert agreement(expected, heard.between(start + delay, end + delay)) >= 0.9


@pytest.mark.parametrize(("name", "codec"), [("x.mkv", "libopus"), ("x.ts", "aac")])
def test_a_gap_moves_no_later_note(piece, clean, tmp_path, name, codec):
    whole = encode(tmp_path / f"whole-{name}", np.tile(piece[1], 2), codec)
    start = av.open(str(whole)).start_time / av.time_base
    path = remux(whole, tmp_path / name, lambda _, time: None if 3 <= time - start < 4 else 0)
    with pytest.warns(LostSoundWarning, match=rf"{name}: .*from 0:03\.0\d to 0:04\.0\d"):
        heard = pianoscribe.transcribe(path)
    assert_same(clean, heard, delay=8)
    assert_same(clean, heard, 0, 2.9)


def test_sound_that_starts_after_the_picture(piece, clean, tmp_path):
    whole = encode(tmp_path / "whole.mkv", piece[1], "libopus", video=True)
    late = remux(whole, tmp_path / "late.mkv", lambda _, time: 2)
    assert_same(clean, pianoscribe.transcribe(late), delay=2)


@pytest.mark.parametrize(
    ("name", "codec"),
    [("x.m4a", "aac"), ("x.mp3", "libmp3lame"), ("x.flac", "flac"), ("x.opus", "libopus")],
)
def test_damage_in_the_middle_is_told_and_moves_nothing(piece, clean, tmp_path, name, codec):
    path = encode(tmp_path / name, np.tile(piece[1], 2), codec)
    content = bytearray(path.read_bytes())
    middle = int(0.2 * len(content))
    content[middle : middle + 3000] = bytes(3000)
    path.write_bytes(content)
    with pytest.warns(LostSoundWarning, match=f"{name}: .*sound is lost from 0:0[23]"):
        heard = pianoscribe.transcribe(path)
    assert_same(clean, heard, delay=8)
    assert agreement(clean, heard.between(0, 8), "note_precision") >= 0.85


@pytest.mark.parametrize("rates", [(44_100, 44_100), (48_000, 22_050)])
def test_joined_mp3s(piece, clean, tmp_path, rates):
    parts = [encode(tmp_path / f"{n}.mp3", piece[1], "libmp3lame", r) for n, r in enumerate(rates)]
    tag = b"TAG" + bytes(125)
    (tmp_path / "joined.mp3").write_bytes(tag.join(part.read_bytes() for part in parts))
    heard = pianoscribe.transcribe(tmp_path / "joined.mp3")
    assert_same(clean, heard, 0, 7.9)
    # A player hears the encoder's padding between the two.
    delay = heard.notes.onset[heard.notes.onset > 8.2][0] - clean.notes.onset[0]
    assert 8 <= delay < 8.15
    assert_same(clean, heard, 0.2, delay=delay)


def test_a_change_of_rate(piece, tmp_path):
    rates = (48_000, 32_000)
    parts = [encode(tmp_path / f"{rate}.aac", piece[1], "aac", rate) for rate in rates]
    (tmp_path / "x.aac").write_bytes(b"".join(part.read_bytes() for part in parts))
    pitches = [
        set(part.notes.pitch)
        for heard in [pianoscribe.transcribe(tmp_path / "x.aac")]
        for part in (heard.between(0, 8), heard.between(8.2, 17))
    ]
    assert pitches[0] == pitches[1] == set(piece[0].notes.pitch)


@pytest.mark.parametrize(
    ("riff", "data"), [(3, 3), (0, 0), (8.01, 8)], ids=["stale", "zero", "too large"]
)
def test_a_wav_header_that_is_wrong(recording, clean, riff, data):
    content = bytearray(recording.read_bytes())
    content[4:8] = (36 + int(2 * RATE * riff)).to_bytes(4, "little")
    content[40:44] = int(2 * RATE * data).to_bytes(4, "little")
    recording.write_bytes(content)
    assert agreement(clean, pianoscribe.transcribe(recording)) == 1


def ogg_checksum(page):
    total = 0
    for byte in page:
        total ^= byte << 24
        for _ in range(8):
            total = (total << 1 ^ 0x04C11DB7 if total >> 31 else total << 1) & 0xFFFFFFFF
    return total


def test_an_ogg_without_its_end_flag(piece, clean, tmp_path):
    content = (path := encode(tmp_path / "x.opus", piece[1], "libopus")).read_bytes()
    page = bytearray(content[(last := content.rindex(b"OggS")) :])
    page[5], page[22:26] = 0, bytes(4)
    page[22:26] = ogg_checksum(page).to_bytes(4, "little")
    path.write_bytes(content[:last] + page)
    assert_same(clean, pianoscribe.transcribe(path))


@pytest.mark.parametrize("share", [0.5, 0.9])
@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("x.wav", "pcm_s24le", {}),
        ("rf64.wav", "pcm_s16le", {"rf64": "always"}),
        ("x.aiff", "pcm_s16be", {}),
        ("x.flac", "flac", {}),
        ("x.mp3", "libmp3lame", {}),
        ("x.m4a", "aac", {"movflags": "faststart"}),
        ("video.mp4", "aac", {"movflags": "faststart", "video": True}),
        ("video.mkv", "libopus", {"video": True}),
    ],
)
def test_a_cut_file_is_heard_as_far_as_it_goes(piece, tmp_path, name, codec, options, share):
    content = (path := encode(tmp_path / name, piece[1], codec, **options)).read_bytes()
    path.write_bytes(content[: int(len(content) * share)])
    audio = Audio.from_file(path)
    assert audio.lost == [pytest.approx((audio.seconds, 8), abs=0.1)]
    assert 8 * share - 2 < audio.seconds < 8 * share + 0.6


@pytest.mark.parametrize("codec", ["pcm_s16le", "libmp3lame", "libopus"])
def test_a_part_keeps_the_recordings_times(piece, clean, tmp_path, codec):
    name = {"pcm_s16le": "x.wav", "libmp3lame": "x.mp3", "libopus": "x.opus"}[codec]
    path = encode(tmp_path / name, np.tile(piece[1], 3), codec)
    heard = pianoscribe.transcribe(path, start=11, end=15.5)
    assert agreement(clean.shifted(8).between(11, 15.5), heard) >= 0.95
    assert 11 <= heard.notes.onset.min() < heard.notes.offset.max() <= 15.5


def test_a_part_reads_only_that_part(piece, tmp_path):
    sound = np.tile(piece[1], 5)
    sound[: 8 * RATE] = sound[-8 * RATE :] = np.nan
    soundfile.write(tmp_path / "x.wav", sound, RATE, "FLOAT")
    assert len(pianoscribe.transcribe(tmp_path / "x.wav", start=16, end=24).notes) > 10
    with pytest.raises(pianoscribe.PianoscribeError, match=r"ends before 0:41|no samples after"):
        pianoscribe.transcribe(piece[1], RATE, start=41)
