"""Errors that name the key at fault, and the one that was probably meant."""

import difflib
from collections.abc import Collection, Iterable
from typing import Any, TypeVar

from pydantic import ValidationError

from pianoscribe.errors import PianoscribeError
from pianoscribe.formats.settings import Section

S = TypeVar("S", bound=Section)


def checked(schema: type[S], values: Any, where: str) -> S:
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            key = ".".join(filter(None, [where, *map(str, fault["loc"])]))
            if fault["type"] == "extra_forbidden":
                faults.append(f"{key}: unknown key{suggest(fault['loc'][-1], schema.model_fields)}")
            else:
                found = "" if isinstance(fault["input"], dict) else f" (found {fault['input']!r})"
                faults.append(f"{key}: {fault['msg'].removeprefix('Value error, ')}{found}")
        raise PianoscribeError("; ".join(faults)) from error


def require(name: Any, known: Collection[str], where: str) -> None:
    if not isinstance(name, str) or name not in known:
        raise PianoscribeError(f"{where}: {name!r} is not defined{suggest(name, known)}")


def require_distinct(values: list[Any], where: str) -> None:
    if len(set(values)) < len(values):
        raise PianoscribeError(f"{where}: a value is listed twice")


def suggest(name: Any, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(str(name).lower(), list(known), n=1)
    return f" (did you mean {close[0]!r}?)" if close else ""
