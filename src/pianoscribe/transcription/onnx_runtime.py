"""Running an exported network with ONNX Runtime."""

from pathlib import Path

import numpy as np

from pianoscribe.errors import PianoscribeError
from pianoscribe.features.spectra import Spectra
from pianoscribe.formats.onnx_file import open_onnx
from pianoscribe.transcription.runtime import Runtime

WINDOW = 512


def load_onnx(path: Path, device: str) -> Runtime:
    session, header = open_onnx(path, device)
    if "decoding" not in header:
        raise PianoscribeError(f"{path}: this model does not listen to audio")

    def network(features: np.ndarray) -> np.ndarray:
        return session.run(None, {"features": features[None]})[0][0]

    return Runtime(
        Spectra(), network, header["decoding"], header["thresholds"], WINDOW, header["reach"]
    )
