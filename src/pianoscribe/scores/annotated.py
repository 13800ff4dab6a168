"""A performance with its beats, and with how each of its notes is written. NaN is unknown."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pianoscribe.notes import Performance

BEAT = np.dtype(
    [(name, "f8") for name in ("time", "is_downbeat", "numerator", "denominator", "fifths")]
)
WRITING = np.dtype(
    [
        ("position", "f4"),  # In quarter notes from the score's start.
        ("phase", "f4"),  # Within its beat, from 0 to 1.
        ("length", "f4"),  # In beats.
        ("staff", "f4"),  # 0 for the upper one.
        ("voice", "f4"),  # 0 for the highest of its staff and bar, and otherwise 1.
        ("legato", "f4"),
        ("kind", "f4"),
        ("spelling", "f4"),  # In fifths above C.
    ]
)


def unknown_writing(count: int) -> np.ndarray:
    return np.full((count, WRITING.itemsize // 4), np.nan, np.float32).view(WRITING)[:, 0]


@dataclass(frozen=True)
class Annotated:
    played: Performance
    """With key releases, and not sounding lengths."""
    beats: np.ndarray
    writing: np.ndarray

    def arrays(self) -> dict[str, np.ndarray]:
        sustain = self.played.sustain if self.played.sustain is not None else np.empty((0, 2))
        notes = np.asarray(self.played.notes)
        return {"notes": notes, "sustain": sustain, "beats": self.beats, "writing": self.writing}

    @classmethod
    def of(cls, arrays: Mapping[str, np.ndarray]) -> "Annotated":
        played = Performance(arrays["notes"].view(np.recarray), arrays["sustain"])
        return cls(played, arrays["beats"], arrays["writing"])
