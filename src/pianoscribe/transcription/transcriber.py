"""A loaded model that turns recordings into notes."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from threading import Semaphore
from typing import Any, Literal

import numpy as np

from pianoscribe.errors import LostSoundWarning, PianoscribeError
from pianoscribe.features.tuning import Tuner, Tuning
from pianoscribe.formats.audio import Audio, Listener, describe_loss
from pianoscribe.formats.times import show_time
from pianoscribe.notes import Performance
from pianoscribe.transcription import windows
from pianoscribe.transcription.assemble import decode
from pianoscribe.transcription.decoders.base import decoder_class
from pianoscribe.transcription.gaps import bridge, without_fade_in
from pianoscribe.transcription.lengths import LENGTHS
from pianoscribe.transcription.result import Transcription
from pianoscribe.transcription.runtime import Runtime
from pianoscribe.transcription.threads import serial_blas, usable_cores

SHIPPED_MODEL = Path(__file__).parent.parent / "shipped" / "model.onnx"
MOST_THREADS = 4
"""Each holds a window in memory, and beyond this many the decoder is what takes the time."""
LOWEST_A, HIGHEST_A = 370, 500
CONTEXT_SECONDS = 2.0
"""Heard around a part, so that a note that rings into it is not taken for a strike."""
GRACE_SECONDS = 0.03
"""A note this close before a part's start belongs to it."""
Source = str | PathLike[str] | np.ndarray
Lengths = Literal["sounding", "notation"]


class Transcriber:
    """Loads a model once, for any number of recordings and from any number of threads.

    `model` is a .onnx or .safetensors file from the workflow, by default the one in the package.
    `device` is "cpu" or "cuda".
    """

    def __init__(
        self,
        model: str | PathLike[str] | Runtime | None = None,
        device: str = "cpu",
        threads: int | None = None,
    ) -> None:
        path = model or SHIPPED_MODEL
        self.runtime = path if isinstance(path, Runtime) else load(model_file(Path(path)), device)
        self.threads = threads or min(usable_cores(), MOST_THREADS)
        self.slots, self.blas = Semaphore(self.threads), serial_blas()

    def transcribe(
        self,
        audio: Source,
        sample_rate: int | None = None,
        *,
        lengths: Lengths = "sounding",
        start: float = 0.0,
        end: float | None = None,
        tuning: float | None = None,
        progress: Callable[[float], object] | None = None,
    ) -> Transcription:
        """Transcribe a file, or an array with its `sample_rate`, from `start` to `end` in seconds.

        `lengths="notation"` shortens notes under the pedal. `tuning` is the piano's A in Hz, to
        within a quarter tone. `progress` is called with each further share of the work that is
        done. Damage to the file is told by a `LostSoundWarning`.
        """
        self.check(lengths, start, end, tuning)
        end = math.inf if end is None else end
        tuner = Tuner()
        with self.blas.held():
            heard = (max(start - CONTEXT_SECONDS, 0), end + CONTEXT_SECONDS)
            sound = open_audio(audio, sample_rate, *heard, tuner.listen).only_lost(start, end)
            if sound.start + sound.seconds <= start:
                raise PianoscribeError(f"{sound.name}: it ends before {show_time(start)}")
            tunings = tuner.tunings(tuning or 440) if self.runtime.front.follows_tuning else []
            played = self.decode(self.outputs(sound, tunings, progress), sound.seconds)
        played = without_fade_in(played, sound).shifted(sound.start)
        played = bridge(played, sound.lost).between(start, end, GRACE_SECONDS)
        played = LENGTHS[lengths](played if len(played.notes) else played.excerpt(0, 0))
        if sound.lost:
            warnings.warn(describe_loss(sound.name, sound.lost), LostSoundWarning, stacklevel=2)
        tunings = [Tuning(max(sound.start + time, start), cents) for time, cents in tunings]
        source = Path(audio).absolute() if isinstance(audio, str | PathLike) else audio
        reopen = partial(open_audio, source, sample_rate, start, end, None)
        return Transcription(played.notes, played.sustain, played.soft, tunings, sound.lost, reopen)

    def check(self, lengths: str, start: float, end: float | None, tuning: float | None) -> None:
        if lengths not in LENGTHS:
            raise PianoscribeError(f"lengths: {lengths!r} is not one of {', '.join(LENGTHS)}")
        if not 0 <= start < (math.inf if end is None else end):
            raise PianoscribeError("start: it must be zero or more, and before the end")
        if tuning is not None and not LOWEST_A <= tuning <= HIGHEST_A:
            raise PianoscribeError(f"tuning: give the piano's A, from {LOWEST_A} to {HIGHEST_A} Hz")
        if tuning is not None and not self.runtime.front.follows_tuning:
            raise PianoscribeError("tuning: this model hears only pianos at 440 Hz")

    def outputs(
        self,
        audio: Audio,
        tunings: Sequence[Tuning] = (),
        progress: Callable[[float], object] | None = None,
    ) -> Iterator[np.ndarray]:
        frames, tunings = windows.frame_count(audio, self.runtime), tunings or [Tuning(0, 0)]
        for window in windows.outputs(audio, tunings, self.runtime, self.slots, self.threads):
            yield window
            if progress:
                progress(len(window) / frames)

    def decode(
        self, outputs: Iterator[np.ndarray], seconds: float, **thresholds: float
    ) -> Performance:
        decoder = decoder_class(self.runtime.decoding)(self.runtime.thresholds | thresholds)
        return decode(decoder, outputs, self.runtime.frame_rate, windows.LEAD_FRAMES, seconds)


def open_audio(
    audio: Source, sample_rate: int | None, start: float, end: float, listener: Listener | None
) -> Audio:
    if isinstance(audio, str | PathLike):
        if sample_rate is not None:
            raise PianoscribeError(f"{audio}: `sample_rate` is for arrays; a file has its own")
        return Audio.from_file(Path(audio), start, end, listener)
    if sample_rate is None:
        raise PianoscribeError("the array: give its `sample_rate`")
    try:
        samples = np.asarray(audio)
    except ValueError as error:
        raise PianoscribeError("the array: its rows differ in length") from error
    return Audio.from_array(samples, round(sample_rate), start, end, listener)


def model_file(path: Path) -> Path:
    """A run's folder stands for its model."""
    return path / "model.safetensors" if path.is_dir() else path


def load(path: Path, device: str) -> Runtime:
    """Each runtime is imported only when needed: torch is optional, and both are slow to load."""
    if path.suffix.lower() != ".safetensors":
        from pianoscribe.transcription.onnx_runtime import load_onnx

        return load_onnx(path, device)
    if not all(find_spec(module) for module in ("torch", "safetensors", "pydantic", "librosa")):
        raise PianoscribeError(f"{path}: this kind of model needs the [workflow] extra")
    # Such a file names the workflow's module that can run it, as a plug-in would.
    return import_module("pianoscribe.models.runtime").load_runtime(path, device)


def transcribe(audio: Source, sample_rate: int | None = None, **options: Any) -> Transcription:
    """`Transcriber.transcribe`, with the model in the package."""
    return shipped().transcribe(audio, sample_rate, **options)


@cache
def shipped() -> Transcriber:
    return Transcriber()
