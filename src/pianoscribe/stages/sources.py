"""The source that a stage runs, found by following its imports, and a digest of what it says."""

import ast
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

from pianoscribe.formats import digests

PACKAGE = Path(__file__).parent.parent
INERT = {"errors", "progress", "formats.files", "stages.provenance", "stages.shelf"}
INERT |= {"transcription.result"}
"""These word, store or describe what is computed, and cannot change it."""


def fingerprint(*modules: str, skip: Collection[str] = ()) -> dict[str, str]:
    """A digest of each of these modules of the package, and of all that they import from it."""
    seen: set[str] = set()
    waiting = set(modules)
    while waiting:
        seen.add(module := waiting.pop())
        waiting |= imports(module) - seen - INERT - set(skip)
    return {module: digest_of(module) for module in sorted(seen)}


def file_of(module: str) -> Path:
    return PACKAGE / f"{module.replace('.', '/')}.py"


def digest_of(module: str) -> str:
    return digest_of_source(file_of(module).read_bytes())


@cache
def digest_of_source(source: bytes) -> str:
    return digests.of_values(meaning(ast.parse(source)))


def meaning(node: Any) -> Any:
    """A syntax tree without comments, docstrings, layout or the order of imports.

    Empty fields are left out, since each version of Python adds some.
    """
    if isinstance(node, ast.Constant):
        return repr(node.value)
    if isinstance(node, ast.AST):
        fields = [(name, meaning(value)) for name, value in ast.iter_fields(node)]
        return [type(node).__name__, [field for field in fields if field[1] not in (None, [])]]
    if not isinstance(node, list):
        return node
    imported = {name for item in node for name in imported_names(item)}
    rest = [item for item in node if not imported_names(item) and not is_docstring(item)]
    return [*sorted(imported), *map(meaning, rest)]


def imported_names(node: Any) -> list[str]:
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return []
    origin = f"{'.' * node.level}{node.module} " if isinstance(node, ast.ImportFrom) else ""
    return [f"{origin}{alias.name} {alias.asname}" for alias in node.names]


def is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


@cache
def imports(module: str) -> frozenset[str]:
    names = []
    for node in ast.walk(ast.parse(file_of(module).read_bytes(), file_of(module))):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            above = ["pianoscribe", *module.split(".")][: -node.level] if node.level else []
            parent = ".".join([*above, *filter(None, [node.module])])
            names += [parent, *(f"{parent}.{alias.name}" for alias in node.names)]
    own = {name.removeprefix("pianoscribe.") for name in names if name.startswith("pianoscribe.")}
    return frozenset(name for name in own if file_of(name).exists())
