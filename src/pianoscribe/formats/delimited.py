"""Reading tables of text however they were saved: any encoding, line ending or separator."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from charset_normalizer import from_path

from pianoscribe.errors import PianoscribeError

MAX_BYTES = 256 * 2**20
SEPARATORS = "\t;,| "
HEADER_WITHIN = 20


def read_rows(
    path: Path,
    required: Sequence[str],
    aliases: Mapping[str, str] | None = None,
    list_column: str | None = None,
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield (line number, cells by column) for each row below the header.

    Column names are compared by their lower-case letters alone, and then through `aliases`.
    The header is the first line that holds all `required` columns. It fixes the separator, unless
    it is a `#` comment, which numpy writes as it is given. If the last column is `list_column`, a
    row may hold more values than the header.
    """
    if path.stat().st_size > MAX_BYTES:
        raise PianoscribeError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MB for a table")
    text = from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    lines = str(text or "").splitlines(keepends=True)
    for start in range(min(len(lines), HEADER_WITHIN)):
        for separator in SEPARATORS:
            rows = split(path, lines, start, separator)
            names = [re.sub("[^a-z]", "", cell.lower()) for cell in next(rows, (0, []))[1]]
            names = [(aliases or {}).get(name, name) for name in names]
            if set(required) <= set(names):
                if lines[start].startswith("#"):
                    names = [name for name in names if name]
                    first_row = "".join(lines[start + 1 : start + 2])
                    own = next((s for s in SEPARATORS if s in first_row), separator)
                    rows = split(path, lines, start + 1, own)
                return named(path, rows, names, required, names[-1] == list_column)
    raise PianoscribeError(f"{path}, line 1: no header with the columns {', '.join(required)}")


def split(
    path: Path, lines: list[str], start: int, separator: str
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            yield start + reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise PianoscribeError(f"{path}, line {start + reader.line_num}: {error}") from error


def named(
    path: Path,
    rows: Iterator[tuple[int, list[str]]],
    names: list[str],
    required: Sequence[str],
    open_ended: bool,
) -> Iterator[tuple[int, dict[str, str]]]:
    if repeated := [name for name in required if names.count(name) > 1]:
        raise PianoscribeError(f"{path}: the header has two columns for {repeated[0]}")
    for line, cells in rows:
        if not any(cells):
            continue
        if any(cells[len(names) :]) and not open_ended:
            raise PianoscribeError(f"{path}, line {line}: more values than the header has columns")
        row = dict(zip(names, cells, strict=False))
        if missing := [name for name in required if not row.get(name)]:
            raise PianoscribeError(f"{path}, line {line}: no value for {missing[0]}")
        yield line, row
