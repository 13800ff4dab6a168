"""The version and the checksum that every stored model, checkpoint and shard carries."""

from pathlib import Path

from pianoscribe.errors import PianoscribeError

FORMAT = 2


class DamagedFile(PianoscribeError):
    def __init__(self, path: Path, cause: object, advice: str = "") -> None:
        super().__init__(f"{path}: damaged, or not a pianoscribe file ({cause}){advice}")


def check_version(path: Path, version: int) -> None:
    if version > FORMAT:
        raise PianoscribeError(f"{path}: written by a newer pianoscribe; upgrade")


def check_sum(path: Path, stored: int, computed: int, advice: str = "") -> None:
    if stored != computed:
        raise DamagedFile(path, "its checksum is wrong", advice)
