"""Train one row of params.yaml with one seed, after the row that it starts from, if any."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock

from pianoscribe.batches.base import batches_for
from pianoscribe.errors import PianoscribeError
from pianoscribe.formats import digests
from pianoscribe.formats.files import read_json, write, write_json
from pianoscribe.models.base import Network
from pianoscribe.models.store import load_model, model_class, save_model
from pianoscribe.shards import Corpus
from pianoscribe.stages import provenance, shelf
from pianoscribe.stages.provenance import Run
from pianoscribe.training import machine
from pianoscribe.training.checkpoint import Progress
from pianoscribe.training.gradients import uses_bfloat16
from pianoscribe.training.loop import Diverged, train


def main(
    recipe: dict[str, Any], index: Path, scratch: Path, out: Path, library: Path | None = None
) -> None:
    trainer = Trainer(index, scratch, library)
    first, curve = recipe["runs"][0], Path(recipe["curve"])
    shelved = Path(first["shelf"])
    is_forced = shelf.holds(shelved, trainer.key(first)) and shelf.is_forced(curve, shelved)
    for run in recipe["runs"]:
        folder = trainer.shelved(run, again=is_forced)
        shelf.copy_run(folder, out / run["place"])
        shelf.track(folder)
    write(curve, (shelved / shelf.CURVE).read_bytes())


@dataclass(frozen=True)
class Trainer:
    index: Path
    scratch: Path
    library: Path | None

    def key(self, run: Run) -> str:
        """A digest of all that the run's weights depend on. It holds no path."""
        inputs = [self.index, self.library] if run["renders"] else [self.index]
        return digests.of_values(
            provenance.origin(run, read_json(self.index)),
            run["seed"],
            run["variant"]["name"],
            [digests.of_file(file) for file in inputs if file],
        )

    def shelved(self, run: Run, again: bool = False) -> Path:
        """The folder with the run's model, which is trained now unless it is there already."""
        folder, key = Path(run["shelf"]), self.key(run)
        with FileLock(self.scratch / "locks" / key):  # Two rows may start from the same one.
            if again or not shelf.holds(folder, key):
                self.train(run, key, folder)
            else:
                print(f"{folder} holds this run's model already")
        return folder

    def starting_weights(self, run: Run) -> Path | None:
        if run["parent"]:
            return self.shelved(run["parent"]) / shelf.WEIGHTS
        return Path(run["init"]["file"]) if run["init"] else None

    def train(self, run: Run, key: str, folder: Path) -> None:
        start = self.starting_weights(run)
        origin = provenance.origin(run, read_json(self.index))
        record: dict[str, Any] = {"key": key, "origin": origin, "commit": provenance.commit()}
        if start and not start.exists():
            return store(folder, None, Progress(), record | {"status": "its `init` diverged"})
        cls = model_class(run["settings"]["model"])
        settings, seed = cls.Settings(**run["settings"]), run["seed"]
        device = machine.set_up(settings.threads)
        corpus = Corpus.open(self.index, settings.dev_to_train, run["variant"], cls.needs)
        torch.manual_seed(seed)
        model = cls(settings, corpus.features)
        data = batches_for(
            model, corpus.train, seed, True, self.library if run["renders"] else None
        )
        dev = batches_for(model, corpus.dev, 0, False)
        if start:
            start_from(model, start)
            record["init_contents"] = digests.of_file(start)
        else:
            model.prepare(corpus.train)
        record |= {
            "parameters": sum(parameter.numel() for parameter in model.parameters()),
            "device": device.type,
            "precision": "bfloat16" if uses_bfloat16(settings, device) else "float32",
        }
        checkpoint = self.scratch / "checkpoints" / f"{folder.name}.{key}.safetensors"
        try:
            progress = train(model.to(device), data, dev, seed, checkpoint)
        except Diverged as error:
            print(f"{folder.name}: {error}; the tables will say so")
            store(folder, None, error.progress, record | {"status": str(error)})
        else:
            kept = -1 - (progress.checks_since_best if settings.keep == "best" else 0)
            record["kept_step"] = progress.curve[kept]["step"]
            record["epochs"] = round(progress.step * settings.side_by_side / len(data), 2)
            store(folder, model, progress, record | {"status": "trained"})
        checkpoint.unlink(missing_ok=True)


def store(folder: Path, model: Network | None, progress: Progress, record: dict[str, Any]) -> None:
    for name in reversed(shelf.FILES):
        (folder / name).unlink(missing_ok=True)
    if model:
        save_model(model, folder / shelf.WEIGHTS)
    points = "".join("{step},{train_loss:.6g},{dev_loss:.6g}\n".format(**p) for p in progress.curve)
    write(folder / shelf.CURVE, "step,train_loss,dev_loss\n" + points)
    cost = {"steps": progress.step, "seconds": round(progress.seconds, 1)}
    write_json(folder / shelf.RECORD, cost | record)


def start_from(model: Network, path: Path) -> None:
    """Take over a trained model's weights, with the normalisation that they were learnt under."""
    try:
        model.load_state_dict(load_model(path).state_dict())
    except RuntimeError as error:
        cause = str(error).splitlines()[1].strip()[:200]
        raise PianoscribeError(f"{path}: not of this row's model and size ({cause})") from error
