"""What stands above and below every table: its data, and the standing and settings of its rows."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from pianoscribe.report.findings import joined

About = Mapping[str, Any]


def amount_of(split: Mapping[str, Any]) -> str:
    hours, count = split["hours"], split["recordings"]
    length = f"{hours:.1f} h" if hours >= 2 else f"{hours * 60:.{1 if hours < 1 / 6 else 0}f} min"
    return f"{length} in {count} recording{'' if count == 1 else 's'}"


def data_line(about: About, kind: str = "recordings") -> str:
    splits = about["scores"]
    if kind == "recordings":
        splits = {s: {key: about[f"{s}_{key}"] for key in ("hours", "recordings")} for s in splits}
    amounts = [
        f"{name} {amount_of(split)}" for name, split in splits.items() if split["recordings"]
    ]
    return f"Corpus: {about['title']}. Split: {', '.join(amounts)}."


def standing(about: About, names: Sequence[str]) -> list[str]:
    rows, lines = {name: about["rows"][name] for name in names}, []
    by_commit = defaultdict(list)
    for name, row in rows.items():
        if row["older_code"]:
            by_commit[joined(row["older_code"])].append(name)
        if 0 < len(row["scored_seeds"]) < len(row["seeds"]):
            lines.append(f"{name} has {len(row['scored_seeds'])} of its {len(row['seeds'])} seeds.")
    if by_commit:
        listed = "; ".join(f"{joined(each)} at {commit}" for commit, each in by_commit.items())
        lines.append(f"Made by older code: {listed}.")
    if about["not_run"]:
        lines.append(f"Not run on this corpus: {joined(about['not_run'])}.")
    if about["aligned"]:
        listed = "; ".join(f"{name}, {change}" for name, change in about["aligned"].items())
        lines.append(f"Labels that were moved to fit their audio: {listed}.")
    lines.append(
        f"Recordings excluded by the user: {about['excluded']}. Left out by the split, such as "
        f"those whose piece is held out: {about['unused']}. Tables made at {about['commit']}."
    )
    return lines


def earlier_scores(about: About, names: Sequence[str]) -> list[str]:
    """For the rows whose scores no longer hold. These are never paired with the others."""
    lines = []
    for name in names:
        if earlier := about["rows"][name]["earlier"]:
            measures = {"frame F": earlier["frame_f1"], "note F1": earlier["note_f1"]}
            scores = [f"{key} {value:.3f}" for key, value in measures.items() if value is not None]
            since = ", ".join(earlier["since"]) or about["rows"][name]["status"]
            lines.append(
                f"{name}: {', '.join([*scores, 'at'])} {earlier['commit']}. Since: {since}."
            )
    return lines


def settings(about: About, names: Sequence[str]) -> list[str]:
    return [f"{name}: {about['rows'][name]['summary']}." for name in names]
