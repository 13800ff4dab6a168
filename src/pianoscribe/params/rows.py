"""Resolving one row against its bases and a corpus."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

from pydantic import PositiveFloat, model_validator

from pianoscribe.errors import PianoscribeError
from pianoscribe.features.framed import KINDS, Features, features_class
from pianoscribe.formats.settings import Section
from pianoscribe.models.base import Training
from pianoscribe.models.store import model_class
from pianoscribe.models.tensorfile import read_tensors
from pianoscribe.params.checks import checked, require, require_distinct
from pianoscribe.params.factors import scaled
from pianoscribe.params.layout import Layout, Seeds, Table

SHIPPED = "shipped"
SHIPPED_WEIGHTS = Path(__file__).parent.parent / "shipped" / "model.safetensors"
BUDGETS = ("steps", "epochs")


class Given(Section):
    """The settings of a row that does not train."""

    weights: str | None = None
    midi: str | None = None

    @model_validator(mode="after")
    def is_one_thing(self) -> Self:
        if bool(self.weights) == bool(self.midi):
            raise ValueError("give `weights` or `midi`")
        return self


class Heading(Section):
    """The keys that a row does not pass on to those that build on it."""

    about: str = ""
    base: str | None = None
    against: str | None = None
    per_corpus: dict[str, Table] = {}


class Scaling(Section):
    times: dict[str, PositiveFloat] = {}
    defaults: Table = {}


class Repeats(Section):
    seeds: Seeds


@dataclass(frozen=True)
class Row:
    heading: Heading
    settings: Training | Given
    features: Features
    seeds: list[int]
    is_changed: bool = False
    """By `per_corpus`, its own or that of a row that it builds on."""


def row(layout: Layout, name: str, corpus: str) -> Row:
    where, (heading, own) = layout.where(name), split_heading(layout, name)
    if is_given(own):
        own |= heading.per_corpus.get(corpus, {})
        features = features_of(layout.features, {}, "features")
        return Row(heading, checked(Given, own, where), features, layout.seeds[:1])
    chain = bases_first(layout, name)
    merged, factors = merge(layout, chain, corpus)
    seeds = checked(Repeats, {"seeds": merged.pop("seeds", layout.seeds)}, where).seeds
    require_distinct(seeds, f"{where}.seeds")
    own_features = merged.pop("features", {})
    try:
        model = model_class(merged.get("model"))
    except PianoscribeError as error:
        hint = "" if "model" in merged else f"; a row needs `model` or `base`, not {list(merged)}"
        raise PianoscribeError(f"{where}.model: {error}{hint}") from error
    if "features" in own and model.feed != "frames":
        raise PianoscribeError(f"{where}.features: only the frame models take them")
    features = features_of(layout.features, own_features, f"{where}.features")
    settings = checked(model.Settings, merged, where)
    for key in split_scaling(heading.per_corpus.get(corpus, {}), where)[0].times:
        require(key, model.Settings.model_fields, f"{where}.per_corpus.{corpus}.times")
    settings = checked(model.Settings, scaled(settings, factors, where), f"{where} (on {corpus})")
    is_changed = any(corpus in split_heading(layout, link)[0].per_corpus for link in chain)
    return Row(heading, settings, features, seeds, is_changed)


def is_given(table: Table) -> bool:
    return not Given.model_fields.keys().isdisjoint(table)


def split_heading(layout: Layout, name: str) -> tuple[Heading, Table]:
    where, own = layout.where(name), dict(layout.tables[name])
    keys = Heading.model_fields.keys() & own.keys()
    heading = checked(Heading, {key: own.pop(key) for key in keys}, where)
    for key in ("base", "against"):
        if getattr(heading, key) is not None:
            require(getattr(heading, key), layout.tables, f"{where}.{key}")
    for corpus in heading.per_corpus:
        require(corpus, layout.corpora, f"{where}.per_corpus")
    return heading, own


def split_scaling(changes: Table, where: str) -> tuple[Scaling, Table]:
    """A `per_corpus` entry's `times` and `defaults`, and its other keys, which replace."""
    scaling = {key: value for key, value in changes.items() if key in Scaling.model_fields}
    replaced = {key: value for key, value in changes.items() if key not in scaling}
    return checked(Scaling, scaling, f"{where}.per_corpus"), replaced


def bases_first(layout: Layout, name: str) -> list[str]:
    chain = [name]
    while (base := split_heading(layout, chain[0])[0].base) and not is_given(layout.tables[base]):
        if base in chain:
            raise PianoscribeError(
                f"{layout.where(name)}.base: rows build on each other in a circle"
            )
        chain.insert(0, base)
    return chain


def merge(layout: Layout, chain: list[str], corpus: str) -> tuple[Table, dict[str, float]]:
    """The settings of a chain of rows, of which the later win, and the factors to scale them by."""
    merged: Table = {}
    defaults: Table = {}
    factors: dict[str, float] = {}
    for link in chain:
        where, (heading, own) = layout.where(link), split_heading(layout, link)
        scaling, replaced = split_scaling(heading.per_corpus.get(corpus, {}), where)
        for layer in (own, replaced):
            merged = overlay(merged, layer, where)
        # A row that fine-tunes is written for its corpus and its starting weights.
        exact = [*replaced, *own] if own.get("init") else [*replaced]
        if merged.get("init") == SHIPPED:
            exact += shipped_shape(merged.get("model"))
        factors = {key: factor for key, factor in factors.items() if key not in exact}
        factors |= scaling.times
        defaults |= scaling.defaults
    return defaults | merged, factors


def overlay(below: Table, layer: Table, where: str) -> Table:
    budgets = [key for key in BUDGETS if layer.get(key)]
    if len(budgets) > 1:
        raise PianoscribeError(f"{where}: give `steps` or `epochs`, not both")
    merged = below | dict.fromkeys(BUDGETS if budgets else ())
    if layer.get("init") == SHIPPED:
        merged |= shipped_shape((below | layer).get("model"))
    merged |= layer
    if "features" in layer:
        if not isinstance(layer["features"], dict):
            raise PianoscribeError(f"{where}.features: give a table, such as {{kind: mel}}")
        merged["features"] = below.get("features", {}) | layer["features"]
    return merged


def features_of(common: Table, own: Table, where: str) -> Features:
    """A row's own, over those of the `features` section that their kind has."""
    require(kind := (common | own).get("kind", "cqt"), KINDS, f"{where}.kind")
    schema = features_class(kind)
    if kind != common.get("kind", "cqt"):
        common = {key: value for key, value in common.items() if key in schema.model_fields}
    return checked(schema, common | own, where)


def shipped_shape(model: Any) -> Table:
    """A row that fine-tunes then fits whichever model a release ships."""
    shipped = shipped_settings()
    return {key: shipped[key] for key in ("width", "dilations") if model == shipped["model"]}


@cache
def shipped_settings() -> Table:
    return read_tensors(SHIPPED_WEIGHTS)[1]["settings"]
