"""Names for cached work, made from what went into it."""

import hashlib
import json
from pathlib import Path
from typing import Any

LENGTH = 24


def of_values(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:LENGTH]


def of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:LENGTH]
