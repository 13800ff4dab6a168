"""Which recordings a file or folder on the command line stands for."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from pianoscribe.errors import describe
from pianoscribe.formats.folders import list_folder

SOUND = """aac ac3 aif aifc aiff alac amr ape au awb bwf caf dff dsf dts eac3 flac m4a m4b m4r mka
mp2 mp3 mpa mpc mpga oga ogg opus ra rf64 snd spx tak tta voc w64 wav wave weba wma wv"""
VIDEO = """3g2 3ga 3gp 3gpp asf avi dv f4v flv m2t m2ts m4v mkv mod mov mp4 mpeg mpg mts mxf ogv qt
rm ts vob webm wmv"""
MEDIA = {f".{suffix}" for suffix in f"{SOUND} {VIDEO}".split()}
OUTPUTS = {".mid", ".midi", ".csv", ".png", ".musicxml", ".html"}
"""Files such as the command writes are not worth a word."""
MOST_NAMED = 8


@dataclass
class Inputs:
    recordings: dict[Path, Path] = field(default_factory=dict)
    """Each with its path from the folder that was given."""
    remarks: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def add(self, given: Path) -> None:
        if not given.is_dir():
            self.recordings[given] = Path(given.name)
            return
        listing = list_folder(given)
        media = [file for file in listing.files if file.suffix.lower() in MEDIA]
        self.recordings |= {file: file.relative_to(given) for file in media}
        self.faults += map(describe, listing.faults)
        others = [file for file in listing.files if file.suffix.lower() not in MEDIA | OUTPUTS]
        if passed_over := [path.relative_to(given) for path in others + listing.hidden]:
            self.remarks.append(
                f"{given}: passed over, as hidden or not named as sound or video: "
                + summary(passed_over)
            )
        if not media:
            self.faults.append(f"{given}: it holds no sound or video files")


def summary(paths: list[Path]) -> str:
    """The first few by name, and a count of the rest by suffix."""
    rest = Counter(path.suffix.lower() or "other" for path in paths[MOST_NAMED:])
    counts = [f"{count} more {suffix}" for suffix, count in rest.most_common()]
    return ", ".join([*map(str, paths[:MOST_NAMED]), *counts])
