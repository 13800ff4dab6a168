"""Train one row of params.yaml with one seed."""

from pathlib import Path
from typing import Any

import torch

from pianoscribe import digests, provenance
from pianoscribe.errors import PianoscribeError
from pianoscribe.files import read_json, write, write_json
from pianoscribe.models.base import Network
from pianoscribe.models.store import load_model, model_class, save_model
from pianoscribe.shards import Corpus
from pianoscribe.training import machine
from pianoscribe.training.gradients import uses_bfloat16
from pianoscribe.training.loop import train


def main(
    recipe: dict[str, Any], index: Path, scratch: Path, out: Path, library: Path | None = None
) -> None:
    cls = model_class(recipe["settings"]["model"])
    settings, seed = cls.Settings(**recipe["settings"]), recipe["seed"]
    device = machine.set_up(settings.threads)
    corpus = Corpus.open(index, settings.dev_to_train)
    torch.manual_seed(seed)
    model = cls(settings, corpus.features)
    if recipe["init"]:
        start_from(model, Path(recipe["init"]))
    else:
        model.prepare(corpus.train)
    inputs = [digests.of_file(Path(file)) for file in (recipe["init"], library) if file]
    key = digests.of_values(recipe["settings"], seed, recipe["source"], read_json(index), inputs)
    checkpoint = scratch / "checkpoints" / f"{out.name}.{key}.safetensors"
    data = model.batches(corpus.train, seed, True, library)
    progress = train(model.to(device), data, model.batches(corpus.dev, 0, False), seed, checkpoint)
    save_model(model, out / "weights.safetensors")
    points = "".join("{step},{train_loss:.6g},{dev_loss:.6g}\n".format(**p) for p in progress.curve)
    write(out / "curve.csv", "step,train_loss,dev_loss\n" + points)
    kept = -1 - (progress.checks_since_best if settings.keep == "best" else 0)
    summary = {
        "steps": progress.step,
        "kept_step": progress.curve[kept]["step"],
        "epochs": round(progress.step * settings.side_by_side / len(data), 2),
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
        "seconds": round(progress.seconds, 1),
        "device": device.type,
        "precision": "bfloat16" if uses_bfloat16(settings, device) else "float32",
        "commit": provenance.commit(),
    }
    write_json(out / "training.json", summary)
    checkpoint.unlink()


def start_from(model: Network, path: Path) -> None:
    """Take over a trained model's weights, with the normalisation that they were learnt under."""
    try:
        model.load_state_dict(load_model(path).state_dict())
    except RuntimeError as error:
        cause = str(error).splitlines()[1].strip()[:200]
        raise PianoscribeError(f"{path}: not of this row's model and size ({cause})") from error
