"""Reading params.yaml, and the checks that concern more than one row."""

from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from ruamel.yaml import YAML, YAMLError

from pianoscribe.corpus.recording import CorpusSettings
from pianoscribe.corpus.splits import SPLITS
from pianoscribe.errors import PianoscribeError
from pianoscribe.models.base import Training
from pianoscribe.models.store import model_class
from pianoscribe.params.checks import checked, require, require_distinct
from pianoscribe.params.layout import Layout, Table
from pianoscribe.params.rows import SHIPPED, Given, Row, features_of, row


@dataclass(frozen=True)
class Params:
    layout: Layout
    corpora: dict[str, CorpusSettings]
    rows: dict[str, Row]
    """The experiments, then the rows under `shipping`, on the chosen corpus."""

    def parent_of(self, name: str) -> str | None:
        """The row that this one's `init` names, if it names one."""
        init = getattr(self.rows[name].settings, "init", None)
        return init if init in self.rows and init != SHIPPED else None


def load_params(path: Path) -> Params:
    try:
        return resolve(checked(Layout, YAML(typ="safe", pure=True).load(path), ""))
    except (YAMLError, PianoscribeError) as error:
        raise PianoscribeError(f"{path}: {' '.join(str(error).split())}") from error


def resolve(layout: Layout) -> Params:
    require(layout.corpus, layout.corpora, "corpus")
    features_of(layout.features, {}, "features")
    for key, table in (("export", layout.experiments), ("ship", layout.shipping)):
        for name in getattr(layout, key):
            require(name, table, key)
    for key in ("seeds", "export", "ship"):
        require_distinct(getattr(layout, key), key)
    if both := layout.shipping.keys() & layout.experiments.keys():
        raise PianoscribeError(f"shipping.{min(both)}: an experiment has this name")
    corpora = {name: corpus_settings(layout, name, table) for name, table in layout.corpora.items()}
    # Rows are checked under every corpus, so that a slip shows now and not days later.
    rows = {
        corpus: {name: row(layout, name, corpus) for name in layout.tables}
        for corpus in [layout.corpus, *corpora]
    }
    params = Params(layout, corpora, rows[layout.corpus])
    for name in params.rows:
        check_start(params, name)
    for name in layout.export + layout.ship:
        check_export(params, name)
    check_features(params)
    return params


def corpus_settings(layout: Layout, name: str, table: Table) -> CorpusSettings:
    where, module = f"corpora.{name}", f"pianoscribe.corpus.{table.get('reader')}"
    is_known = str(table.get("reader")).isidentifier() and find_spec(module)
    if not is_known or not hasattr(import_module(module), "find"):
        raise PianoscribeError(f"{where}.reader: there is no reader {table.get('reader')!r}")
    settings = checked(import_module(module).Settings, table, where)
    require_distinct(settings.test_sets, f"{where}.test_sets")
    for other in settings.test_sets:
        require(other, layout.corpora, f"{where}.test_sets")
        if other in (name, *SPLITS):
            raise PianoscribeError(f"{where}.test_sets: {other!r} names this corpus or a split")
    if settings.all_test and settings.split_file:
        raise PianoscribeError(f"{where}: give `all_test` or `split_file`, not both")
    return settings


def check_start(params: Params, name: str) -> None:
    where, seen = f"{params.layout.where(name)}.init", [name]
    while parent := params.parent_of(seen[-1]):
        if parent in seen:
            raise PianoscribeError(f"{where}: rows start from each other in a circle")
        if parent in params.layout.shipping and name not in params.layout.shipping:
            raise PianoscribeError(
                f"{where}: name the weights of {parent}, which is a shipping row"
            )
        if getattr(params.rows[parent].settings, "midi", None):
            raise PianoscribeError(f"{where}: {parent} has no weights")
        seen.append(parent)


def check_export(params: Params, name: str) -> None:
    own, first_seed = params.rows[name], params.layout.seeds[0]
    if isinstance(own.settings, Given) or not model_class(own.settings.model).exports:
        raise PianoscribeError(
            f"{name}: only semicrf, onsets_frames and notation models export to ONNX"
        )
    if first_seed not in own.seeds:
        raise PianoscribeError(f"{name}.seeds: a row that is exported needs the seed {first_seed}")


def check_features(params: Params) -> None:
    """A frame model refuses features that are too small for it, as it is built."""
    distinct = {
        (own.settings.model, own.features): own.settings
        for own in params.rows.values()
        if isinstance(own.settings, Training)
    }
    for (model, features), settings in distinct.items():
        if model_class(model).feed == "frames":
            model_class(model)(settings, features)
