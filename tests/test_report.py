"""A user's folder with awkward names, from fine-tuning to the report in a browser."""

import re
import shutil
from html.parser import HTMLParser

import pandas as pd
import pytest
from browser import WIDTHS, opened, until
from project import PARAMS
from stages import Stages

pytestmark = pytest.mark.xdist_group("report")
HOSTILE = "=<b onclick='x'>$\\frac$ | *a*"
BRIEF = {"steps": 2, "batch": 1, "clip_seconds": 1, "learning_rate": 1e-5, "dev_batches": 1}


@pytest.fixture(scope="module")
def stages(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    for name, split in (("Demo1", "train"), ("DemoX", "dev"), ("DemoY", f"test/{HOSTILE}")):
        shutil.copytree(built / "corpus" / name / "MUS", folder / "mine" / split)
    tuned = {"about": HOSTILE, "against": "dnn", "model": "semicrf", "init": "shipped", **BRIEF}
    params = PARAMS | {
        "corpus": "folder",
        "corpora": {"folder": {"reader": "folder", "title": HOSTILE, "path": "mine"}},
        "experiments": {"dnn": PARAMS["experiments"]["dnn"], "tuned": tuned},
    }
    stages = Stages(folder, params).data().build("dnn", "tuned").tables()
    stages.report()
    return stages


def test_fine_tuning_starts_from_the_shipped_model(stages):
    notes = stages.table("notes")
    assert notes.loc["tuned", "note_f1_low"] > 0.85
    assert notes.loc["Yan et al. 2021", "source"] == "published, on MAESTRO"
    assert list(stages.table().index) == ["dnn"]
    pedals = stages.table("pedals").query("source == 'ours' and pedal == 'sustain'")
    assert list(pedals.index) == ["tuned"]
    assert pedals["activation_f1"].item() > 0.5
    assert "- Against dnn, tuned is ahead in note F1 (+0." in stages.text("notes")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_report_is_self_contained_and_names_stay_text(stages):
    page = Page((stages.results / "report.html").read_text())
    tags = [tag for tag, _ in page.tags]
    assert [tags.count(tag) for tag in ("table", "img", "script", "b")] == [4, 12, 3, 0]
    links = [link for _, a in page.tags for link in (a.get("src"), a.get("href")) if link]
    assert all(link.startswith(("data:", "#")) for link in links)
    assert f"test/{HOSTILE}/" in page.text
    assert f"'{HOSTILE}" in set(pd.read_csv(stages.results / "recordings.csv")["piano"])
    assert not re.search(r"(?<!\\)(<|\*a)", stages.text("notes"))


@WIDTHS
def test_the_report_fits_the_screen_and_plays_one_passage_at_a_time(stages, width):
    players = "[...document.querySelectorAll('.viewer')].map(({ viewer }) => viewer.player)"
    with opened(stages.results / "report.html", width) as page:
        for name in ("The best passage", "The worst passage"):
            page.get_by_role("group", name=name).get_by_role("button", name="Play").click()
        assert page.evaluate(f"{players}.map(player => player.isPlaying)") == [False, True]
        until(page, f"{players}[1].clock.currentTime > 0.3")
