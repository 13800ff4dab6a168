"""However a recording was saved, the shipped model hears the same notes."""

import numpy as np
import pytest
import soundfile
import soxr
from sounds import RATE, agreement, encode

import pianoscribe
from pianoscribe import PianoscribeError
from pianoscribe.formats import audio
from pianoscribe.notes import Performance, select


def written(path, samples, rate=RATE, **options):
    soundfile.write(path, soxr.resample(samples, RATE, rate), rate, **options)
    return path


def hiss(samples):
    return np.random.default_rng(0).normal(size=samples).astype(np.float32)


SAME = {
    "8bit.wav": lambda p, x: written(p, x, subtype="PCM_U8"),
    "24bit.wav": lambda p, x: written(p, x, 96_000, subtype="PCM_24"),
    "32bit.wav": lambda p, x: written(p, x, 192_000, subtype="PCM_32"),
    "double.wav": lambda p, x: written(p, x, 22_050, subtype="DOUBLE"),
    "rf64.wav": lambda p, x: written(p, x, format="RF64"),
    "x.aiff": lambda p, x: written(p, x, 44_100),
    "x.flac": lambda p, x: written(p, x, 44_100),
    "x.ogg": lambda p, x: written(p, x, 44_100),
    "x.mp3": lambda p, x: encode(p, x, "libmp3lame", 44_100),
    "x.opus": lambda p, x: encode(p, x, "libopus"),
    "x.m4a": lambda p, x: encode(p, x, "aac", movflags="faststart"),
    "video.mp4": lambda p, x: encode(p, x, "aac", video=True),
    "video.mkv": lambda p, x: encode(p, x, "libopus", video=True),
    "dead.wav": lambda p, x: written(p, np.column_stack([0 * x, x])),
    "cancelling.wav": lambda p, x: written(p, np.column_stack([x, -x])),
    "six.wav": lambda p, x: written(p, np.outer(x, [1, -1, 0, 0, 0.5, -0.5])),
    "eleven.wav": lambda p, x: written(p, np.outer(x, np.ones(11))),
    "quiet.wav": lambda p, x: written(p, x * 1e-5, subtype="FLOAT"),
    "offset.wav": lambda p, x: written(p, x * 0.3 + 0.5),
    "flac.MP3": lambda p, x: written(p, x, format="FLAC"),
    "concat:a|b %d 'ü' 曲\n.WAV": lambda p, x: written(p, x, format="WAV"),
}


@pytest.mark.parametrize("name", SAME)
def test_same_notes(piece, clean, tmp_path, name):
    heard = pianoscribe.transcribe(SAME[name](tmp_path / name, piece[1]))
    assert agreement(clean, heard) >= 0.97


def test_8_khz(piece, clean, tmp_path):
    assert (
        agreement(clean, pianoscribe.transcribe(written(tmp_path / "x.wav", piece[1], 8000))) > 0.9
    )


def test_tags_and_piped_headers_are_not_damage(piece, tmp_path):
    mp3 = encode(tmp_path / "x.mp3", piece[1], "libmp3lame")
    mp3.write_bytes(mp3.read_bytes() + b"APETAGEX" + bytes(3000) + b"TAG" + bytes(125))
    wav = bytearray(written(tmp_path / "x.wav", piece[1]).read_bytes())
    wav[4:8] = wav[40:44] = b"\xff" * 4
    (tmp_path / "x.wav").write_bytes(wav)
    with soundfile.SoundFile(tmp_path / "latin.wav", "w", RATE, 1) as file:
        file.title = "Flugel"
        file.write(piece[1])
    tagged = (tmp_path / "latin.wav").read_bytes()
    (tmp_path / "latin.wav").write_bytes(tagged.replace(b"Flugel", "Flügel".encode("latin-1")))
    for name in ("x.mp3", "x.wav", "latin.wav"):
        assert audio.Audio.from_file(tmp_path / name).whole().seconds == pytest.approx(8, abs=0.05)


def test_a_playlist_opens_nothing_else(recording, tmp_path):
    (tmp_path / "list.wav").write_text(f"ffconcat version 1.0\nfile {recording.name}\n")
    with (
        pytest.MonkeyPatch.context() as patch,
        pytest.raises(PianoscribeError, match="not readable"),
    ):
        patch.chdir(tmp_path)
        pianoscribe.transcribe("list.wav")


@pytest.mark.parametrize("sound", [np.zeros(RATE * 5), hiss(RATE * 20), hiss(160), np.ones(1)])
def test_no_notes_where_there_is_no_piano(sound):
    heard = pianoscribe.transcribe(sound, RATE)
    assert (len(heard.notes), len(heard.sustain)) == (0, 0)


def test_silence_and_a_click_change_nothing_elsewhere(piece, clean):
    silence = np.zeros(64 * RATE, np.float32)
    silence[5 * RATE] = 300
    heard = pianoscribe.transcribe(np.concatenate([silence, piece[1], 0 * silence]), RATE)
    after = Performance(select(heard.notes, heard.notes.onset > 10))
    assert agreement(clean, after.shifted(-64)) >= 0.98


def test_arrays_of_any_shape_and_type(piece, clean):
    stereo = np.column_stack([piece[1], piece[1]])
    whole = (stereo * 32767).astype(np.int16)
    for array in (
        stereo,
        stereo.T,
        whole,
        whole.astype(int),
        whole.tolist(),
        piece[1].astype(float),
    ):
        assert agreement(clean, pianoscribe.transcribe(array, sample_rate=RATE)) >= 0.99
    for array, rate in ((stereo, None), (stereo[None], RATE), (stereo, 44), (stereo[:0], RATE)):
        with pytest.raises(PianoscribeError, match="the array"):
            pianoscribe.transcribe(array, rate)


def test_overlong_audio_is_refused(recording, monkeypatch):
    monkeypatch.setattr(audio, "MAX_SECONDS", 3)
    with pytest.raises(PianoscribeError, match="longer than the limit"):
        pianoscribe.transcribe(recording)
