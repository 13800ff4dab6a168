"""The features of the frame models: magnitudes by frame and bin, which shards hold."""

from abc import abstractmethod
from importlib import import_module
from typing import Any

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from pianoscribe.formats.settings import Section

KINDS = {"cqt": "CQT", "mel": "Mel"}
"""Each is a module beside this one, with a class of this name."""


class Features(Section):
    kind: str
    sample_rate: PositiveInt = 16_000
    hop: PositiveInt = 512
    lowest_hz: PositiveFloat = 32.70
    bins: PositiveInt = 252

    @property
    def frame_rate(self) -> float:
        return self.sample_rate / self.hop

    @property
    @abstractmethod
    def longest_window(self) -> float:
        """In samples."""

    @abstractmethod
    def magnitudes(self, samples: np.ndarray) -> np.ndarray:
        """(bins, frames), from a second of sound or more."""

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """(frames, bins) float32. Frame t is centred on sample t * hop."""
        padded = np.pad(samples, (0, max(0, self.sample_rate - len(samples))))
        frames = len(samples) // self.hop + 1
        return np.ascontiguousarray(self.magnitudes(padded).T[:frames], np.float32)


def features_class(kind: str) -> type[Features]:
    return getattr(import_module(f"pianoscribe.features.{kind}"), KINDS[kind])


def features_of(values: dict[str, Any]) -> Features:
    return features_class(values.get("kind", "cqt"))(**values)
