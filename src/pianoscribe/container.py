"""Decoding a sound or video file with PyAV, and noticing when it has been cut short."""

import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np

from pianoscribe.errors import PianoscribeError

Block = tuple[np.ndarray, int]
"""(channels, samples) float32, and their rate."""

OPTIONS = {
    "protocol_whitelist": "none",  # A playlist in disguise cannot open other files or addresses.
    "max_size": str(2**16),  # Large packets from WAV,
    "max_probe_packets": "2",  # of which few are searched for other formats.
}
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__ < "19" else {}
"""Before version 19, PyAV must be told to accept tags that are not UTF-8."""
SHORTFALL_SECONDS = 0.15
MP3_JUNK_PACKETS = 4
"""Tags between or after an MP3's frames reach the decoder as packets that it refuses."""
UNKNOWN_SIZES = (range(0x7FFF0000, 0x80010000), range(0xFFFF0000, 2**32 + 8))
"""What a recorder that writes to a pipe puts in a WAV header."""
UNREADABLE = "not readable as audio, or truncated"
LONGEST_OGG_PAGE = 65_307


def decode(path: Path) -> Iterator[Block]:
    """Yield the file's sound a second at a time."""
    if not path.is_file():
        cause = "not a regular file" if path.exists() else "there is no such file"
        raise PianoscribeError(f"{path}: {cause}")
    if not path.stat().st_size:
        raise PianoscribeError(f"{path}: it is empty")
    seconds = 0.0
    try:
        with path.open("rb") as file:
            if lacks_end(file):
                raise PianoscribeError(f"{path}: truncated; the end of the file is missing")
            with av.open(Nameless(file), "r", None, OPTIONS, **ANY_TAGS) as source:
                if (stream := source.streams.best("audio")) is None:
                    raise PianoscribeError(f"{path}: it has no sound")
                for block in blocks(source, stream):
                    seconds += block.samples / block.rate
                    yield block.to_ndarray().reshape(block.samples, -1).T.copy(), block.rate
                if seconds < (promised := promised_seconds(source, stream)) - SHORTFALL_SECONDS:
                    raise PianoscribeError(
                        f"{path}: truncated; it ends at {seconds:.1f} s of {promised:.1f} s"
                    )
    except (av.FFmpegError, ValueError) as error:
        cause = f"truncated or damaged at {seconds:.0f} s" if seconds else UNREADABLE
        raise PianoscribeError(f"{path}: {cause} ({getattr(error, 'strerror', error)})") from error


class Nameless:
    """A file without its name, so that the content alone decides the format."""

    def __init__(self, file: BinaryIO) -> None:
        self.file, self.read, self.tell = file, file.read, file.tell

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        try:
            return self.file.seek(offset, whence)
        except OSError:  # FFmpeg probes before the start of short files, and expects -1.
            return -1


def blocks(source: Any, stream: Any) -> Iterator[av.AudioFrame]:
    if stream.codec_context is None or not stream.rate:
        raise ValueError("no decoder knows its sound")
    converter = av.AudioResampler("flt", frame_size=stream.rate)
    forgiven = MP3_JUNK_PACKETS if source.format.name == "mp3" else 0
    for packet in source.demux(stream):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            if (forgiven := forgiven - 1) < 0:
                raise
            continue
        for frame in frames:
            frame.pts = None
            yield from converter.resample(frame)
    yield from converter.resample(None)


def promised_seconds(source: Any, stream: Any) -> float:
    """The sound's length where the file states it, or 0 where FFmpeg only estimates it."""
    kind = source.format.name.split(",")[0]
    if kind == "matroska":
        start = float((stream.start_time or 0) * stream.time_base)
        if stated := stream.metadata.get("DURATION"):
            return sum(60**i * float(x) for i, x in enumerate(stated.split(":")[::-1])) - start
        return (source.duration or 0) / av.time_base - start if len(source.streams) == 1 else 0.0
    # An MP3 starts late only if it has the header that also counts its frames.
    stated = kind in ("flac", "mov", "aiff", "caf") or (kind == "mp3" and stream.start_time)
    return float((stream.duration or 0) * stream.time_base) if stated else 0.0


def lacks_end(file: BinaryIO) -> bool:
    """For the formats whose length FFmpeg takes from what is left of them: WAV, AIFF and Ogg."""
    head, size = file.read(28).ljust(28, b"\0"), file.seek(0, os.SEEK_END)
    file.seek(max(0, size - 2 * LONGEST_OGG_PAGE))
    tail = file.read() if head.startswith(b"OggS") else b""
    file.seek(0)
    if tail:
        page = tail[tail.rfind(b"OggS\0") :].ljust(27, b"\0")
        body = page[27 : 27 + page[26]]
        return not page[5] & 4 or len(page) < 27 + page[26] + sum(body)
    fields = {b"RIFF": ("<I", 4), b"FORM": (">I", 4), b"RF64": ("<Q", 20)}
    if head[:4] not in fields:
        return False
    layout, offset = fields[head[:4]]
    (stated,) = struct.unpack_from(layout, head, offset)
    # Some writers count the first 8 bytes too, or forget a byte of padding.
    return stated > size + 1 and not any(stated in sizes for sizes in UNKNOWN_SIZES)
