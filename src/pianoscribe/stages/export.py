"""Write a trained network as ONNX, and check that it computes what torch does."""

import json
import logging
import warnings
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import torch

from pianoscribe.errors import PianoscribeError
from pianoscribe.features import spectra
from pianoscribe.formats import envelope
from pianoscribe.formats.files import atomic
from pianoscribe.models.runtime import runtime_of
from pianoscribe.models.store import load_model
from pianoscribe.transcription.onnx_runtime import UNSEALED, load_onnx


def main(recipe: dict[str, Any], weights: Path, out: Path) -> None:
    if not weights.exists():
        raise PianoscribeError(f"{weights.parent}: this run diverged, so it has no model to export")
    model = load_model(weights)
    example = torch.zeros(1, 64, spectra.SEMITONES, spectra.CHANNELS)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            model,
            (example,),
            input_names=["features"],
            output_names=["scores"],
            dynamic_shapes=({1: torch.export.Dim.DYNAMIC},),
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    graph = program.model_proto
    # The exporter's notes hold the paths of the machine that it ran on.
    for item in (graph.graph, *graph.graph.node, *graph.graph.value_info, *graph.graph.initializer):
        del item.metadata_props[:]
    header = {
        "format": envelope.FORMAT,
        "checksum": UNSEALED.decode(),
        "decoding": model.decoding,
        "thresholds": model.thresholds,
        "reach": model.reach,
    }
    entry = graph.metadata_props.add(key="pianoscribe", value=json.dumps(header))
    entry.value = json.dumps(header | {"checksum": f"{zlib.crc32(graph.SerializeToString()):010}"})
    features = np.random.default_rng(0).normal(size=(150, *example.shape[2:])).astype(np.float32)
    with atomic(out) as partial:
        partial.write_bytes(graph.SerializeToString())
        reference = runtime_of(model).network(features)
        exported = load_onnx(partial, "cpu").network(features)
        if not np.allclose(reference, exported, rtol=1e-3, atol=1e-4 * np.abs(reference).max()):
            raise PianoscribeError(f"{out}: the exported network differs from torch's")
