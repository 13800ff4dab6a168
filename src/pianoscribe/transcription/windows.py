"""Cutting a stream of audio into overlapping windows, and running a network over them."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import groupby, repeat
from threading import Semaphore

import numpy as np

from pianoscribe.features.tuning import Tuning, front_end_cents
from pianoscribe.formats.audio import Audio
from pianoscribe.sound import FADE_SECONDS
from pianoscribe.transcription.runtime import Runtime

LEAD_FRAMES = 8
"""Silence put before the recording, so that a note at its very start has an onset."""


def outputs(
    audio: Audio, tunings: Sequence[Tuning], runtime: Runtime, slots: Semaphore, workers: int
) -> Iterator[np.ndarray]:
    """The network's output from frame -LEAD_FRAMES to the end, a window at a time and in order.

    A window runs only while it holds one of `slots`, which bounds memory across recordings.
    """
    front, frames = runtime.front, frame_count(audio, runtime)
    samples = Cursor(padded(audio, runtime))

    def run(window: np.ndarray, cents: int, keep: slice) -> np.ndarray:
        with slots:
            return runtime.network(front(window, cents))[keep]

    waiting: deque[Future[np.ndarray]] = deque()
    # A pool for each call, since one that was kept would hang in a forked process.
    with ThreadPoolExecutor(workers) as pool:
        for first, last, cents in cuts(frames, tunings, runtime, workers):
            start, stop = max(first - runtime.margin, 0), min(last + runtime.margin, frames)
            window = samples.take(start * front.hop, (stop - 1) * front.hop + 2 * front.reach)
            waiting.append(pool.submit(run, window, cents, slice(first - start, last - start)))
            if len(waiting) > workers + 1:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def frame_count(audio: Audio, runtime: Runtime) -> int:
    return LEAD_FRAMES + int(audio.seconds * runtime.frame_rate) + 1


def cuts(
    frames: int, tunings: Sequence[Tuning], runtime: Runtime, workers: int
) -> Iterator[tuple[int, int, int]]:
    """The (first frame, last frame, cents) of each window. None spans a change of tuning."""
    changes = [next(same) for _, same in groupby(tunings, lambda t: front_end_cents(t.cents))]
    starts = [0, *(LEAD_FRAMES + round(t.start * runtime.frame_rate) for t in changes[1:])]
    for tuning, start, stop in zip(changes, starts, [*starts[1:], frames], strict=True):
        size = window_size(max(stop - start, 1), runtime, workers)
        for first in range(start, stop, size):
            yield first, min(first + size, stop), front_end_cents(tuning.cents)


def window_size(frames: int, runtime: Runtime, workers: int) -> int:
    """Equal windows, as many as keep every worker busy to the end where that pays."""
    if runtime.fixed_windows:
        return runtime.window
    count = -(-frames // runtime.window)
    even_count = -(-count // workers) * workers
    pays = frames >= 2 * runtime.margin * even_count
    return -(-frames // (even_count if pays else count))


def padded(audio: Audio, runtime: Runtime) -> Iterator[np.ndarray]:
    """The audio at the network's level, faded at its end, between silences; the last is endless."""
    front, gain = runtime.front, np.float32(audio.gain if runtime.levelled else 1)
    yield np.zeros(front.reach + LEAD_FRAMES * front.hop, np.float32)
    left, fade = round(audio.seconds * front.sample_rate), FADE_SECONDS * front.sample_rate
    for block in audio.stream(front.sample_rate):
        if left - len(block) < fade:
            block = block * ((left - np.arange(len(block), dtype=np.float32)) / fade).clip(0, 1)
        left -= len(block)
        yield block * gain
    yield from repeat(np.zeros(front.sample_rate, np.float32))


class Cursor:
    """Ranges of an endless stream, whose starts never go back."""

    def __init__(self, blocks: Iterable[np.ndarray]) -> None:
        self.blocks = iter(blocks)
        self.start, self.held = 0, np.empty(0, np.float32)

    def take(self, start: int, stop: int) -> np.ndarray:
        more, end = [], self.start + len(self.held)
        while end < stop:
            more.append(next(self.blocks))
            end += len(more[-1])
        self.held = np.concatenate([self.held, *more])[start - self.start :]
        self.start = start
        return self.held[: stop - start]
