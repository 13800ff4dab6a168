"""What every corpus reader returns, and the helpers they share."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pianoscribe.formats.settings import Section
from pianoscribe.notes import Notes
from pianoscribe.scores.annotated import Annotated

AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3", ".aif", ".aiff", ".opus", ".m4a")
Fitter = Callable[[Path, Notes], tuple[float, float] | None]
"""From a recording and its labels to the offset and drift that they need, if any."""
Annotator = Callable[[Path, dict[str, Any]], Annotated]


class CorpusSettings(Section):
    """docs/corpora.md explains them."""

    reader: str
    title: str
    path: str | None = None
    exclude: list[str] = []
    split_seed: int = 0
    split_file: str | None = None
    all_test: bool = False
    leaky: bool = False
    test_sets: list[str] = []

    def kinds(self) -> tuple[str, ...]:
        """Of its entries."""
        return ("recordings",)


@dataclass(frozen=True)
class Recording:
    name: str
    piece: str
    piano: str
    split: str
    audio: str | None
    midi: str
    notelist: str | None = None
    score: dict[str, Any] | None = None
    """For the notation model: what kind of file `midi` is, and which others annotate it."""


@dataclass
class Found:
    """The recordings that have all their files, and for each of the rest what is wrong."""

    recordings: list[Recording] = field(default_factory=list)
    faults: dict[str, str] = field(default_factory=dict)
    fitter: Fitter | None = None
    """For labels that may not be on their audio's clock."""
    annotator: Annotator | None = None
    """Reads the recordings that have a `score`."""
    is_generated: bool = False
    """Then the settings and the code identify a recording, since its bytes vary by processor."""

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
