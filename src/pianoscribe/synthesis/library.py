"""The renderer's raw material, packed into one file that opens without any audio library."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pianoscribe.formats.files import atomic
from pianoscribe.notes import Performance
from pianoscribe.synthesis.piano import Piano


@dataclass(frozen=True)
class Library:
    pianos: list[Piano]
    rooms: list[np.ndarray]
    """Impulse responses at 16 kHz."""
    music: list[Performance]
    """With sounding lengths."""

    def save(self, path: Path) -> None:
        arrays: dict[str, np.ndarray] = {f"rooms/{i}/response": r for i, r in enumerate(self.rooms)}
        for kind, items in (("pianos", self.pianos), ("music", self.music)):
            for index, item in enumerate(items):
                arrays |= {f"{kind}/{index}/{k}": v for k, v in vars(item).items() if v is not None}
        with atomic(path) as partial, partial.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Library":
        kinds: dict[str, dict[str, dict]] = {"pianos": {}, "rooms": {}, "music": {}}
        with np.load(path) as arrays:
            for key, array in arrays.items():
                kind, index, field = key.split("/")
                value = array.view(np.recarray) if field == "notes" else array
                kinds[kind].setdefault(index, {})[field] = value
        return cls(
            [Piano(**fields) for fields in kinds["pianos"].values()],
            [fields["response"] for fields in kinds["rooms"].values()],
            [Performance(**fields) for fields in kinds["music"].values()],
        )
