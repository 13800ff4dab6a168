"""A sheet as a Markdown page."""

from collections.abc import Mapping
from typing import Any

from tabulate import tabulate

from pianoscribe.formats.tabular import markdown_text
from pianoscribe.report import remarks
from pianoscribe.report.sheets import Grid, Sheet


def page(sheet: Sheet, about: Mapping[str, Any]) -> str:
    blocks = [
        f"# {sheet.title}",
        markdown_text(remarks.data_line(about, sheet.kind)),
        bullets(sheet.findings),
    ]
    for grid in sheet.grids:
        if grid.heading:
            blocks.append(f"## {markdown_text(grid.heading)}")
        blocks.append(table(grid))
    blocks += map(markdown_text, [sheet.caption, *remarks.standing(about, sheet.rows)])
    below = {
        "Scores that no longer hold": remarks.earlier_scores(about, sheet.rows),
        "Settings on this corpus": remarks.settings(about, sheet.rows),
    }
    for heading, lines in below.items():
        if lines:
            blocks += [f"## {heading}", bullets(lines)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def bullets(lines: list[str]) -> str:
    return "\n".join(f"- {markdown_text(line)}" for line in lines)


def table(grid: Grid) -> str:
    lines = []
    for title, rows in grid.groups.items():
        lines.append([f"**{markdown_text(title)}**"])
        lines += [list(map(markdown_text, row)) for row in rows]
    headings = list(map(markdown_text, grid.columns))
    lines = [line + [""] * (len(headings) - len(line)) for line in lines]
    return tabulate(lines, headings, "github", disable_numparse=True) if lines else "No such rows."
