"""The exported notation network."""

from functools import cache
from pathlib import Path

import numpy as np

from pianoscribe.errors import PianoscribeError
from pianoscribe.formats.onnx_file import open_onnx
from pianoscribe.notation.reading import Network

SHIPPED_NOTATION = Path(__file__).parent.parent / "shipped" / "notation.onnx"
INPUTS = ("chords", "notes", "chord_of_note")


@cache
def load_network(path: Path = SHIPPED_NOTATION) -> Network:
    session, header = open_onnx(path, "cpu")
    if "decoding" in header:
        raise PianoscribeError(f"{path}: this model transcribes audio, and writes no scores")

    def network(*inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        of_chords, of_notes = session.run(None, dict(zip(INPUTS, inputs, strict=True)))
        return of_chords, of_notes

    return network
