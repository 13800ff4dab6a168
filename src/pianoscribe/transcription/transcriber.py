"""A loaded model that turns recordings into notes."""

from collections.abc import Callable, Iterator
from functools import cache
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from threading import Semaphore
from typing import Literal

import numpy as np

from pianoscribe.audio import Audio
from pianoscribe.errors import PianoscribeError
from pianoscribe.notes import Performance
from pianoscribe.transcription import windows
from pianoscribe.transcription.assemble import decode
from pianoscribe.transcription.decoders import DECODERS
from pianoscribe.transcription.lengths import LENGTHS
from pianoscribe.transcription.result import Transcription
from pianoscribe.transcription.runtime import Runtime
from pianoscribe.transcription.threads import serial_blas, usable_cores

SHIPPED_MODEL = Path(__file__).parent.parent / "shipped" / "model.onnx"
MOST_THREADS = 4
"""Each holds a window in memory, and beyond this many the decoder is what takes the time."""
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
        self.runtime = path if isinstance(path, Runtime) else load(Path(path), device)
        self.threads = threads or min(usable_cores(), MOST_THREADS)
        self.slots, self.blas = Semaphore(self.threads), serial_blas()

    def transcribe(
        self,
        audio: Source,
        sample_rate: int | None = None,
        *,
        lengths: Lengths = "sounding",
        progress: Callable[[float], object] | None = None,
    ) -> Transcription:
        """Transcribe a file, or an array with its `sample_rate`.

        `lengths="notation"` shortens notes under the pedal. `progress` is called with each further
        share of the work that is done.
        """
        if lengths not in LENGTHS:
            raise PianoscribeError(f"lengths: {lengths!r} is not one of {', '.join(LENGTHS)}")
        with self.blas.held():
            sound = open_audio(audio, sample_rate)
            played = self.decode(self.outputs(sound, progress), sound.seconds)
        played = LENGTHS[lengths](played if len(played.notes) else played.excerpt(0, 0))
        return Transcription(played.notes, played.sustain, played.soft)

    def outputs(
        self, audio: Audio, progress: Callable[[float], object] | None = None
    ) -> Iterator[np.ndarray]:
        frames = windows.frame_count(audio, self.runtime)
        for window in windows.outputs(audio, self.runtime, self.slots, self.threads):
            yield window
            if progress:
                progress(len(window) / frames)

    def decode(
        self, outputs: Iterator[np.ndarray], seconds: float, **thresholds: float
    ) -> Performance:
        decoder = DECODERS[self.runtime.decoding](self.runtime.thresholds | thresholds)
        return decode(decoder, outputs, self.runtime.frame_rate, windows.LEAD_FRAMES, seconds)


def open_audio(audio: Source, sample_rate: int | None) -> Audio:
    if isinstance(audio, str | PathLike):
        if sample_rate is not None:
            raise PianoscribeError(f"{audio}: `sample_rate` is for arrays; a file has its own")
        return Audio.from_file(Path(audio))
    if sample_rate is None:
        raise PianoscribeError("the array: give its `sample_rate`")
    return Audio.from_array(np.asarray(audio), round(sample_rate))


def load(path: Path, device: str) -> Runtime:
    """Each runtime is imported only when needed: torch is optional, and both are slow to load."""
    if path.is_dir():
        path = path / "model.safetensors"
    if path.suffix.lower() != ".safetensors":
        from pianoscribe.transcription.onnx_runtime import load_onnx

        return load_onnx(path, device)
    if not all(find_spec(module) for module in ("torch", "safetensors", "h5py", "librosa")):
        raise PianoscribeError(f"{path}: this kind of model needs the [workflow] extra")
    from pianoscribe.transcription.torch_runtime import load_torch

    return load_torch(path, device)


def transcribe(
    audio: Source, sample_rate: int | None = None, *, lengths: Lengths = "sounding"
) -> Transcription:
    """Transcribe a file, or an array with its `sample_rate`, with the model in the package."""
    return shipped().transcribe(audio, sample_rate, lengths=lengths)


@cache
def shipped() -> Transcriber:
    return Transcriber()
