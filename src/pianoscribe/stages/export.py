"""Write a trained network as ONNX, and check that it computes what torch does."""

import io
import json
import logging
import warnings
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch

from pianoscribe.errors import PianoscribeError
from pianoscribe.features import spectra
from pianoscribe.formats import envelope
from pianoscribe.formats.files import atomic
from pianoscribe.formats.onnx_file import UNSEALED, open_onnx
from pianoscribe.models.store import load_model
from pianoscribe.notation.features import CHORD_FEATURES, NOTE_FEATURES

Inputs = dict[str, torch.Tensor]


def main(recipe: dict[str, Any], weights: Path, out: Path) -> None:
    if not weights.exists():
        raise PianoscribeError(f"{weights.parent}: this run diverged, so it has no model to export")
    model: Any = load_model(weights)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        if model.needs == "scores":
            graph, header, trial = notation_graph(model), {}, passage(150)
        else:
            graph, trial = transcriber_graph(model), sound(150)
            header = {key: getattr(model, key) for key in ("decoding", "thresholds", "reach")}
    with atomic(out) as partial, torch.inference_mode():
        partial.write_bytes(sealed(graph, header))
        session, _ = open_onnx(partial, "cpu")
        exported = session.run(None, {name: value.numpy() for name, value in trial.items()})
        reference = model(*trial.values())
        for got, wanted in zip(
            exported, reference if len(exported) > 1 else [reference], strict=True
        ):
            if not np.allclose(got, wanted, rtol=1e-3, atol=1e-4 * wanted.abs().max().item()):
                raise PianoscribeError(f"{out}: the exported network differs from torch's")


def sound(frames: int) -> Inputs:
    return {"features": torch.randn(1, frames, spectra.SEMITONES, spectra.CHANNELS)}


def passage(chords: int) -> Inputs:
    return {
        "chords": torch.randn(1, chords, CHORD_FEATURES),
        "notes": torch.randn(2 * chords, NOTE_FEATURES),
        "chord_of_note": torch.arange(2 * chords) // 2,
    }


def transcriber_graph(model: torch.nn.Module) -> onnx.ModelProto:
    program = torch.onnx.export(
        model,
        tuple(sound(64).values()),
        input_names=["features"],
        output_names=["scores"],
        dynamic_shapes=({1: torch.export.Dim.DYNAMIC},),
        dynamo=True,
        verbose=False,
    )
    assert program is not None
    return program.model_proto


def notation_graph(model: torch.nn.Module) -> onnx.ModelProto:
    """By tracing, since the newer exporter fixes an LSTM's length."""
    buffer: Any = io.BytesIO()
    inputs = passage(64)
    lengths = {"chords": {1: "chords"}, "notes": {0: "notes"}, "chord_of_note": {0: "notes"}}
    arguments = tuple(inputs.values())
    torch.onnx.export(
        model, arguments, buffer, input_names=[*inputs], dynamic_axes=lengths, dynamo=False
    )
    return onnx.load_from_string(buffer.getvalue())


def sealed(graph: onnx.ModelProto, header: dict[str, Any]) -> bytes:
    # The exporter's notes hold the paths of the machine that it ran on.
    for item in (graph.graph, *graph.graph.node, *graph.graph.value_info, *graph.graph.initializer):
        del item.metadata_props[:]
    header = {"format": envelope.FORMAT, "checksum": UNSEALED.decode(), **header}
    entry = graph.metadata_props.add(key="pianoscribe", value=json.dumps(header))
    entry.value = json.dumps(header | {"checksum": f"{zlib.crc32(graph.SerializeToString()):010}"})
    return graph.SerializeToString()
