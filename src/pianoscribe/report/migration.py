"""Results of format 1, in which a run has one digest, `inputs`, of its settings and recordings."""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd

from pianoscribe.formats import digests
from pianoscribe.report.records import Tables

UNRECORDED = "unrecorded"


def from_format_1(
    tables: Tables,
    about: Mapping[str, Any],
    manifest: Mapping[str, Any],
    defaults: Mapping[str, Mapping[str, Any]],
    data: str,
) -> Tables:
    """`about` has each row's settings. With them, `inputs` tells if the recordings are today's.

    `data` is the digest of today's training and dev recordings.
    """
    entries = [e for e in manifest["recordings"] if e["split"] in ("train", "dev", "test")]
    files = sorted((entry["name"], entry["split"], entry["files"]) for entry in entries)
    is_aligned = any(entry["alignment"] for entry in entries)
    features, lines, unchanged = about["settings"]["features"], [], set()
    for line in tables["runs"].to_dict("records"):
        name = line["experiment"]
        settings, known = about["settings"]["experiments"][name], defaults.get(name, {})
        non_default = {k: v for k, v in settings.items() if k not in known or known[k] != v}
        if mix := non_default.get("mix"):
            non_default["mix"] = {source: share for source, share in mix.items() if share}
        if line.pop("inputs") == digests.of_values(non_default, features, files) and not is_aligned:
            unchanged.add(name)
        origin = {
            "status": "trained",
            "settings": json.dumps(settings | {"features": {"kind": "cqt"} | features}),
            "start": UNRECORDED if settings["init"] else "",
            "data": data if name in unchanged else UNRECORDED,
            "code": UNRECORDED,
            "scoring_code": UNRECORDED,
        }
        lines.append(line | origin)
    recordings = tables["recordings"]
    identity = recordings["name"].map({entry["name"]: entry["identity"] for entry in entries})
    identity = identity.where(recordings["experiment"].isin(unchanged), UNRECORDED)
    runs = pd.DataFrame(lines)
    return tables | {"runs": runs, "recordings": recordings.assign(identity=identity)}
