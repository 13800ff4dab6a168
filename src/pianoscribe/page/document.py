"""Putting views, styles and scripts into one file that loads nothing else."""

import html
import json
import re
from pathlib import Path

from pianoscribe.page.views import View

FOLDER = Path(__file__).parent
SCRIPTS = ("roll.js", "piano.js", "player.js", "sheet.js", "viewer.js")
MARK = '<meta name="generator" content="pianoscribe">'
POLICY = (
    "default-src 'none'; img-src data:; media-src blob:; font-src data:; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'"
)


def source(name: str) -> str:
    return (FOLDER / name).read_text("utf-8")


def viewer(view: View) -> str:
    """An element that `assets` brings to life."""
    data = json.dumps(view, separators=(",", ":")).replace("<", "\\u003c")
    return f'<div class="viewer"><script type="application/json">{data}</script></div>'


def assets() -> str:
    """Once in a page, after its viewers. The modules become one, so they need not import."""
    script = re.sub(r"(?m)^import .*\n|^export ", "", "\n".join(map(source, SCRIPTS)))
    return (
        f'<style>{source("viewer.css")}</style>\n<template id="viewer">{source("viewer.html")}'
        f'</template>\n<script type="module">{script}</script>'
    )


def page(view: View) -> bytes:
    title, summary = (html.escape(view[key]) for key in ("title", "summary"))
    return f"""<!doctype html>
<html lang="en" class="alone">
<meta charset="utf-8">{MARK}
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>{title}</title>
<link rel="icon" href="data:,">
<main>
<header><h1>{title}</h1><p>{summary}</p></header>
{viewer(view)}
</main>
{assets()}
</html>
""".encode(errors="replace")
