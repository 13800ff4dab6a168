"""What every corpus reader returns, and the helpers they share."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pianoscribe import digests
from pianoscribe.settings import Section

SPLITS = ("train", "dev", "test")
AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3", ".aif", ".aiff", ".opus", ".m4a")


class CorpusSettings(Section):
    reader: str
    title: str
    path: str | None = None
    exclude: list[str] = []
    split_seed: int = 0


@dataclass(frozen=True)
class Recording:
    name: str
    piece: str
    piano: str
    split: str
    audio: str
    midi: str
    notelist: str | None = None


@dataclass
class Found:
    """The recordings that have all their files, and for each of the rest what is wrong."""

    recordings: list[Recording] = field(default_factory=list)
    faults: dict[str, str] = field(default_factory=dict)

    def pick(self, name: str, files: list[Path], **kinds: Collection[str]) -> list[str] | None:
        """The one file of each kind, by suffix; otherwise note a fault against `name`."""
        picked = []
        for kind, suffixes in kinds.items():
            matches = [str(file) for file in files if file.suffix.lower() in suffixes]
            if len(matches) != 1:
                self.faults[name] = (
                    f"several {kind} files: {', '.join(matches)}"
                    if matches
                    else f"no {kind} file beside {files[0]}"
                )
                return None
            picked += matches
        return picked


def shuffled(pieces: Iterable[str], seed: int) -> list[str]:
    """A seeded order in which a new piece leaves the others' order as it was."""
    return sorted(set(pieces), key=lambda piece: digests.of_values(seed, piece))


def content_of(entry: Mapping[str, Any]) -> str:
    """A digest of the files of a recording, given as its entry in the manifest."""
    files = filter(None, (entry["audio"], entry["midi"], entry["notelist"]))
    return digests.of_values([digests.of_file(Path(file)) for file in files])
