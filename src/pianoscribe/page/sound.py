"""A recording, made small enough to travel in a page."""

import io
from base64 import b64encode

import av
import numpy as np

from pianoscribe.formats.audio import Audio
from pianoscribe.page.views import View, milliseconds

RATE, BITS_A_SECOND = 24_000, 24_000
LEVEL = 0.7
"""As a share of the standard level, which leaves room for the loudest chords."""


def recording(audio: Audio) -> View:
    """As mono Opus in WebM, in which browsers seek exactly."""
    buffer, written = io.BytesIO(), 0
    with av.open(buffer, "w", "webm", {"fflags": "+bitexact"}) as out:
        options = {"compression_level": "2", "frame_duration": "40", "vbr": "constrained"}
        stream = out.add_stream("libopus", RATE, options, layout="mono", bit_rate=BITS_A_SECOND)
        for block in filter(len, audio.stream(RATE)):
            samples = (block * (LEVEL * audio.gain)).clip(-1, 1).astype(np.float32)
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.rate, frame.pts = RATE, written
            out.mux(stream.encode(frame))
            written += len(samples)
        out.mux(stream.encode())
    start, end = milliseconds([audio.start, audio.start + audio.seconds])
    return {"recording": b64encode(buffer.getvalue()).decode(), "start": start, "end": end}
