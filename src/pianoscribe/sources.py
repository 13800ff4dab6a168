"""The source files that a stage runs, found by following its imports."""

import ast
from functools import cache
from pathlib import Path

from pianoscribe import digests

PACKAGE = Path(__file__).parent


def fingerprint(*modules: str) -> dict[str, str]:
    """A digest of each of these modules of the package, and of all that they import from it."""
    seen: set[str] = set()
    waiting = set(modules)
    while waiting:
        seen.add(module := waiting.pop())
        waiting |= imports(module) - seen
    return {module: digests.of_file(file_of(module)) for module in sorted(seen)}


def file_of(module: str) -> Path:
    return PACKAGE / f"{module.replace('.', '/')}.py"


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
    ours = {name.removeprefix("pianoscribe.") for name in names if name.startswith("pianoscribe.")}
    return frozenset(name for name in ours if file_of(name).exists())
