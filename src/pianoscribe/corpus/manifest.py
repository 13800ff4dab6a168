"""From a corpus's settings to its manifest: every recording, checked, with its split."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from pianoscribe.corpus import splits
from pianoscribe.corpus.checks import check_all
from pianoscribe.corpus.entries import Entry
from pianoscribe.corpus.recording import CorpusSettings, Found, Recording
from pianoscribe.errors import PianoscribeError
from pianoscribe.formats import digests

MAX_RECORDINGS = 100_000


def manifest(
    recipe: Mapping[str, Any],
    scratch: Path,
    out: Path,
    used: Sequence[str] = splits.SPLITS,
    further: Sequence[Entry] = (),
) -> dict[str, Any]:
    """The recordings of the `used` splits, then the `further` ones of other corpora."""
    reader = import_module(f"pianoscribe.corpus.{recipe['settings']['reader']}")
    settings = reader.Settings(**recipe["settings"])
    found = reader.find(settings, Path(recipe["folder"]), scratch / "unpacked", out)
    faults = listing_faults(found, settings)
    recordings = with_final_splits(found.recordings, settings)
    wanted = [r for r in recordings if r.split in used and r.name not in settings.exclude]
    cache = scratch / "checks" / digests.of_values(recipe["source"], recipe["fitting_model"])
    entries = check_all(wanted, found, cache)
    faults |= {entry["name"]: entry["fault"] for entry in entries if "fault" in entry}
    passed = [entry for entry in entries if "fault" not in entry]
    faults |= splits.leaks([*passed, *further], settings.leaky)
    refuse({name: fault for name, fault in faults.items() if name not in settings.exclude})
    needed = ["test"] if settings.all_test else used
    if empty := [split for split in needed if all(entry["split"] != split for entry in entries)]:
        raise PianoscribeError(f"{recipe['folder']}: no recordings for {' or '.join(empty)}")
    generator = settings.model_dump(exclude=set(CorpusSettings.model_fields)), recipe["generator"]
    for entry in entries:
        made_from = generator if found.is_generated else entry["files"]
        is_aligned = bool(entry["alignment"])
        entry["identity"] = digests.of_values(entry["name"], entry["piece"], made_from, is_aligned)
    dev_pieces = (entry["piece"] for entry in entries if entry["split"] == "dev")
    return {
        "title": settings.title,
        "excluded": sorted(set(settings.exclude)),
        "unused": [r.name for r in recordings if r.split == splits.UNUSED],
        "dev_pieces": splits.shuffled(dev_pieces, settings.split_seed),
        "recordings": [*entries, *further],
    }


def listing_faults(found: Found, settings: CorpusSettings) -> dict[str, str]:
    names = Counter(recording.name for recording in found.recordings)
    if len(names) > MAX_RECORDINGS:
        raise PianoscribeError(f"more than the limit of {MAX_RECORDINGS:,} recordings")
    if unknown := [n for n in settings.exclude if n not in names and n not in found.faults]:
        raise PianoscribeError(f"`exclude` names no recording of this corpus: {unknown[0]}")
    return found.faults | {name: "listed twice" for name, count in names.items() if count > 1}


def with_final_splits(recordings: list[Recording], settings: CorpusSettings) -> list[Recording]:
    if settings.all_test:
        return [replace(recording, split="test") for recording in recordings]
    if settings.split_file:
        return splits.as_in_file(recordings, Path(settings.split_file).expanduser())
    return recordings


def refuse(faults: Mapping[str, str]) -> None:
    if faults:
        lines = "".join(f"\n  {name}: {fault}" for name, fault in sorted(faults.items()))
        raise PianoscribeError(
            "repair these recordings, or list their names under the corpus's `exclude` in "
            f"params.yaml:{lines}"
        )
