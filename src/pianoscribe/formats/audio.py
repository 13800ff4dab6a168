"""The one audio reader: any recording as a stream of mono blocks, in bounded memory.

A recording is read twice. The first pass finds faults, and measures what must be the same from
start to end: how to mix the channels, their DC offsets and the loudness.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr

from pianoscribe.errors import PianoscribeError
from pianoscribe.formats.timeline import Block, Gap, decode, trimmed
from pianoscribe.formats.times import show_time
from pianoscribe.notes import MAX_SECONDS
from pianoscribe.sound import SAMPLE_RATE, STANDARD_LEVEL

MAX_CHANNELS = 64
RATES = range(4_000, 768_001)
MOMENTS_PER_SECOND = 4
CANCELLING_CORRELATION = -0.4
PLAYING_RANGE = 1e-3
"""A moment counts as playing if it has this share of the power of the loudest."""
OUTLIERS = 4
MOST_LOSSES_NAMED = 5
KEPT_BYTES = 4 * 2**20
"""A recording with no more samples than this is kept from the first pass, and not read again."""
Parts = Callable[[], Iterable[Block | Gap]]
Listener = Callable[[float, Block], None]
"""Is given each block of the first pass, with its time."""


class Mix(NamedTuple):
    weights: np.ndarray
    offset: float


@dataclass(frozen=True, eq=False)
class Audio:
    """A recording, or the part of it from `start`. Gaps are silence, and `seconds` counts them."""

    name: str
    parts: Parts
    start: float
    seconds: float
    mixes: dict[int, Mix]
    """By the number of channels, which may change along the way."""
    level: float
    lost: list[tuple[float, float]]
    """From when to when sound is known to be missing, on the whole recording's clock."""

    @classmethod
    def from_file(
        cls, path: Path, start: float = 0.0, end: float = math.inf, listener: Listener | None = None
    ) -> "Audio":
        return survey(str(path), partial(decode, path, start, end), start, listener)

    @classmethod
    def from_array(
        cls,
        samples: np.ndarray,
        sample_rate: int,
        start: float = 0.0,
        end: float = math.inf,
        listener: Listener | None = None,
    ) -> "Audio":
        """Take (samples,), (channels, samples) or (samples, channels), of any real type."""
        if samples.ndim not in (1, 2) or samples.dtype.kind not in "fiu":
            raise PianoscribeError("the array: expected real numbers in one or two dimensions")
        planes = np.atleast_2d(samples)
        if samples.ndim == 2 and (len(planes) > planes.shape[1] or not len(planes)):
            planes = planes.T
        check_limits("the array", len(planes), sample_rate)
        scale = 1 / full_scale(planes)

        def blocks() -> Iterator[Block | Gap]:
            for first in range(0, planes.shape[1], sample_rate):
                second = planes[:, first : first + sample_rate]
                yield Block(second.astype(np.float32) * scale, sample_rate)

        return survey("the array", lambda: trimmed(blocks(), start, end), start, listener)

    @property
    def gain(self) -> float:
        """The factor that brings the playing to the standard level."""
        return STANDARD_LEVEL / self.level if self.level > 1e-12 else 0.0

    def only_lost(self, start: float, end: float) -> "Audio":
        """This recording, with only those losses that reach between `start` and `end`."""
        return replace(self, lost=[(a, b) for a, b in self.lost if a < end and b > start])

    def whole(self) -> "Audio":
        """This recording, if nothing of it is lost."""
        if self.lost:
            raise PianoscribeError(describe_loss(self.name, self.lost))
        return self

    def stream(self, rate: int = SAMPLE_RATE) -> Iterator[np.ndarray]:
        """Yield the mono mix at `rate`, without its DC offset, up to the last sound."""
        now, given = 0.0, 0
        for native, run in groupby(self.parts(), lambda p: isinstance(p, Block) and p.rate):
            if not native:
                now += sum(gap.seconds for gap in run)
                continue
            while (silent := min(round(now * rate) - given, rate)) > 0:
                given += silent
                yield np.zeros(silent, np.float32)
            resampler = soxr.ResampleStream(native, rate, 1)
            for block in run:
                assert isinstance(block, Block)
                weights, offset = self.mixes[len(block.planes)]
                samples = resampler.resample_chunk(weights @ block.planes - offset)
                now, given = now + block.seconds, given + len(samples)
                yield samples
            samples = resampler.resample_chunk(np.empty(0, np.float32), last=True)
            given += len(samples)
            yield samples

    def read(self, rate: int = SAMPLE_RATE) -> np.ndarray:
        return np.concatenate([np.empty(0, np.float32), *self.stream(rate)])


def describe_loss(name: object, lost: Sequence[tuple[float, float]]) -> str:
    spans = [
        f"from {show_time(start)} to {show_time(end) if end < math.inf else 'the end'}"
        for start, end in lost[:MOST_LOSSES_NAMED]
    ]
    if more := lost[MOST_LOSSES_NAMED:]:
        spans.append(f"and in {len(more)} more places up to {show_time(more[-1][0])}")
    return f"{name}: damaged or truncated; sound is lost {', '.join(spans)}"


def full_scale(samples: np.ndarray) -> float:
    """Python's integers become int64 whatever their range, so there the samples must tell."""
    if samples.dtype.kind == "f":
        return 1.0
    bits = 8 * samples.itemsize
    if bits == 64:
        peak = max(int(samples.max(initial=0)), -int(samples.min(initial=0)))
        bits = next((depth for depth in (16, 24, 32) if peak <= 2 ** (depth - 1)), 64)
    return 2.0 ** (bits - 1)


def check_limits(name: str, channels: int, rate: int) -> None:
    if rate not in RATES or channels > MAX_CHANNELS:
        raise PianoscribeError(
            f"{name}: {channels} channels at {rate} Hz; the limits are {MAX_CHANNELS} "
            f"channels and {RATES[0]} to {RATES[-1]} Hz"
        )


def survey(name: str, parts: Parts, start: float, listener: Listener | None) -> Audio:
    """The first pass."""
    now, seconds, lost = 0.0, 0.0, []
    moments = defaultdict(list)
    kept: list[Block | Gap] = []
    size = 0
    for part in parts():
        size += part.planes.nbytes if isinstance(part, Block) else 0
        if size <= KEPT_BYTES:
            kept.append(part)
        else:
            kept.clear()
        if isinstance(part, Gap):
            if part.is_lost:
                lost.append((start + now, start + now + part.seconds))
            now += part.seconds
            continue
        check_limits(name, len(part.planes), part.rate)
        for mean, covariance in moments_of(part):
            if not np.isfinite(covariance).all():
                raise PianoscribeError(f"{name}: NaN or infinite samples near {start + now:.0f} s")
            moments[len(mean)].append((mean, covariance))
        if listener:
            listener(now, part)
        now = seconds = now + part.seconds
        if seconds > MAX_SECONDS:
            raise PianoscribeError(f"{name}: longer than the limit of {MAX_SECONDS // 3600} hours")
    if not moments:
        where = f" after {show_time(start)}" if start else ""
        raise PianoscribeError(f"{name}: it holds no samples{where}")
    mixes, powers = {}, []
    for channels, measured in moments.items():
        means, covariances = zip(*measured, strict=True)
        by_moment = np.array(covariances, np.float64)
        weights = mixing_weights(by_moment)
        mixes[channels] = Mix(weights, float(np.median(np.array(means) @ weights)))
        powers.append(np.einsum("i,tij,j->t", weights, by_moment, weights))
    parts = kept.copy if kept else parts
    return Audio(name, parts, start, seconds, mixes, loudness(np.concatenate(powers)), lost)


def moments_of(block: Block) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The channels' means and covariance in each moment."""
    count = math.ceil(block.planes.shape[1] * MOMENTS_PER_SECOND / block.rate)
    for moment in np.array_split(block.planes, count, axis=1):
        with np.errstate(all="ignore"):
            mean = moment.mean(axis=1)
            centred = moment - mean[:, None]
            covariance = np.einsum("in,jn->ij", centred, centred) / moment.shape[1]
        yield mean, covariance


def mixing_weights(covariance: np.ndarray) -> np.ndarray:
    """An average of the channels, with those that would cancel the strongest turned over."""
    power = np.trace(covariance, axis1=1, axis2=2)
    total = np.einsum("t,tij->ij", 1 / np.maximum(power, ceiling(power) + 1e-30), covariance)
    spread = np.sqrt(total.diagonal())
    strongest = spread.argmax()
    cancels = total[strongest] < CANCELLING_CORRELATION * spread * spread[strongest]
    return (np.where(cancels, -1, 1) / len(total)).astype(np.float32)


def loudness(power: np.ndarray) -> float:
    """The RMS of the playing, from the power of each moment. Silences and clicks do not count."""
    top = ceiling(power)
    playing = np.minimum(power[power >= top * PLAYING_RANGE], top)
    return float(np.sqrt(max(playing.mean(), 0.0))) if len(playing) else 0.0


def ceiling(power: np.ndarray) -> float:
    """The power of the loudest moment that is not one of a few outliers."""
    ranked = np.sort(power[power > 0])[::-1]
    return float(ranked[min(OUTLIERS, len(ranked) // 4)]) if len(ranked) else 0.0
