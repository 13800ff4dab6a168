"""Where each recording's outputs go, whether they are there already, and what may be replaced.

The mark in a MIDI file records its `recording`'s name, the `audio`, the `options`, and the content
of each companion by its suffix. All are digests.
"""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path

from pianoscribe.errors import PianoscribeError
from pianoscribe.formats import digests
from pianoscribe.formats.mark import origin_of

COMPANIONS = (".csv", ".png", ".musicxml", ".html")
OUTDATED = "outdated "
"""Before the digest of a companion that is ours, but belongs to an earlier MIDI file."""


@dataclass(frozen=True)
class Job:
    recording: Path
    midi: Path
    """Or a score or a page that the user named, which has no mark."""
    companions: Sequence[str]
    options: str
    is_named: bool = False
    """Whether the user gave the MIDI file's name."""

    @property
    def files(self) -> list[Path]:
        return [self.midi, *(self.midi.with_suffix(suffix) for suffix in self.companions)]

    @cached_property
    def earlier(self) -> dict[str, str]:
        """The mark of the MIDI file that is there now, if it is ours and unedited."""
        return origin_of(self.midi) or {}

    @cached_property
    def source(self) -> dict[str, str]:
        return {"audio": audio_digest(self.recording), "options": self.options}

    def has_same_source(self) -> bool:
        return self.source.items() <= self.earlier.items()

    def is_done(self) -> bool:
        return self.has_same_source() and all(
            file.is_file() and self.earlier.get(file.suffix) == digests.of_file(file)
            for file in self.files[1:]
        )

    def is_ours(self, file: Path) -> bool:
        if file == self.midi:
            return origin_of(file) is not None
        recorded = self.earlier.get(file.suffix, "").removeprefix(OUTDATED)
        return file.is_file() and recorded == digests.of_file(file)

    def check_replacing(self, overwrite: bool) -> None:
        for file in filter(Path.exists, self.files):
            if self.recording.exists() and file.samefile(self.recording):
                raise PianoscribeError(f"{file}: the output would replace its own input")
            if not self.is_ours(file) and not (self.is_named and overwrite):
                raise PianoscribeError(
                    f"{file}: it exists, and is not known to be pianoscribe's and unedited; "
                    "give another folder with -o"
                )
        if self.earlier and not self.has_same_source() and not overwrite:
            raise PianoscribeError(
                f"{self.midi}: it exists, made from other audio or with other options; "
                "--overwrite replaces it"
            )

    def origin(self, companions: Mapping[str, bytes]) -> dict[str, str]:
        """The new MIDI file's mark, given the contents that are written with it."""
        origin = {"recording": name_digest(self.recording), **self.source}
        for suffix in COMPANIONS:
            if suffix in companions:
                origin[suffix] = digests.of_bytes(companions[suffix])
            elif recorded := self.earlier.get(suffix):
                outdated = OUTDATED + recorded.removeprefix(OUTDATED)
                origin[suffix] = recorded if self.has_same_source() else outdated
        return origin


def name_digest(recording: Path) -> str:
    return digests.of_values(unicodedata.normalize("NFC", recording.name))


def audio_digest(recording: Path) -> str:
    """Nothing for what is no file, of which the reader then says more."""
    return digests.of_large_file(recording) if recording.is_file() else ""


def assign_outputs(recordings: dict[Path, Path], folder: Path | None) -> dict[Path, Path]:
    """`<stem>.mid` in `folder`, or beside each recording. No two recordings get the same.

    Where names would clash, even only in letter case, the recording's extension stays in the name;
    if that is not enough, a number is added. A recording keeps the name that it got before.
    """
    once = set({os.path.realpath(file): file for file in reversed(recordings)}.values())
    places = {f: folder / p if folder else f for f, p in recordings.items() if f in once}
    uses = Counter(identity(place.with_suffix(".mid")) for place in places.values())
    clashing = {f for f, place in places.items() if uses[identity(place.with_suffix(".mid"))] > 1}
    marks = {file: dict(marked_outputs(place)) for file, place in places.items()}
    outputs: dict[Path, Path] = {}
    taken: set[str] = set()

    def claim(file: Path, names: Iterator[Path]) -> None:
        if file not in outputs and (
            free := next((n for n in names if identity(n) not in taken), None)
        ):
            outputs[file] = free
            taken.add(identity(free))

    own = {
        file: [name for name, mark in found.items() if mark.get("recording") == name_digest(file)]
        for file, found in marks.items()
    }
    for file in (file for file in places if file in clashing and own[file]):
        audio = audio_digest(file)  # Recordings of one name from several folders differ only so.
        claim(file, (name for name in own[file] if marks[file][name]["audio"] == audio))
    for file in places:
        claim(file, iter(own[file]))
    for file, place in places.items():
        # A file saved from Python has a mark that names no recording.
        others = {name for name, mark in marks[file].items() if "recording" in mark}
        if file in clashing:
            others.add(place.with_suffix(".mid"))
        claim(file, (name for name in output_names(place) if name not in others))
    return {file: outputs[file] for file in places}


def output_names(place: Path) -> Iterator[Path]:
    yield place.with_suffix(".mid")
    yield place.with_name(f"{place.name}.mid")
    yield from (place.with_name(f"{place.name}-{number}.mid") for number in count(2))


def marked_outputs(place: Path) -> Iterator[tuple[Path, dict[str, str]]]:
    """Our MIDI files under the names that a recording could have got."""
    for tried, name in enumerate(output_names(place)):
        if tried >= 2 and not os.path.exists(name):
            return
        if (origin := origin_of(name)) is not None:
            yield name, origin


def identity(path: Path) -> str:
    return unicodedata.normalize("NFC", os.path.realpath(path)).casefold()
