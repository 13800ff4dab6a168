"""MAESTRO: the official csv names each recording's files and split."""

from pathlib import Path

from pianoscribe.corpus import archive
from pianoscribe.corpus.recording import CorpusSettings, Found, Recording
from pianoscribe.corpus.splits import split_in_table, without_shared_pieces
from pianoscribe.errors import PianoscribeError
from pianoscribe.formats.delimited import read_rows
from pianoscribe.formats.folders import files_below

COLUMNS = ("split", "midifilename", "audiofilename")


class Settings(CorpusSettings):
    url: str | None = None


def find(settings: Settings, source: Path, unpacked: Path, out: Path) -> Found:
    damaged: dict[str, str] = {}
    if settings.path is None and settings.url:
        damaged = archive.download(settings.url, source, is_needed)
    if source.is_file():
        files, damaged = archive.unpack(source, unpacked, is_needed)
    else:
        files = files_below(source)
    tables = [file for file in files if file.name.lower().startswith("maestro")]
    tables = [file for file in tables if file.suffix.lower() == ".csv"]
    if len(tables) != 1:
        raise PianoscribeError(f"{source}: expected one maestro*.csv, and found {len(tables)}")
    found = read_table(tables[0])
    if not settings.leaky:
        found.recordings = without_shared_pieces(found.recordings)
    found.faults |= {Path(member).stem: fault for member, fault in damaged.items()}
    return found


def is_needed(member: str) -> bool:
    return member.endswith((".csv", ".wav", ".midi"))


def read_table(table: Path) -> Found:
    found = Found()
    for line, row in read_rows(table, COLUMNS):
        split = split_in_table(row["split"], table, line)
        audio, midi = (table.parent / row[column] for column in ("audiofilename", "midifilename"))
        if missing := [file for file in (audio, midi) if not file.is_file()]:
            found.faults[audio.stem] = f"{table}, line {line}: there is no {missing[0]}"
            continue
        title = [row.get("canonicalcomposer"), row.get("canonicaltitle")]
        piece = ": ".join(filter(None, title)) or audio.stem
        found.recordings.append(
            Recording(audio.stem, piece, audio.parent.name, split, str(audio), str(midi))
        )
    return found
