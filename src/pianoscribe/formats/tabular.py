"""Tables as CSV, Markdown and plain text, in which users' names stay text."""

import re
from collections.abc import Callable, Iterable
from io import StringIO
from pathlib import Path

import pandas as pd
from tabulate import tabulate

FORMULA = r"(?=[=+\-@\t\r])"


def with_text(table: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    return table.map(lambda cell: change(cell) if isinstance(cell, str) else cell)


def to_csv(table: pd.DataFrame, exact: bool = False) -> str:
    """A cell that a spreadsheet would take for a formula gets an apostrophe before it."""
    safe = with_text(table, lambda text: re.sub(f"^{FORMULA}", "'", text))
    return safe.to_csv(index=False, float_format=None if exact else "%.6g", lineterminator="\n")


def read_csv(path: Path | StringIO, text_columns: Iterable[str]) -> pd.DataFrame:
    """Read what `to_csv` wrote. In `text_columns`, `NA` and `007` stay as they are."""
    as_text = dict.fromkeys(text_columns, str)
    table = pd.read_csv(path, dtype=as_text, keep_default_na=False, na_values=[""])
    for column in as_text.keys() & set(table):
        table[column] = (
            table[column].fillna("").str.replace(re.compile(f"^'{FORMULA}"), "", regex=True)
        )
    return table


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", " ".join(text.split()))


def to_markdown(table: pd.DataFrame) -> str:
    rows = with_text(table, markdown_text).to_numpy().tolist()
    return tabulate(rows, list(table), "github", disable_numparse=True)


def to_text(table: pd.DataFrame) -> str:
    printable = with_text(table, lambda text: "".join(c if c.isprintable() else "?" for c in text))
    rows = printable.astype(object).where(table.notna(), None).to_numpy().tolist()
    headers = [name.replace("_", "\n") for name in table]
    return tabulate(rows, headers, floatfmt=".4f", missingval="-", disable_numparse=[0])
