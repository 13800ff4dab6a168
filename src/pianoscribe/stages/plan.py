"""Check params.yaml, and write each stage's recipe: its settings and a digest of its source.

A stage depends on its recipe, so it reruns when something that it reads or imports changes, and
only then. Files outside the project that a stage reads are linked beside the recipes, where
dvc.yaml can name them and DVC watches them.
"""

from itertools import chain
from pathlib import Path
from typing import Any

from pianoscribe.formats import digests
from pianoscribe.params.load import Params, load_params
from pianoscribe.params.rows import Given, features_of
from pianoscribe.stages.provenance import DONE
from pianoscribe.stages.runs import Runs, module_of, shard_code, variant_of
from pianoscribe.stages.sources import fingerprint
from pianoscribe.stages.workspace import PlanFolder, existing, shared_folder
from pianoscribe.transcription.transcriber import SHIPPED_MODEL

DOWNLOADS, SCRATCH = Path("data"), Path("work/scratch")
EMPTY_CURVE = "step,train_loss,dev_loss\n"
Run = dict[str, Any]


def main(params_file: Path, out: Path) -> None:
    params, folder = load_params(params_file), PlanFolder(out)
    layout, runs = params.layout, Runs(params, folder)
    shared_folder(SCRATCH)
    plan_corpora(params, folder)
    experiments = {
        name: [runs.describe(name, seed) for seed in params.rows[name].seeds]
        if runs.is_fed(name)
        else []
        for name in layout.experiments
    }
    legs = {name: runs.describe(name, runs.seed_for(name, 0)) for name in layout.ship}
    plan_shards(params, folder, [*chain(*experiments.values()), *legs.values()])
    for name, each in experiments.items():
        plan_experiment(runs, name, each)
    plan_shipping(runs, legs)
    for name in layout.export + layout.ship:
        if (model := runs.model_of(name)) and runs.is_fed(name):
            source = fingerprint("stages.export", module_of(model))
            folder.recipe(f"export/{name}.json", "export", source)
        else:
            folder.idle(f"export/{name}.json", out.parent / "onnx" / f"{name}.onnx")
    rows = {name: for_tables(runs, name, each) for name, each in experiments.items() if each}
    source = fingerprint("stages.tables")
    common = features_of(layout.features, {}, "features").model_dump()
    folder.recipe("tables.json", "tables", source, corpus=layout.corpus, features=common, rows=rows)
    folder.recipe("report.json", "report", fingerprint("stages.report"), rows=rows)
    folder.remove_the_rest()


def plan_corpora(params: Params, folder: PlanFolder) -> None:
    chosen = params.layout.corpus
    plan_corpus(params, folder, chosen, "corpus", "corpus", "source")
    for name in params.corpora:
        place, link = f"test-sets/{name}", f"test-sources/{name}"
        if name in params.corpora[chosen].test_sets:
            plan_corpus(params, folder, name, "further_test", place, link)
        else:
            folder.idle(f"{place}/recipe.json", folder.path.parent / place / "manifest.json")
            folder.link(link, None)


def plan_corpus(
    params: Params, folder: PlanFolder, name: str, stage: str, place: str, link: str
) -> None:
    settings, reader = params.corpora[name], f"corpus.{params.corpora[name].reader}"
    if settings.path is None:
        files = shared_folder(DOWNLOADS / name)
    else:
        files = existing(settings.path, f"corpora.{name}.path")
    folder.link(link, files)
    if settings.split_file:
        folder.link(
            f"{place}/split.csv", existing(settings.split_file, f"corpora.{name}.split_file")
        )
    synthesis = {
        k: v for k, v in fingerprint(reader).items() if k.startswith(("synthesis.", "corpus.demo"))
    }
    folder.recipe(
        f"{place}/recipe.json",
        stage,
        fingerprint(f"stages.{stage}", reader),
        settings=settings.model_dump(),
        folder=str(files),
        generator=digests.of_values(synthesis),
        fitting_model=digests.of_file(SHIPPED_MODEL) if getattr(settings, "align", False) else None,
    )


def plan_shards(params: Params, folder: PlanFolder, runs: list[Run]) -> None:
    variants = [variant_of(features_of(params.layout.features, {}, "features"))]
    for run in runs:
        variants += [each["variant"] for each in lineage(run)]
    distinct = {variant["name"]: variant for variant in variants}
    kinds = (f"features.{variant['features']['kind']}" for variant in variants)
    source = fingerprint("stages.shards", *kinds)
    folder.recipe("shards.json", "shards", source, code=shard_code(), variants=[*distinct.values()])


def lineage(run: Run) -> list[Run]:
    return [run, *lineage(run["parent"])] if run.get("parent") else [run]


def plan_experiment(runs: Runs, name: str, each: list[Run]) -> None:
    folder, common = runs.folder, runs.params.layout.seeds
    work, is_given = folder.path.parent, isinstance(runs.params.rows[name].settings, Given)
    if not is_given or not each:
        folder.link(f"given/{name}", None)
    for job in (f"{name}-{seed}" for seed in common):
        own, curve = [run for run in each if run["job"] == job], work / "curves" / f"{job}.csv"
        if own and not is_given:
            source = runs.training_source(name)
            folder.recipe(f"train/{job}/recipe.json", "train", source, runs=own, curve=str(curve))
        else:
            stand_in = work / "train" / job / "curve.csv"
            folder.idle(f"train/{job}/recipe.json", curve, stand_in, content=EMPTY_CURVE)
        if own:
            source = runs.scoring_source(name)
            scored = [{key: value for key, value in run.items() if key != "code"} for run in own]
            folder.recipe(f"evaluate/{job}.json", "evaluate", source, runs=scored)
        else:
            folder.idle(f"evaluate/{job}.json", work / "runs" / job / DONE)


def plan_shipping(runs: Runs, legs: dict[str, Run]) -> None:
    folder, library = runs.folder, runs.params.layout.library
    source = fingerprint("stages.library")
    folder.recipe("library.json", "library", source, held_out=library.held_out)
    for kind in ("pianos", "rooms", "midi") if legs else ():
        folder.link(kind, existing(getattr(library, kind), f"library.{kind}"))
    for name, run in legs.items():
        curve, source = folder.path.parent / "ship" / name / "curve.csv", runs.training_source(name)
        folder.recipe(f"train/{name}/recipe.json", "train", source, runs=[run], curve=str(curve))


def for_tables(runs: Runs, name: str, each: list[Run]) -> dict[str, Any]:
    """What the tables say of a row, and what its runs must be to count as its own."""
    row, model = runs.params.rows[name], runs.model_of(name)
    is_trained = model is not None and not isinstance(row.settings, Given)
    return {
        "about": row.heading.about,
        "base": row.heading.base,
        "against": row.heading.against,
        "scoring": model.scoring if model else "events",
        "loss": model.loss_name(row.settings) if model and is_trained else None,
        "defaults": type(row.settings).model_construct().model_dump(),
        "needs": model.needs if model else "recordings",
        "is_changed": row.is_changed,
        "scoring_code": digests.of_values(runs.scoring_source(name)),
        "runs": each,
    }
