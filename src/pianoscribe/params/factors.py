"""Scaling a row's settings for a smaller corpus, so that every edit still takes effect there."""

from collections.abc import Mapping
from typing import Any

from pianoscribe.errors import PianoscribeError
from pianoscribe.models.base import Training
from pianoscribe.params.layout import Table


def scaled(settings: Training, factors: Mapping[str, float], where: str) -> Table:
    """Factors for settings that this model lacks are passed over: a base may have had them."""
    values = settings.model_dump()
    for key in factors.keys() & values.keys():
        rules = type(settings).model_fields[key].metadata
        multiple = max((getattr(rule, "multiple_of", 1) for rule in rules), default=1)
        is_whole = key != "epochs" and isinstance(values[key], int | list)
        if isinstance(values[key], bool | str | dict):
            raise PianoscribeError(f"{where}.{key}: only numbers can be scaled")
        values[key] = times(values[key], factors[key], multiple if is_whole else None)
    return values


def times(value: Any, factor: float, multiple: int | None) -> Any:
    if isinstance(value, list):
        return [times(item, factor, multiple) for item in value]
    if not value:
        return value
    if multiple:
        return max(1, round(value * factor / multiple)) * multiple
    product = float(f"{value * factor:.4g}")
    return int(product) if product.is_integer() else product
