"""Finding the files in a user's folder."""

import os
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Listing:
    files: list[Path] = field(default_factory=list)
    hidden: list[Path] = field(default_factory=list)
    """Files and folders, which were not looked into."""
    faults: list[OSError] = field(default_factory=list)


def list_folder(top: Path) -> Listing:
    """Everything at any depth. Links are followed, but never to a folder twice or above `top`."""
    listing, waiting = Listing(), deque([top])
    seen = set(top.resolve().parents)
    while waiting:
        folder = waiting.popleft()
        if folder.resolve() in seen:
            continue
        seen.add(folder.resolve())
        try:
            names = sorted(os.listdir(folder))
        except OSError as fault:
            listing.faults.append(fault)
            continue
        for path in (folder / name for name in names):
            if is_hidden(path):
                listing.hidden.append(path)
            elif not os.path.isdir(path):
                listing.files.append(path)
            elif path.is_symlink():  # Last, so that a folder keeps its own name where it has one.
                waiting.append(path)
            else:
                waiting.appendleft(path)
    listing.files.sort(key=str)
    return listing


def is_hidden(path: Path) -> bool:
    """A title that opens with an ellipsis is not."""
    return path.name.startswith(".") and not path.name.startswith("..")


def files_below(folder: Path) -> list[Path]:
    """Every file that is not hidden. A folder that cannot be read is an error."""
    listing = list_folder(folder)
    if listing.faults:
        raise listing.faults[0]
    return listing.files


def by_stem(files: Iterable[Path], folder: Path) -> dict[str, list[Path]]:
    """Group files by their path below `folder`, less the suffix."""
    groups = defaultdict(list)
    for file in files:
        groups[file.relative_to(folder).with_suffix("").as_posix()].append(file)
    return dict(groups)
