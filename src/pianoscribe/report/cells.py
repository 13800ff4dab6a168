"""How a line of a table is worded for people."""

from collections.abc import Callable

import pandas as pd

from pianoscribe.report.experiments import SCORED

Cell = Callable[[pd.Series], str]
STAR = "★"


def text(column: str) -> Cell:
    return lambda row: "" if pd.isna(row.get(column)) else str(row[column])


def number(column: str, style: str = ".3f") -> Cell:
    return lambda row: "" if pd.isna(row.get(column)) else format(row[column], style)


def estimate(column: str, style: str = ".3f") -> Cell:
    """The value, ± the seeds' spread if there are several, and its interval."""

    def cell(row: pd.Series) -> str:
        parts = [number(column, style)(row)]
        if spread := number(f"{column}_sd")(row):
            parts.append(f"± {spread}")
        low, high = (number(column + end, style)(row) for end in ("_low", "_high"))
        if low:
            parts.append(f"({low}, {high})")
        return " ".join(parts)

    return cell


def headline(column: str) -> Cell:
    """The estimate, marked if it is its group's best; or the reason why there is none."""

    def cell(row: pd.Series) -> str:
        if row.get("status") not in (SCORED, "", None):
            return row["status"]
        value = estimate(column)(row)
        return f"{value} {STAR}" if row["is_best"] else value

    return cell


def difference(column: str) -> Cell:
    def cell(row: pd.Series) -> str:
        change = estimate(f"{column}_diff", "+.3f")(row)
        return f"{change} from {row['against']}" if change else ""

    return cell


def numbered(row: pd.Series) -> str:
    place = number("paper_row", ".0f")(row)
    return f"{place}. {row['experiment']}" if place else row["experiment"]


def papers_f(row: pd.Series) -> str:
    return "0, collapsed" if row["paper_f1"] == 0 else number("paper_f1", ".4f")(row)
