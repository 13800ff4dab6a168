"""The main comparisons of a table, as sentences."""

from collections.abc import Mapping

import pandas as pd

from pianoscribe.report import published


def best(table: pd.DataFrame, column: str, measure: str, among: str = "") -> list[str]:
    if column not in table or table[column].count() < 2:
        return []
    row = table.loc[table[column].idxmax()]
    return [f"The best {measure}{among} is that of {row['experiment']}, {row[column]:.3f}."]


def direction(row: pd.Series, column: str) -> int | None:
    """The sign of the paired difference, 0 if its interval holds zero, and None without one."""
    if pd.isna(row.get(f"{column}_diff_low")):
        return None
    return int(row[f"{column}_diff_low"] > 0) - int(row[f"{column}_diff_high"] < 0)


def comparisons(table: pd.DataFrame, measures: Mapping[str, str]) -> list[str]:
    """For each row that names another under `against`, or is another model than its base."""
    sentences = []
    for _, row in table.iterrows():
        clauses = [
            clause(row, column, measure)
            for column, measure in measures.items()
            if row["main_comparison"] and direction(row, column) is not None
        ]
        if clauses:
            sentences.append(f"Against {row['against']}, {row['experiment']} is {joined(clauses)}.")
    return sentences


def clause(row: pd.Series, column: str, measure: str) -> str:
    change, low, high = (row[f"{column}_diff{end}"] for end in ("", "_low", "_high"))
    verdict = {1: "ahead", -1: "behind", 0: "not clearly different"}[direction(row, column) or 0]
    return f"{verdict} in {measure} ({change:+.3f}, from {low:+.3f} to {high:+.3f})"


def agreement_with_wang(table: pd.DataFrame) -> list[str]:
    """Whether each of the paper's rows differs from the row that it is paired with as it did."""
    same, opposite, unclear = [], [], []
    for _, row in table.iterrows():
        own, other = (published.WANG.get(row[key]) for key in ("experiment", "against"))
        if not own or not other or (sign := direction(row, "frame_f1")) is None:
            continue
        if not sign:
            unclear.append(row["experiment"])
        elif (sign > 0) == (own[0] > other[0]):
            same.append(row["experiment"])
        else:
            opposite.append(row["experiment"])
    verdicts = {
        "has the paper's sign": same,
        "has the opposite sign to the paper's": opposite,
        "cannot be told from zero": unclear,
    }
    return [
        f"The difference in F {v} for {joined(names)}." for v, names in verdicts.items() if names
    ]


def joined(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
