"""Which edits to the source reach which stages."""

import re
import shutil

import pytest
from project import PARAMS
from stages import Stages

from pianoscribe.errors import PianoscribeError
from pianoscribe.formats.files import read_json
from pianoscribe.stages import sources

CLIPS = {"model": "semicrf", "batch": 1, "learning_rate": 0.1, "steps": 1}


@pytest.fixture
def stages(tmp_path, monkeypatch):
    shutil.copytree(sources.PACKAGE, tmp_path / "source", ignore=shutil.ignore_patterns("shipped"))
    monkeypatch.setattr(sources, "PACKAGE", tmp_path / "source")
    rows = {"dnn": PARAMS["experiments"]["dnn"], "crf": CLIPS}
    return Stages(tmp_path, PARAMS | {"experiments": rows}).plan()


def costly(stages):
    """What decides whether shards are rebuilt, and whether each row is trained again."""
    plan = stages.plan().work / "plan"
    shards = read_json(plan / "shards.json")
    rows = {row: read_json(plan / f"train/{row}-0/recipe.json") for row in stages.rows}
    return {"shards": (shards["code"], shards["variants"]), **rows}


def reached(stages, module, addition="\nEDITED = True\n"):
    before = costly(stages)
    with sources.file_of(module).open("a") as file:
        file.write(addition)
    return {name for name, value in costly(stages).items() if value != before[name]}


def test_comments_docstrings_and_layout_reach_nothing(stages):
    before = costly(stages)
    for file in sources.PACKAGE.rglob("*.py"):
        text = re.sub(r'(?m)^( *""")(?=[A-Z])', r"\1More words. ", file.read_text())
        file.write_text("# A comment.\n" + text.replace("\n\n\ndef ", "\n\ndef  "))
    assert costly(stages) == before


@pytest.mark.parametrize(
    ("module", "expected"),
    [
        ("errors", set()),
        ("formats.midi_writer", set()),
        ("formats.midi_reader", set()),  # Unless the labels then read differently.
        ("commands.transcribe", set()),
        ("transcription.assemble", set()),
        ("report.tables", set()),
        ("models.dnn", {"dnn"}),
        ("batches.frames", {"dnn"}),
        ("synthesis.render", {"crf"}),
        ("crf.chain", {"crf"}),
        ("training.optimizer", {"dnn", "crf"}),
        ("features.cqt", {"shards", "dnn", "crf"}),
        ("formats.timeline", {"shards", "dnn", "crf"}),
    ],
)
def test_an_edit_reaches_only_what_runs_it(stages, module, expected):
    assert reached(stages, module) == expected


def test_a_stage_refuses_source_that_changed_since_the_plan(stages):
    with sources.file_of("formats.tabular").open("a") as file:
        file.write("\nEDITED = True\n")
    with pytest.raises(PianoscribeError, match=r"tabular\.py changed during the run"):
        stages.tables()


def test_no_package_runs_code_that_no_recipe_would_see():
    inits = list(sources.PACKAGE.glob("*/**/__init__.py"))
    assert len(inits) > 10
    assert all(len(init.read_text().splitlines()) == 1 for init in inits)
