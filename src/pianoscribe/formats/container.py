"""Opening a sound or video file with PyAV, and what FFmpeg can say of its length."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import av

from pianoscribe.errors import PianoscribeError

OPTIONS = {
    "protocol_whitelist": "none",  # A playlist in disguise cannot open other files or addresses.
    "max_size": str(2**16),  # Large packets from WAV,
    "max_probe_packets": "2",  # of which few are searched for other formats.
}
HEADER_ONLY = {"max_size": "4096", "max_probe_packets": "1", "probesize": "32"}
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__ < "19" else {}
"""Before version 19, PyAV must be told to accept tags that are not UTF-8."""
STATE_THEIR_LENGTH = ("aiff", "ape", "au", "flac", "flv", "matroska", "mov", "tta", "wv")
PLAIN_SAMPLES = ("aiff", "au", "caf", "w64", "wav")
PLACEHOLDER_BYTES = 0x7FFF0000
"""A recorder that cannot go back to a WAV's header states at least this size."""
TAG = re.compile(rb"^TAG|ID3[\x02-\x04]|APETAGEX|Xing|Info")
CHUNK = re.compile(rb"\0?[\w ]{4}(.{4})", re.DOTALL)
PACKET_FRAMES = 2**14
LEAST_SOUND_BYTES = 2048


class Nameless:
    """A file without its name, so that the content alone decides the format.

    FFmpeg trims a WAV's stated length to what the file holds; `endless` keeps it from doing so.
    """

    def __init__(self, file: BinaryIO, endless: bool) -> None:
        self.file, self.read, self.tell, self.endless = file, file.read, file.tell, endless

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if self.endless and whence == os.SEEK_END:
            return 2**40 + offset
        try:
            return self.file.seek(offset, whence)
        except OSError:  # FFmpeg probes before the start of short files, and expects -1.
            return -1


@contextmanager
def opened(path: Path, endless: bool = False) -> Iterator[Any]:
    """The file's sound, as a PyAV stream."""
    if not path.is_file():
        cause = "not a regular file" if path.exists() else "there is no such file"
        raise PianoscribeError(f"{path}: {cause}")
    if not path.stat().st_size:
        raise PianoscribeError(f"{path}: it is empty")
    with path.open("rb") as file:
        try:
            kind, options = ("wav", OPTIONS | HEADER_ONLY) if endless else (None, OPTIONS)
            source = av.open(Nameless(file, endless), "r", kind, options, **ANY_TAGS)
        except av.FFmpegError as error:
            raise PianoscribeError(f"{path}: not readable as audio ({error.strerror})") from error
        with source:
            if (stream := source.streams.best("audio")) is None:
                raise PianoscribeError(f"{path}: it has no sound")
            if stream.codec_context is None:
                raise PianoscribeError(f"{path}: not readable as audio (no decoder knows it)")
            yield stream


def kind_of(stream: Any) -> str:
    return stream.container.format.name.split(",")[0]


def origin_of(stream: Any) -> float:
    """The timestamp that a player shows as 0:00: that of the first sound or picture."""
    return (stream.container.start_time or 0) / av.time_base


def stated_end(path: Path, stream: Any) -> float | None:
    """When the sound should end, if the file states that and FFmpeg does not just estimate it."""
    kind, source = kind_of(stream), stream.container
    seconds = float((stream.duration or 0) * stream.time_base)
    if kind == "wav":
        with opened(path, endless=True) as untrimmed:
            seconds = float((untrimmed.duration or 0) * untrimmed.time_base)
        return seconds if seconds * (stream.bit_rate or 0) / 8 < PLACEHOLDER_BYTES else None
    if kind == "mp3":  # An estimate, made from the file's size, never implies a larger file.
        is_stated = seconds * (stream.bit_rate or 0) / 8 > 1.01 * path.stat().st_size
        return seconds if is_stated else None
    if kind not in STATE_THEIR_LENGTH:
        return None
    if seconds:
        return float((stream.start_time or 0) * stream.time_base) + seconds - origin_of(stream)
    if tag := stream.metadata.get("DURATION"):
        hours, minutes, rest = map(float, tag.split(":"))
        return 3600 * hours + 60 * minutes + rest - origin_of(stream)
    alone = len(source.streams) == 1 and source.duration
    return source.duration / av.time_base - origin_of(stream) if alone else None


def packets(path: Path, stream: Any) -> Iterator[av.Packet]:
    """The stream's packets, then those of the samples that a stale header does not count."""
    last = None
    for packet in stream.container.demux(stream):
        if packet.size:
            yield (last := packet)
    is_plain = kind_of(stream) in PLAIN_SAMPLES and stream.codec_context.name.startswith("pcm_")
    if is_plain and last is not None and last.pos is not None:
        frame_bytes = stream.bit_rate // (8 * stream.rate)
        timestamp = last.pts + last.duration
        for samples in samples_after(path, last.pos + last.size, frame_bytes):
            packet = av.Packet(samples)
            packet.pts, packet.duration = timestamp, len(samples) // frame_bytes
            timestamp += packet.duration
            yield packet


def samples_after(path: Path, position: int, frame_bytes: int) -> Iterator[bytes]:
    """The rest of the file, unless that is a tag or another chunk."""
    remaining = path.stat().st_size - position
    with path.open("rb") as file:
        file.seek(position)
        head = file.read(9)
        chunk = CHUNK.match(head)
        sizes = [int.from_bytes(chunk[1], "little"), int.from_bytes(chunk[1])] if chunk else []
        is_chunk = any(size <= remaining for size in sizes)
        if is_chunk or TAG.search(head) or remaining < LEAST_SOUND_BYTES:
            return
        file.seek(position)
        while len(data := file.read(PACKET_FRAMES * frame_bytes)) >= frame_bytes:
            yield data[: len(data) - len(data) % frame_bytes]
