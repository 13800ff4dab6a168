"""The one audio reader: any recording as a stream of mono blocks, in bounded memory.

A recording is read twice. The first pass finds faults, and measures what must be the same from
start to end: how to mix the channels, their DC offsets and the loudness.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import soxr

from pianoscribe.container import Block, decode
from pianoscribe.errors import PianoscribeError
from pianoscribe.notes import MAX_SECONDS

SAMPLE_RATE = 16_000
STANDARD_LEVEL = 0.1
FADE_SECONDS = 0.02
"""Networks hear a recording's end faded over this long, or its click would pass for a strike."""
MAX_CHANNELS = 64
RATES = range(4_000, 768_001)
MOMENTS_PER_SECOND = 4


@dataclass(frozen=True, eq=False)
class Audio:
    blocks: Callable[[], Iterable[Block]]
    seconds: float
    weights: np.ndarray
    offset: float
    level: float

    @classmethod
    def from_file(cls, path: Path) -> "Audio":
        return survey(partial(decode, path), str(path))

    @classmethod
    def from_array(cls, samples: np.ndarray, sample_rate: int) -> "Audio":
        """Take (samples,), (channels, samples) or (samples, channels), of any real type."""
        if samples.ndim not in (1, 2) or samples.dtype.kind not in "fiu":
            raise PianoscribeError("the array: expected real numbers in one or two dimensions")
        planes = np.atleast_2d(samples)
        if samples.ndim == 2 and (len(planes) > planes.shape[1] or not len(planes)):
            planes = planes.T
        scale = 1.0 if planes.dtype.kind == "f" else 2.0 ** (1 - 8 * planes.itemsize)

        def blocks() -> Iterator[Block]:
            step = max(sample_rate, 1)
            for start in range(0, planes.shape[1], step):
                yield planes[:, start : start + step].astype(np.float32) * scale, sample_rate

        return survey(blocks, "the array")

    @property
    def gain(self) -> float:
        """The factor that brings the playing to the standard level."""
        return STANDARD_LEVEL / self.level if self.level > 1e-12 else 0.0

    def stream(self, rate: int = SAMPLE_RATE) -> Iterator[np.ndarray]:
        """Yield the mono mix at `rate`, without its DC offset."""
        resampler = None
        for planes, native in self.blocks():
            resampler = resampler or soxr.ResampleStream(native, rate, 1)
            yield resampler.resample_chunk(self.weights @ planes - self.offset)
        if resampler:
            yield resampler.resample_chunk(np.empty(0, np.float32), last=True)

    def read(self, rate: int = SAMPLE_RATE) -> np.ndarray:
        return np.concatenate([np.empty(0, np.float32), *self.stream(rate)])


def survey(blocks: Callable[[], Iterable[Block]], name: str) -> Audio:
    seconds = 0.0
    means, covariances = [], []
    for planes, rate in blocks():
        if rate not in RATES or len(planes) > MAX_CHANNELS:
            raise PianoscribeError(
                f"{name}: {len(planes)} channels at {rate} Hz; the limits are {MAX_CHANNELS} "
                f"channels and {RATES[0]} to {RATES[-1]} Hz"
            )
        for moment in np.array_split(planes, -(-planes.shape[1] * MOMENTS_PER_SECOND // rate), 1):
            with np.errstate(all="ignore"):
                means.append(moment.mean(axis=1))
                centred = moment - means[-1][:, None]
                covariances.append(np.einsum("in,jn->ij", centred, centred) / moment.shape[1])
            if not np.isfinite(covariances[-1]).all():
                raise PianoscribeError(f"{name}: NaN or infinite samples near {seconds:.0f} s")
        seconds += planes.shape[1] / rate
        if seconds > MAX_SECONDS:
            raise PianoscribeError(f"{name}: longer than the limit of {MAX_SECONDS // 3600} hours")
    if not means:
        raise PianoscribeError(f"{name}: it holds no samples")
    covariance = np.array(covariances, np.float64)
    weights = mixing_weights(covariance)
    level = loudness(np.einsum("i,tij,j->t", weights, covariance, weights))
    return Audio(blocks, seconds, weights, float(np.median(np.array(means) @ weights)), level)


def mixing_weights(covariance: np.ndarray) -> np.ndarray:
    """An average of the channels, with those that would cancel the strongest turned over."""
    power = np.trace(covariance, axis1=1, axis2=2)
    total = np.einsum("t,tij->ij", 1 / np.maximum(power, ceiling(power) + 1e-30), covariance)
    spread = np.sqrt(total.diagonal())
    strongest = spread.argmax()
    cancels = total[strongest] < -0.4 * spread * spread[strongest]
    return (np.where(cancels, -1, 1) / len(total)).astype(np.float32)


def loudness(power: np.ndarray) -> float:
    """The RMS of the playing, from the power of each moment. Silences and clicks do not count."""
    top = ceiling(power)
    playing = np.minimum(power[power >= top * 1e-3], top)
    return float(np.sqrt(max(playing.mean(), 0.0))) if len(playing) else 0.0


def ceiling(power: np.ndarray) -> float:
    """The power of the loudest moment that is not one of a few outliers."""
    ranked = np.sort(power[power > 0])[::-1]
    return float(ranked[min(4, len(ranked) // 4)]) if len(ranked) else 0.0
