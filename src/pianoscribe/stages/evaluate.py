"""Tune one run's thresholds on dev, then score it on every test set and a sample of training."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from pianoscribe.errors import PianoscribeError
from pianoscribe.formats import digests
from pianoscribe.formats.files import read_json, write, write_json
from pianoscribe.formats.tabular import to_csv
from pianoscribe.metrics import breakdown
from pianoscribe.models.store import load_model, save_model
from pianoscribe.scoring.base import Scorer, scorer_for, spread
from pianoscribe.scoring.events import EventScorer
from pianoscribe.scoring.midi_folder import FolderScorer
from pianoscribe.shards import Corpus, Shard
from pianoscribe.stages import provenance, shelf
from pianoscribe.stages.provenance import Run
from pianoscribe.training import machine
from pianoscribe.transcription.onnx_runtime import load_onnx

TRAINING_RECORDINGS, TRAINING_SECONDS = 12, 30
NAMING = ("split", "name", "piece", "piano", "identity")


def main(recipe: dict[str, Any], trained: Path, index: Path, out: Path) -> None:
    scoring = {"commit": provenance.commit(), "code": digests.of_values(recipe["source"])}
    with tempfile.TemporaryDirectory() as draft:
        for run in recipe["runs"]:
            folder = Path(draft, run["place"])
            if run["given"]:
                facts = score_given(run, index, folder)
            else:
                facts = score_trained(run, trained / run["place"], index, folder)
            write_json(folder / "evaluation.json", facts | scoring)
        write(Path(draft, provenance.DONE), "".join(f"{run['seed']}\n" for run in recipe["runs"]))
        shutil.copytree(draft, out, copy_function=shutil.copyfile, dirs_exist_ok=True)
        shutil.copymode(out.parent, out)  # A temporary folder is private.


def score_trained(run: Run, trained: Path, index: Path, out: Path) -> dict[str, Any]:
    for name in (shelf.RECORD, shelf.CURVE):
        write(out / name, (trained / name).read_bytes())
    if not (trained / shelf.WEIGHTS).exists():
        return {}
    model = load_model(trained / shelf.WEIGHTS)
    model.to(device := machine.set_up(model.settings.threads))
    corpus = Corpus.open(index, model.settings.dev_to_train, run["variant"], model.needs)
    scorer = scorer_for(model, corpus.features.frame_rate)
    tuned = scorer.tune(corpus.dev)
    model.thresholds.update(tuned)
    save_model(model, out / "model.safetensors")
    score_all(scorer, corpus, spread(corpus.train, TRAINING_RECORDINGS), out)
    return {"thresholds": tuned, "device": device.type, **scorer.running_time(corpus.test)}


def score_given(run: Run, index: Path, out: Path) -> dict[str, Any]:
    """A row that does not train keeps its own thresholds."""
    corpus, given = Corpus.open(index, variant=run["variant"]), Path(run["given"]).resolve()
    frame_rate, facts = corpus.features.frame_rate, {}
    scorer: Scorer
    if given.is_dir():
        scorer = FolderScorer(given, run["settings"]["midi"], corpus)
    elif given.suffix.lower() == ".safetensors":
        model = load_model(given).to(device := machine.set_up(1))
        if model.needs != "recordings":
            raise PianoscribeError(
                f"{given}: a row of `weights` must be of a model that transcribes"
            )
        scorer = scorer_for(model, frame_rate)
        facts = {"thresholds": model.thresholds, "device": device.type}
    else:
        runtime = load_onnx(given, "cpu")
        scorer = EventScorer(runtime, frame_rate)
        facts = {"thresholds": runtime.thresholds, "device": "cpu"}
    record = {"status": "given", "origin": provenance.origin(run, read_json(index))}
    write_json(out / shelf.RECORD, record)
    score_all(scorer, corpus, [], out)
    return facts | scorer.running_time(corpus.test)


def score_all(scorer: Scorer, corpus: Corpus, training: list[Shard], out: Path) -> None:
    def line(shard: Shard, scores: dict[str, Any]) -> dict[str, Any]:
        return {key: shard.entry[key] for key in NAMING} | scores

    lines, outcomes = [], []
    for shard in corpus.test:
        scored = scorer.score(shard, midi=out / "midi" / f"{shard.entry['name']}.mid")
        lines.append(line(shard, scored.scores))
        if scored.outcomes is not None:
            outcomes.append(scored.outcomes)
    for name, test in corpus.test_sets.items():
        for shard in test if scorer.covers(test) else []:
            midi = out / f"midi-{name}" / f"{shard.entry['name']}.mid"
            lines.append(line(shard, scorer.score(shard, midi=midi).scores))
    for shard in training:
        lines.append(line(shard, scorer.score(shard, TRAINING_SECONDS).scores) | {"split": "train"})
    write(out / "scores.csv", to_csv(pd.DataFrame(lines), exact=True))
    if outcomes:
        table = pd.concat(outcomes, ignore_index=True)
        write(out / "errors.csv", to_csv(breakdown.errors(table), exact=True))
        write(out / "deviations.csv", to_csv(breakdown.deviations(table), exact=True))
