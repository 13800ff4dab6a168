"""params.yaml, checked in full, with each row resolved against its base and the corpus."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import Field, NonNegativeInt, StringConstraints, ValidationError
from ruamel.yaml import YAML, YAMLError

from pianoscribe import sources
from pianoscribe.corpus.recording import CorpusSettings
from pianoscribe.errors import PianoscribeError
from pianoscribe.features.cqt import CQT
from pianoscribe.models.base import Training
from pianoscribe.models.store import model_class
from pianoscribe.settings import Section
from pianoscribe.tensorfile import read_tensors

Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]
Table = dict[str, Any]
EXPORTABLE = ("chain", "heads")
SHIPPED_WEIGHTS = sources.PACKAGE / "shipped" / "model.safetensors"
S = TypeVar("S", bound=Section)


class LibraryFolders(Section):
    pianos: str = "data/pianos"
    rooms: str = "data/rooms"
    midi: str = "data/midi"
    held_out: list[str] = []


class Layout(Section):
    corpus: Name
    seeds: Annotated[list[NonNegativeInt], Field(min_length=1)]
    features: CQT
    corpora: dict[Name, Table]
    experiments: Annotated[dict[Name, Table], Field(min_length=1)]
    export: list[Name] = []
    ship: list[Name] = []
    shipping: dict[Name, Table] = {}
    library: LibraryFolders = LibraryFolders()


@dataclass(frozen=True)
class Row:
    base: str | None
    settings: Training
    changes: dict[str, Table]
    """What `per_corpus` changed, in this row and in those that it builds on."""


@dataclass(frozen=True)
class Params:
    layout: Layout
    corpus: CorpusSettings
    rows: dict[str, Row]
    """The experiments, then the rows under `shipping`."""


def load_params(path: Path) -> Params:
    try:
        return resolve(checked(Layout, YAML(typ="safe", pure=True).load(path), ""))
    except (YAMLError, PianoscribeError) as error:
        raise PianoscribeError(f"{path}: {' '.join(str(error).split())}") from error


def resolve(layout: Layout) -> Params:
    require(layout.corpus, layout.corpora, "corpus")
    for key, table in (("export", layout.experiments), ("ship", layout.shipping)):
        for name in getattr(layout, key):
            require(name, table, key)
    for key in ("seeds", "export", "ship"):
        if len(set(getattr(layout, key))) < len(getattr(layout, key)):
            raise PianoscribeError(f"{key}: a value is listed twice")
    if both := layout.shipping.keys() & layout.experiments.keys():
        raise PianoscribeError(f"shipping.{min(both)}: an experiment has this name")
    corpora = {name: corpus_settings(name, table) for name, table in layout.corpora.items()}
    # Rows are checked under every corpus, so that a slip shows now and not days later.
    rows = {
        corpus: {name: row(layout, name, corpus) for name in layout.experiments | layout.shipping}
        for corpus in [layout.corpus, *corpora]
    }
    for own in {row.settings.model: row.settings for row in rows[layout.corpus].values()}.values():
        if (cls := model_class(own.model)).decoding == "frames":
            cls(own, layout.features)  # Refuses features that are too small for it.
    for name in layout.export + layout.ship:
        if model_class(rows[layout.corpus][name].settings.model).decoding not in EXPORTABLE:
            raise PianoscribeError(f"{name}: only semicrf and onsets_frames models export to ONNX")
    return Params(layout, corpora[layout.corpus], rows[layout.corpus])


def corpus_settings(name: str, table: Table) -> CorpusSettings:
    reader = str(table.get("reader"))
    known = reader.isidentifier() and sources.file_of(f"corpus.{reader}").exists()
    if not known or not hasattr(module := import_module(f"pianoscribe.corpus.{reader}"), "find"):
        raise PianoscribeError(f"corpora.{name}.reader: there is no reader {reader!r}")
    return checked(module.Settings, table, f"corpora.{name}.")


def row(layout: Layout, name: str, corpus: str) -> Row:
    """Later wins: the base row, resolved likewise; the row's own keys; its `per_corpus` entry."""
    tables = layout.experiments | layout.shipping
    where = f"{'shipping' if name in layout.shipping else 'experiments'}.{name}"
    chain = [name]
    while (base := tables[chain[0]].get("base")) is not None:
        require(base, tables, f"{where}.base")
        if base in chain:
            raise PianoscribeError(f"{where}.base: rows build on each other in a circle")
        chain.insert(0, base)
    merged: Table = {}
    changed: dict[str, Table] = {}
    for link in chain:
        own = {key: value for key, value in tables[link].items() if key != "base"}
        changes = checked(PerCorpus, {"per_corpus": own.pop("per_corpus", {})}, f"{where}.")
        for other in changes.per_corpus:
            require(other, layout.corpora, f"{where}.per_corpus")
        if corpus in changes.per_corpus:
            changed[link] = changes.per_corpus[corpus]
        for layer in (own, changes.per_corpus.get(corpus, {})):
            if layer.get("steps") and layer.get("epochs"):
                raise PianoscribeError(f"{where}: give `steps` or `epochs`, not both")
            budget = layer.get("steps") or layer.get("epochs")
            if layer.get("init") == "shipped":
                merged |= shipped_shape((merged | layer).get("model"))
            merged |= ({"steps": None, "epochs": None} if budget else {}) | layer
    try:
        schema = model_class(merged.get("model")).Settings
    except PianoscribeError as error:
        hint = "" if "model" in merged else f"; a row needs `model` or `base`, not {list(merged)}"
        raise PianoscribeError(f"{where}.model: {error}{hint}") from error
    return Row(tables[name].get("base"), checked(schema, merged, f"{where}."), changed)


def shipped_shape(model: Any) -> Table:
    """A row that fine-tunes then fits whichever model a release ships."""
    shipped = shipped_settings()
    return {key: shipped[key] for key in ("width", "dilations") if model == shipped["model"]}


@cache
def shipped_settings() -> Table:
    return read_tensors(SHIPPED_WEIGHTS)[1]["settings"]


class PerCorpus(Section):
    per_corpus: dict[str, Table]


def checked(schema: type[S], values: Any, where: str) -> S:
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            key = (where + ".".join(map(str, fault["loc"]))).rstrip(".")
            if fault["type"] == "extra_forbidden":
                faults.append(f"{key}: unknown key{suggest(fault['loc'][-1], schema.model_fields)}")
            else:
                found = "" if isinstance(fault["input"], dict) else f" (found {fault['input']!r})"
                faults.append(f"{key}: {fault['msg'].removeprefix('Value error, ')}{found}")
        raise PianoscribeError("; ".join(faults)) from error


def require(name: Any, known: Table, where: str) -> None:
    if not isinstance(name, str) or name not in known:
        raise PianoscribeError(f"{where}: {name!r} is not defined{suggest(name, known)}")


def suggest(name: Any, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(str(name).lower(), list(known), n=1)
    return f" (did you mean {close[0]!r}?)" if close else ""
