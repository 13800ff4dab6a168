"""Names for cached work, made from what went into it."""

import hashlib
import json
from pathlib import Path
from typing import Any

LENGTH = 24
BLOCK, MOST_BLOCKS = 2**20, 128


def of_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:LENGTH]


def of_values(*values: Any) -> str:
    return of_bytes(json.dumps(values, sort_keys=True).encode())


def of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:LENGTH]


def of_large_file(path: Path) -> str:
    """Of the size, and of blocks that are spread over the file if it is too large to read whole."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for position in range(0, size, max(BLOCK, size // MOST_BLOCKS)):
            file.seek(position)
            digest.update(file.read(BLOCK))
    return digest.hexdigest()[:LENGTH]
