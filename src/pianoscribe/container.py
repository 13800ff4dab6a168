"""Decoding a sound or video file with PyAV."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from pianoscribe.errors import PianoscribeError

Block = tuple[np.ndarray, int]
"""(channels, samples) float32, and their rate."""


def decode(path: Path) -> Iterator[Block]:
    """Yield the file's sound a second at a time."""
    with path.open("rb") as file, av.open(file, options={"protocol_whitelist": "none"}) as source:
        if not source.streams.audio:
            raise PianoscribeError(f"{path}: it has no sound")
        stream = source.streams.audio[0]
        converter = av.AudioResampler("fltp", frame_size=stream.rate)
        for frame in source.decode(stream):
            for block in converter.resample(frame):
                yield block.to_ndarray(), block.rate
        for block in converter.resample(None):
            yield block.to_ndarray(), block.rate
