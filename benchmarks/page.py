"""Scores and pages

From Python, on a transcription of composed music with the models loaded. The page holds the
engraved score. It is opened in headless Chromium, whose roll is then drawn at 100 places.
"""

import shutil
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

import pianoscribe
from benchmarks.measure import Peers, Rows
from benchmarks.music import recording

SCROLL = """() => {
  const { viewer } = document.querySelector(".viewer"), start = performance.now();
  for (let place = 0; place < 100; place++) {
    viewer.roll.scrollTo(viewer.view.end * place / 100);
    viewer.draw();
  }
  return (performance.now() - start) / 100;
}"""


def run(folder: Path, peers: Peers) -> Rows:
    rows = []
    pianoscribe.transcribe(recording(folder / "warm.wav", 5)).save(folder / "warm.html")
    for minutes in (1, 10, 60):
        result = pianoscribe.transcribe(recording(folder / "take.wav", 60 * minutes))
        row = {"Minutes": str(minutes), "Notes": f"{len(result.notes):,}"}
        for suffix in ("musicxml", "html"):
            start = time.perf_counter()
            result.save(path := folder / f"take.{suffix}")
            row[f".{suffix}, s a minute"] = f"{(time.perf_counter() - start) / minutes:.2f}"
        row["MB a minute"] = f"{path.stat().st_size / 1e6 / minutes:.2f}"
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            start = time.perf_counter()
            page.goto(path.as_uri())
            page.locator(".sheet .note").first.wait_for()
            row["Opens in, s"] = f"{time.perf_counter() - start:.1f}"
            row["A frame, ms"] = f"{page.evaluate(SCROLL):.1f}"
        rows.append(row)
    return rows
