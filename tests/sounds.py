"""Making test audio, and comparing what is heard in it."""

from functools import cache

import av
import numpy as np
import soxr

from pianoscribe.metrics.scores import score_notes
from pianoscribe.synthesis.render import render
from pianoscribe.synthesis.strings import invent_piano

RATE = 16_000
piano = cache(invent_piano)


def play(performance, seconds, timbre=500):
    sound = render(performance, piano(timbre), int(seconds * RATE), np.random.default_rng(1))
    return 0.5 * sound / np.abs(sound).max()


def agreement(expected, found, metric="note_f1"):
    return score_notes(expected.notes, found.notes)[metric]


def encode(path, samples, codec, rate=48_000, video=False, **options):
    """Write `samples` through FFmpeg's encoders; without a codec, the video alone."""
    with av.open(str(path), "w", options=options) as out:
        picture = out.add_stream("mpeg4", 5, width=32, height=32) if video else None
        if codec:
            stream = out.add_stream(codec, rate, layout="mono", bit_rate=128_000)
        if picture:
            for _ in range(5 * len(samples) // RATE):
                out.mux(picture.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))))
            out.mux(picture.encode())
        if codec:
            resampled = soxr.resample(samples.astype(np.float32), RATE, rate)
            frame = av.AudioFrame.from_ndarray(resampled[None], "flt", "mono")
            frame.rate, frame.pts = rate, 0
            out.mux(stream.encode(frame))
            out.mux(stream.encode())
    return path
