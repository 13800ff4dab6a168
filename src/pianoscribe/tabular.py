"""Tables as CSV, Markdown and plain text, in which users' names stay text."""

import re
from collections.abc import Callable

import pandas as pd
from tabulate import tabulate


def with_text(table: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    return table.map(lambda cell: change(cell) if isinstance(cell, str) else cell)


def to_csv(table: pd.DataFrame, exact: bool = False) -> str:
    """A cell that a spreadsheet would take for a formula gets an apostrophe before it."""
    safe = with_text(table, lambda text: re.sub(r"^(?=[=+\-@\t\r])", "'", text))
    return safe.to_csv(index=False, float_format=None if exact else "%.6g", lineterminator="\n")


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
