"""Deciding which records may stand for a row as params.yaml has it now."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pianoscribe.metrics import bootstrap
from pianoscribe.report.records import Record

SCORED, NOT_RUN = "scored", "not run"
SETTINGS_CHANGED = "settings changed"


@dataclass(frozen=True)
class Wanted:
    """What a run would record if it were made now."""

    origin: Mapping[str, Any]
    defaults: Mapping[str, Any]
    """These stand in for settings that did not exist when a record was made."""
    scoring_code: str
    test_sets: Mapping[str, list[str]]
    """The sorted identities of the recordings of `test`, and of each further test set."""

    def objection(self, record: Record) -> str | None:
        """Why the record is not of this row as it is now."""
        if {**self.defaults, **record.settings} != self.origin["settings"]:
            return SETTINGS_CHANGED
        if record.facts.get("start", "") != self.origin["start"]:
            return "given files changed" if record.facts["status"] == "given" else "init changed"
        if record.facts.get("data", "") != self.origin["data"]:
            return "trained on other recordings"
        if len(record.scores("test")) and not self.is_scored_on(record, "test"):
            return "scored on other recordings"
        return None

    def is_scored_on(self, record: Record, split: str) -> bool:
        return sorted(record.scores(split)["identity"]) == self.test_sets[split]

    def has_todays_code(self, record: Record) -> bool:
        code = record.facts.get("code", ""), record.facts["scoring_code"]
        return code == (self.origin["code"], self.scoring_code)

    def best_of(self, *candidates: Record | None) -> Record | None:
        """Of equally good ones, the first."""

        def merit(record: Record) -> tuple[bool, bool]:
            return self.objection(record) is None, self.has_todays_code(record)

        return max(filter(None, candidates), key=merit, default=None)


@dataclass(frozen=True)
class Experiment:
    """One row of params.yaml, with the latest record of each of its seeds that has one."""

    name: str
    plan: Mapping[str, Any]
    records: list[tuple[Wanted, Record]]

    @property
    def settings(self) -> dict[str, Any]:
        run = self.plan["runs"][0]
        return run["settings"] | {"features": run["variant"]["features"]}

    @property
    def status(self) -> str:
        """One seed that diverged marks the row: the mean of the others would flatter it."""
        current = [record for wanted, record in self.records if not wanted.objection(record)]
        if failed := [record for record in current if not len(record.scores("test"))]:
            return failed[0].facts["status"]
        if current or not self.records:
            return SCORED if current else NOT_RUN
        wanted, record = self.records[0]
        return str(wanted.objection(record))

    @property
    def standing(self) -> list[tuple[Wanted, Record]]:
        """The records whose scores the tables show."""
        if self.status != SCORED:
            return []
        return [(wanted, record) for wanted, record in self.records if not wanted.objection(record)]

    def scores(self, split: str) -> list[pd.DataFrame]:
        """For each seed, if it was scored on just the recordings that the split has now."""
        return [
            record.scores(split)
            for wanted, record in self.standing
            if len(record.scores(split))
            and (split == "train" or wanted.is_scored_on(record, split))
        ]

    def facts(self) -> pd.DataFrame:
        return pd.DataFrame([record.facts for _, record in self.standing])


@dataclass(frozen=True)
class Sample:
    """A row's scores on one split, for each seed, and those of the row that it is paired with."""

    own: list[pd.DataFrame]
    other: list[pd.DataFrame]

    def value(self, statistic: bootstrap.Statistic) -> float:
        whole = [statistic(scores, np.ones((1, len(scores))))[0] for scores in self.own]
        return float(np.mean(whole)) if whole else np.nan

    def compared(self, name: str, statistic: bootstrap.Statistic) -> dict[str, float]:
        if not self.own:
            return {name: np.nan}
        other = bootstrap.draws(self.other, statistic) if self.other else None
        return bootstrap.summary(name, bootstrap.draws(self.own, statistic), other)


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """Such as `dropout 0.2 → 0.3`. A setting that one side lacks is not a difference."""
    changes = []
    for key in [key for key in new if key in old and old[key] != new[key]]:
        if isinstance(old[key], dict) and isinstance(new[key], dict):
            changes += [f"{key}.{change}" for change in differences(old[key], new[key])]
        else:
            changes.append(f"{key} {shown(old[key])} → {shown(new[key])}")
    return changes


def shown(value: Any) -> str:
    if isinstance(value, float):
        return np.format_float_positional(value, trim="-")
    if isinstance(value, dict):
        return "(" + ", ".join(f"{key} {shown(item)}" for key, item in value.items()) + ")"
    return "none" if value is None else value if isinstance(value, str) else json.dumps(value)
