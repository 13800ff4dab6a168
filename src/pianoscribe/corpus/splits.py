"""Which recordings train and which are held out, and the check that the two share nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from pianoscribe.corpus.entries import Entry
from pianoscribe.corpus.recording import Recording
from pianoscribe.errors import PianoscribeError
from pianoscribe.formats import digests
from pianoscribe.formats.delimited import read_rows

SPLITS = ("train", "dev", "test")
UNUSED = "unused"
NAMES = {
    "train": ("train", "training"),
    "dev": ("dev", "devel", "development", "val", "valid", "validate", "validation"),
    "test": ("test", "tests", "testing"),
}


def split_named(word: str) -> str | None:
    """The split that a folder or a cell stands for, such as `Validation` or `test_set`."""
    word = word.lower().removesuffix("set").removesuffix("data").removesuffix("split")
    return next((split for split, names in NAMES.items() if word.strip(" _-") in names), None)


def split_in_table(word: str, table: Path, line: int) -> str:
    if split := split_named(word):
        return split
    raise PianoscribeError(f"{table}, line {line}: split {word!r} is not train, dev or test")


def shuffled(pieces: Iterable[str], seed: int) -> list[str]:
    """A seeded order in which a new piece leaves the others' order as it was."""
    return sorted(set(pieces), key=lambda piece: digests.of_values(seed, piece))


def without_shared_pieces(recordings: list[Recording]) -> list[Recording]:
    """Each piece stays in the last of train, dev and test that has it, and is unused elsewhere."""
    last = {r.piece: r.split for r in sorted(recordings, key=lambda r: SPLITS.index(r.split))}
    return [r if r.split == last[r.piece] else replace(r, split=UNUSED) for r in recordings]


def as_in_file(recordings: list[Recording], table: Path) -> list[Recording]:
    """A line names a recording, or else a piece. What no line names is unused."""
    known = {name for r in recordings for name in (r.name, r.piece)}
    listed: dict[str, str] = {}
    for line, row in read_rows(table, ("name", "split")):
        name, split = row["name"], split_in_table(row["split"], table, line)
        if name not in known:
            raise PianoscribeError(f"{table}, line {line}: no recording or piece is {name!r}")
        if listed.setdefault(name, split) != split:
            raise PianoscribeError(f"{table}, line {line}: {name!r} is already in {listed[name]}")
    return [replace(r, split=listed.get(r.name) or listed.get(r.piece, UNUSED)) for r in recordings]


def leaks(entries: list[Entry], leaky: bool) -> Iterator[tuple[str, str]]:
    """The name and the fault of each recording whose bytes, or piece, a later split has too.

    Further test sets count as test.
    """

    def rank(entry: Entry) -> int:
        return SPLITS.index(entry["split"] if entry["split"] in SPLITS else "test")

    shared = {"sound": "the same file as"}
    if not leaky:
        shared["piece"] = "the same piece, which needs `leaky: true`, as"
    for key, relation in shared.items():
        groups = defaultdict(list)
        for entry in entries:
            groups[entry[key].casefold()].append(entry)
        for group in groups.values():
            last = max(group, key=rank)
            for entry in (entry for entry in group if rank(entry) < rank(last)):
                other = f"{last['name']} in {last['split']}"
                yield entry["name"], f"in {entry['split']}, but {relation} {other}"
