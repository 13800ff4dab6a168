"""The mark by which a MIDI file is known to be ours and unedited, and what it was made from.

It is the file's first event, a text: `pianoscribe <digest> <origin as JSON>`. The digest is that of
the whole file with zeros in the digest's place.
"""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from pianoscribe.formats import digests
from pianoscribe.formats.midi_writer import midi_bytes
from pianoscribe.notes import Performance

BLANK = b"0" * digests.LENGTH
MARK = re.compile(rb"pianoscribe ([0-9a-f]+) (\{.*?\})")
WITHIN_BYTES = 1024


def marked_midi(performance: Performance, origin: Mapping[str, str]) -> bytes:
    content = midi_bytes(performance, f"pianoscribe {BLANK.decode()} {json.dumps(origin)}")
    return content.replace(BLANK, digests.of_bytes(content).encode(), 1)


def origin_of(path: Path) -> dict[str, str] | None:
    """What the mark records, or None if there is no such file, or it is not ours or was edited."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        content = file.read(WITHIN_BYTES)
        if not (mark := MARK.search(content)):
            return None
        content += file.read()
    digest = digests.of_bytes(content.replace(mark[1], BLANK, 1))
    return json.loads(mark[2]) if digest.encode() == mark[1] else None
