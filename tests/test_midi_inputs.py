"""MIDI files as other programs write them, byte by byte. A beat has 100 ticks and lasts 0.5 s."""

import struct

import pytest

from pianoscribe.formats.midi_reader import read_midi

END = b"\0\xff\x2f\0"
TWO_NOTES = b"\0\x90\x3c\x50" + b"\x64\x80\x3c\0" + b"\0\x90\x40\x50" + b"\x64\x40\0"


def chunk(name, body):
    return name + struct.pack(">I", len(body)) + body


def smf(*tracks, division=100, kind=1, between=b""):
    header = chunk(b"MThd", struct.pack(">HHh", kind, len(tracks), division))
    return header + between + b"".join(chunk(b"MTrk", track + END) for track in tracks)


@pytest.fixture
def notes_of(tmp_path):
    def notes_of(content):
        (tmp_path / "x.mid").write_bytes(content)
        notes = read_midi(tmp_path / "x.mid").sounding().notes
        return [(round(on, 3), round(off, 3), pitch) for on, off, pitch, *_ in notes.tolist()]

    return notes_of


WHOLE = {
    "an impossible key": smf(b"\0\xff\x59\2\x14\xff" + TWO_NOTES),
    "a short time signature": smf(b"\0\xff\x58\1\4" + TWO_NOTES),
    "a bad SMPTE offset": smf(b"\0\xff\x54\5\xff\xff\xff\xff\xff" + TWO_NOTES),
    "sysex": smf(b"\0\xf0\3\x7e\xff\xf7" + TWO_NOTES),
    "an unknown chunk": smf(TWO_NOTES, between=chunk(b"XFIH", b"MTrk and more")),
    "padding": smf(TWO_NOTES) + b"\x1a" * 77,
    "no end of track": smf(TWO_NOTES)[: -len(END)],
    "RMID": b"RIFF\0\0\0\0RMIDdata\0\0\0\0" + smf(TWO_NOTES),
    "SMPTE timing": smf(TWO_NOTES, division=-25 * 256 + 8),
    "type 2": smf(TWO_NOTES[:8], TWO_NOTES[8:], kind=2),
    "on the drums' channel": smf(TWO_NOTES.replace(b"\x90", b"\x99").replace(b"\x80", b"\x89")),
}


@pytest.mark.parametrize("way", WHOLE)
def test_whole_notes_are_read(notes_of, way):
    assert notes_of(WHOLE[way]) == [(0, 0.5, 60), (0.5, 1, 64)]


def test_a_release_ends_only_the_older_of_two_strikes(notes_of):
    track = b"\0\x90\x3c\x50" + b"\x64\x3c\x50" + b"\x02\x3c\0" + b"\x62\x3c\0"
    assert notes_of(smf(track)) == [(0, 0.5, 60), (0.5, 1, 60)]


def test_sostenuto_holds_only_the_keys_that_were_down(notes_of):
    caught = TWO_NOTES[:4] + b"\x0a\xb0\x42\x7f" + b"\x5a\x80\x3c\0"
    assert notes_of(smf(caught + TWO_NOTES[8:] + b"\x64\xb0\x42\0")) == [(0, 1.5, 60), (0.5, 1, 64)]


@pytest.mark.parametrize(("pedal", "end"), [(b"\0", 0.5), (b"\x7f", 1)])
def test_all_notes_off_releases_keys_but_not_the_pedal(notes_of, pedal, end):
    track = b"\0\xb0\x40" + pedal + TWO_NOTES[:4] + b"\x64\xb0\x7b\0" + b"\x64\x40\0" + b"\x64\7\0"
    assert notes_of(smf(track)) == [(0, end, 60)]
