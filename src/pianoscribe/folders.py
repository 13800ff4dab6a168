"""Finding the files in a user's folder."""

import glob
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path


def files_below(folder: Path) -> list[Path]:
    """Every file that is not hidden, following links."""
    names = sorted(glob.glob("**", root_dir=folder, recursive=True))
    return [folder / name for name in names if (folder / name).is_file()]


def by_stem(files: Iterable[Path], folder: Path) -> dict[str, list[Path]]:
    """Group files by their path below `folder`, less the suffix."""
    groups = defaultdict(list)
    for file in files:
        groups[file.relative_to(folder).with_suffix("").as_posix()].append(file)
    return dict(groups)
