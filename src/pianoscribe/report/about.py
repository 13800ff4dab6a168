"""about.json: the corpus, and each row's settings and standing. Every table quotes from it."""

from collections.abc import Mapping
from typing import Any

from pianoscribe.formats import envelope
from pianoscribe.metrics.alignment import Alignment
from pianoscribe.metrics.bootstrap import mean_of
from pianoscribe.report.experiments import NOT_RUN, SCORED, Experiment, Sample, differences, shown
from pianoscribe.report.tables import Results, pooled


def describe(
    recipe: Mapping[str, Any], commit: str, manifest: Mapping[str, Any], results: Results
) -> dict[str, Any]:
    entries, rows = manifest["recordings"], results.rows
    about = {
        "format": envelope.FORMAT,
        "corpus": recipe["corpus"],
        "title": manifest["title"],
        "commit": commit,
        "excluded": len(manifest["excluded"]),
        "unused": len(manifest["unused"]),
        "aligned": {e["name"]: str(Alignment(*e["alignment"])) for e in entries if e["alignment"]},
    }

    def amount(split: str, kind: str | None = None) -> dict[str, float]:
        """By default of the split's recordings, or if it has none, of its scores."""
        own = [entry for entry in entries if entry["split"] == split]
        kind = kind or min((entry["kind"] for entry in own), default="")
        seconds = [entry["seconds"] for entry in own if entry["kind"] == kind]
        return {"hours": round(sum(seconds) / 3600, 4), "recordings": len(seconds)}

    def describe_row(row: Experiment) -> dict[str, Any]:
        base = rows.get(row.plan["base"])
        return standing(row) | {"summary": summary(row, base, recipe["features"])}

    for split in ("train", "dev", "test"):
        about |= {f"{split}_{key}": value for key, value in amount(split).items()}
    further = manifest["test_sets"].items()
    return about | {
        "scores": {split: amount(split, "scores") for split in ("test", "dev", "train")},
        "test_sets": {name: {"title": title} | amount(name) for name, title in further},
        "not_run": [name for name, row in rows.items() if row.status == NOT_RUN],
        "rows": {name: describe_row(row) for name, row in rows.items()},
        "settings": {
            "features": recipe["features"],
            "experiments": {name: row.settings for name, row in rows.items()},
        },
    }


def standing(row: Experiment) -> dict[str, Any]:
    older = [record for wanted, record in row.standing if not wanted.has_todays_code(record)]
    commits = {record.facts.get("commit") or record.facts["scored_at"] for record in older}
    return {
        "status": row.status,
        "seeds": [run["seed"] for run in row.plan["runs"]],
        "scored_seeds": [int(record.facts["seed"]) for _, record in row.standing],
        "older_code": sorted(commits),
        "earlier": earlier(row),
    }


def summary(row: Experiment, base: Experiment | None, features: Mapping[str, Any]) -> str:
    """Its differences from its base, or else from the model's defaults and the common features."""
    own = {k: v for k, v in row.settings.items() if row.plan["defaults"].get(k, ...) != v}
    if base and "model" in base.settings and "model" in row.settings:
        added = [f"{key} {shown(value)}" for key, value in own.items() if key not in base.settings]
        changes = [*differences(base.settings, row.settings), *added] or ["no change"]
        return f"{base.name} with {', '.join(changes)}"
    if own["features"] == features:
        del own["features"]
    model_first = sorted(own, key=lambda key: key != "model")
    return ", ".join(f"{key} {shown(own[key])}" for key in model_first)


def earlier(row: Experiment) -> dict[str, Any] | None:
    """What the row scored before it, or the corpus, was changed."""
    scored = [record for _, record in row.records if len(record.scores("test"))]
    if row.status == SCORED or not scored or not row.records[0][0].objection(scored[0]):
        return None
    record = scored[0]
    sample = Sample([record.scores("test")], [])
    has_frames = "hits" in record.scores("test").dropna(axis=1)
    return {
        "since": differences(row.plan["defaults"] | record.settings, row.settings),
        "commit": record.facts.get("commit") or record.facts["scored_at"],
        "frame_f1": sample.value(pooled("f1")) if has_frames else None,
        "note_f1": sample.value(mean_of("note_f1")) if has_frames else None,
    }
