"""Describing a run, one row with one seed, for the stages that train, score and tabulate it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pianoscribe.errors import PianoscribeError
from pianoscribe.features.framed import Features
from pianoscribe.formats import digests
from pianoscribe.models.base import Network
from pianoscribe.models.store import load_model, model_class
from pianoscribe.params.load import Params
from pianoscribe.params.rows import SHIPPED, SHIPPED_WEIGHTS, Given
from pianoscribe.stages.sources import fingerprint
from pianoscribe.stages.workspace import PlanFolder, existing
from pianoscribe.transcription.transcriber import SHIPPED_MODEL, model_file

SHELVES = Path("models")


@dataclass(frozen=True)
class Runs:
    params: Params
    folder: PlanFolder

    def describe(self, name: str, seed: int) -> dict[str, Any]:
        row, layout = self.params.rows[name], self.params.layout
        run = {"seed": seed, "settings": row.settings.model_dump(), **self.job(name, seed)}
        if isinstance(row.settings, Given):
            given = self.folder.link(f"given/{name}", self.given_path(name))
            return run | {"given": given, "variant": variant_of(self.given_features(name))}
        parent, init = self.params.parent_of(name), None
        if parent and isinstance(self.params.rows[parent].settings, Given):
            parent = None
        if row.settings.init and not parent:
            weights = self.starting_file(name)
            link = self.folder.link(f"train/{self.key(name, seed)}/init.safetensors", weights)
            init = {"file": link, "contents": digests.of_file(weights)}
        variant = variant_of(row.features)
        return run | {
            "given": None,
            "variant": variant,
            "init": init,
            "parent": parent and self.describe(parent, self.seed_for(parent, seed)),
            "renders": name in layout.shipping,
            "shelf": str(SHELVES / layout.corpus / self.key(name, seed)),
            "code": digests.of_values(self.training_source(name), shard_code(), variant["name"]),
        }

    def is_fed(self, name: str) -> bool:
        """Whether the corpus has the kind of entries that the row needs."""
        settings, corpus = (
            self.params.rows[name].settings,
            self.params.corpora[self.params.layout.corpus],
        )
        needs = "recordings" if isinstance(settings, Given) else model_class(settings.model).needs
        return needs in corpus.kinds()

    def job(self, name: str, seed: int) -> dict[str, str]:
        """dvc.yaml has a job for each seed in `seeds`. A row's other seeds run in its first job."""
        common = self.params.layout.seeds
        if seed in common or name in self.params.layout.shipping:
            return {"job": self.key(name, seed), "place": ""}
        return {"job": self.key(name, common[0]), "place": f"seed-{seed}"}

    def key(self, name: str, seed: int) -> str:
        return name if name in self.params.layout.shipping else f"{name}-{seed}"

    def seed_for(self, name: str, wanted: int) -> int:
        """`wanted`, if the row has it. A shipping row has its own, so that it hears new clips."""
        seeds, shipping = self.params.rows[name].seeds, list(self.params.layout.shipping)
        if name in shipping:
            return seeds[0] + shipping.index(name)
        return wanted if wanted in seeds else seeds[0]

    def model_of(self, name: str) -> type[Network] | None:
        """None for a folder of MIDI or an exported network."""
        settings = self.params.rows[name].settings
        if not isinstance(settings, Given):
            return model_class(settings.model)
        model = self.given_model(name)
        return type(model) if model else None

    def training_source(self, name: str) -> dict[str, str]:
        model = model_class(self.params.rows[name].settings.model_dump()["model"])
        return fingerprint("stages.train", module_of(model), f"batches.{model.feed}")

    def scoring_source(self, name: str) -> dict[str, str]:
        modules = ["stages.evaluate"]
        if model := self.model_of(name):
            modules += [module_of(model), f"scoring.{model.scoring}"]
        decodings = [model.decoding] if model else ["chain", "heads"]
        modules += [f"transcription.decoders.{decoding}" for decoding in decodings if decoding]
        return fingerprint(*modules)

    def given_path(self, name: str) -> Path:
        given, where = self.params.rows[name].settings, self.params.layout.where(name)
        assert isinstance(given, Given)
        if given.weights == SHIPPED:
            return SHIPPED_MODEL
        if given.weights:
            return existing(str(model_file(existing(given.weights, where))), f"{where}.weights")
        if not (folder := existing(str(given.midi), f"{where}.midi")).is_dir():
            raise PianoscribeError(f"params.yaml: {where}.midi: {folder} is not a folder")
        return folder

    def given_model(self, name: str) -> Network | None:
        path = self.given_path(name)
        return load_model(path) if path.suffix.lower() == ".safetensors" else None

    def given_features(self, name: str) -> Features:
        model = self.given_model(name)
        is_framewise = model is not None and model.feed == "frames"
        return model.features if model and is_framewise else self.params.rows[name].features

    def starting_file(self, name: str) -> Path:
        init = self.params.rows[name].settings.model_dump()["init"]
        if parent := self.params.parent_of(name):
            init = self.params.rows[parent].settings.model_dump()["weights"]
        if init == SHIPPED:
            return SHIPPED_WEIGHTS
        return model_file(existing(init, f"{self.params.layout.where(name)}.init"))


def shard_code() -> str:
    """Labels name a shard by what they hold, so the code that reads them need not."""
    return digests.of_values(fingerprint("stages.shards", skip=["corpus.entries"]))


def variant_of(features: Features) -> dict[str, Any]:
    values = features.model_dump()
    name = digests.of_values(values, fingerprint(f"features.{features.kind}"))
    return {"name": name[:8], "features": values}


def module_of(model: type[Network]) -> str:
    return model.__module__.removeprefix("pianoscribe.")
