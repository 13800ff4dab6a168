"""A file's sound on a player's clock: blocks of samples, and the gaps between them."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np

from pianoscribe.errors import PianoscribeError
from pianoscribe.formats import container

JITTER_SECONDS = 0.05
"""Timestamps may stray this far from the count of samples without meaning anything."""
EXACT_SECONDS = 0.005
"""Likewise at the start, and after a packet that was refused."""
RESTART_SECONDS = 0.5
"""Timestamps that go back by more than this belong to a second file, joined to the first."""
LEAP_SECONDS = 10.0
"""As do those that leap ahead by more than this in a broadcast stream."""
SHORTFALL_SECONDS = 0.15
LARGEST_MP3_FRAME = 1441
SEEK_AHEAD_SECONDS = 1.0
"""Decoders need some sound before they give the right samples."""
EIGHT_BIT_NOISE = 1 / 256
"""Masks the tones that rounding to 8 bits adds, which would be heard as notes."""
UNSTAMPED = ("aac", "ac3", "eac3", "mp3")
"""Bare streams of frames, whose timestamps FFmpeg makes up by counting."""
SEEKABLE = (*container.PLAIN_SAMPLES, "flac", "matroska", "mov")
"""The others may be several files joined, so their earlier packets are counted, but not decoded."""


class Block(NamedTuple):
    planes: np.ndarray
    """(channels, samples) float32."""
    rate: int

    @property
    def seconds(self) -> float:
        return self.planes.shape[1] / self.rate


class Gap(NamedTuple):
    """Time without samples. At the end of a file it may be infinite, for want of a better idea."""

    seconds: float
    is_lost: bool
    """Whether there should have been sound, as there should not before a late start."""


def decode(path: Path, start: float = 0.0, end: float = math.inf) -> Iterator[Block | Gap]:
    """Yield all that lies from `start` to `end`, in blocks of up to a second."""
    with container.opened(path) as stream:
        yield from trimmed(Timeline(path, stream).play(start - SEEK_AHEAD_SECONDS), start, end)


def trimmed(parts: Iterator[Block | Gap], start: float, end: float) -> Iterator[Block | Gap]:
    now = 0.0
    for part in parts:
        first, last = max(start - now, 0), min(end - now, part.seconds)
        if first < last and isinstance(part, Gap):
            yield part._replace(seconds=last - first)
        elif isinstance(part, Block) and round(first * part.rate) < round(last * part.rate):
            samples = slice(round(first * part.rate), round(last * part.rate))
            yield part._replace(planes=part.planes[:, samples])
        if (now := now + part.seconds) >= end:
            return


class Timeline:
    def __init__(self, path: Path, stream: Any) -> None:
        self.path, self.stream, self.kind = path, stream, container.kind_of(stream)
        self.now = 0.0
        """How much has been given out."""
        self.shift = -container.origin_of(stream)
        """From a timestamp to the player's clock."""
        self.started = False
        self.blocks = Blocks()
        self.decoded_bytes = self.decoded_seconds = 0.0
        self.refused: list[av.Packet] = []
        """Since the last packet that gave sound."""

    def play(self, skip_until: float) -> Iterator[Block | Gap]:
        """Yield everything from time zero. What lies before `skip_until` may be one gap."""
        fault, is_cut = None, False
        try:
            for packet in self.packets_from(skip_until):
                yield from self.decode(packet)
                is_cut = packet.is_corrupt and self.kind in ("caf", "w64")
        except av.FFmpegError as error:
            fault = error
        yield from self.decode(None)
        yield from self.blocks.flush()
        if not self.started and skip_until <= 0 and (fault or self.refused):
            cause = fault.strerror if fault else "no packet can be decoded"
            raise PianoscribeError(f"{self.path}: not readable as audio ({cause})")
        stated = container.stated_end(self.path, self.stream)
        if stated is not None and stated > self.now + SHORTFALL_SECONDS and self.started:
            yield Gap(stated - self.now, is_lost=True)
        elif stated is None and (fault or is_cut or self.is_damaged()):
            yield Gap(math.inf, is_lost=True)

    def packets_from(self, skip_until: float) -> Iterator[av.Packet]:
        tick = float(self.stream.time_base)
        if skip_until > 0 and self.kind in SEEKABLE:
            target = min(skip_until, container.stated_end(self.path, self.stream) or math.inf)
            place = max(target - SEEK_AHEAD_SECONDS, 0) - self.shift
            self.stream.container.seek(int(place / tick), stream=self.stream)
        reached = 0.0
        for packet in container.packets(self.path, self.stream):
            if reached < skip_until and packet.pts is not None:
                reached = self.place(packet.pts * tick, reached) + (packet.duration or 0) * tick
                if reached < skip_until:
                    self.shift += self.hidden_seconds(packet)
                    continue
            yield packet
        if not self.started:
            self.now = reached

    def hidden_seconds(self, skipped: av.Packet) -> float:
        """The length of the damage that a packet too large for one MP3 frame must hold."""
        if self.kind != "mp3" or skipped.size <= LARGEST_MP3_FRAME or is_tag(skipped):
            return 0.0
        counted = float((skipped.duration or 0) * skipped.time_base)
        return 8 * skipped.size / self.stream.bit_rate - counted

    def place(self, timestamp: float, expected: float) -> float:
        """The player's time for a timestamp."""
        ahead = timestamp + self.shift - expected
        has_leapt = self.kind in ("mpeg", "mpegts") and expected > 0 and ahead > LEAP_SECONDS
        if has_leapt or (expected > 0 and ahead < -RESTART_SECONDS):
            self.shift -= ahead
        return timestamp + self.shift

    def decode(self, packet: av.Packet | None) -> Iterator[Block | Gap]:
        try:
            frames = self.stream.codec_context.decode(packet)
        except av.FFmpegError:
            if packet is not None:
                self.refused.append(packet)
            return
        for frame in frames:
            seconds = frame.samples / frame.rate
            tolerance = JITTER_SECONDS if self.started and not self.refused else EXACT_SECONDS
            late = self.lateness(frame)
            if late > tolerance:
                yield from self.blocks.flush()
                yield Gap(late, is_lost=(self.started and not self.is_join()) or self.is_damaged())
                self.now += late
            elif late < -max(JITTER_SECONDS, seconds):  # It overlaps what has been played.
                continue
            if packet is not None:
                self.decoded_bytes += packet.size / len(frames)
                self.decoded_seconds += seconds
            self.started, self.refused = True, []
            self.now += seconds
            yield from self.blocks.add(frame)

    def lateness(self, frame: av.AudioFrame) -> float:
        """By how long the frame belongs after the end of the one before."""
        if self.started and self.kind in UNSTAMPED:
            if self.kind == "mp3" and self.refused and not self.is_join():
                # Damage hides the frames within it, so only its size tells its length.
                damaged_bytes = sum(packet.size for packet in self.refused)
                return damaged_bytes * self.decoded_seconds / self.decoded_bytes
            return sum(float((p.duration or 0) * p.time_base) for p in self.refused)
        if frame.pts is None:
            return 0.0
        return self.place(frame.pts * float(self.stream.time_base), self.now) - self.now

    def is_damaged(self) -> bool:
        """Whether sound was refused. At an MP3's ends, that cannot be told from padding."""
        return bool(self.refused) and self.kind != "mp3" and not self.is_join()

    def is_join(self) -> bool:
        """Whether what was refused is only the tags between two files."""
        return any(map(is_tag, self.refused))


def is_tag(packet: av.Packet) -> bool:
    return bool(container.TAG.search(bytes(packet)))


class Blocks:
    """Gathers frames into blocks of a second, and starts afresh where their format changes."""

    def __init__(self) -> None:
        self.converter: av.AudioResampler | None = None
        self.format: tuple[str, str, int] | None = None

    def add(self, frame: av.AudioFrame) -> Iterator[Block]:
        own_format = (frame.format.name, frame.layout.name, frame.rate)
        if own_format != self.format:
            yield from self.flush()
            # PyAV cannot read the planes of eight channels or more.
            samples = "fltp" if frame.layout.nb_channels < 8 else "flt"
            self.converter = av.AudioResampler(samples, frame_size=frame.rate)
            self.format = own_format
        frame.pts = None
        yield from self.convert(frame)

    def flush(self) -> Iterator[Block]:
        yield from self.convert(None)
        self.converter = self.format = None

    def convert(self, frame: av.AudioFrame | None) -> Iterator[Block]:
        for block in self.converter.resample(frame) if self.converter else ():
            planes = block.to_ndarray()
            if not block.format.is_planar:
                planes = planes.reshape(block.samples, -1).T.copy()
            if self.format and self.format[0].startswith("u8"):
                planes = planes + np.random.default_rng(0).normal(  # type: ignore[attr-defined]
                    0, EIGHT_BIT_NOISE, planes.shape
                ).astype(np.float32)
            yield Block(planes, block.rate)
