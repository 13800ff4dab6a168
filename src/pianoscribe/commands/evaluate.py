"""`pianoscribe evaluate`."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pianoscribe.errors import PianoscribeError, describe, stop

if TYPE_CHECKING:
    from pianoscribe.notes import Performance

EXISTING = click.Path(exists=True, path_type=Path)


@click.command()
@click.argument("estimate", type=EXISTING)
@click.argument("reference", type=EXISTING)
@click.option(
    "--format",
    "style",
    type=click.Choice(["table", "csv", "json"]),
    default="table",
    show_default=True,
)
@click.option(
    "--extend",
    type=click.Choice(["both", "reference", "none"]),
    default="both",
    show_default=True,
    help="Whose notes ring on while their own sustain pedal is down.",
)
@click.option(
    "--first",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="Score only the start of each recording.",
)
@click.option(
    "--align", is_flag=True, help="Find, report and remove each estimate's offset and clock drift."
)
@click.option(
    "--page",
    is_flag=True,
    help="Show hits, misses and false notes in NAME.evaluation.html, beside each estimate.",
)
def evaluate(
    estimate: Path,
    reference: Path,
    style: str,
    extend: str,
    first: float | None,
    align: bool,
    page: bool,
) -> None:
    """Score transcriptions against references: two files, or two folders paired by name.

    Files are MIDI, or note lists with the columns onset, offset and pitch. Unpaired and unreadable
    files are named, and make the exit status 1.
    """
    if not all(find_spec(module) for module in ("mir_eval", "pandas", "tabulate")):
        stop("this command needs pianoscribe's [evaluate] extra")
    from pianoscribe.metrics import files

    try:
        pairs, faults = files.pair(estimate, reference)
    except (PianoscribeError, OSError) as error:
        stop(error)
    scores = {}
    for name, (estimated, true) in pairs.items():
        try:
            scores[name], remark, sides = files.score_files(estimated, true, extend, first, align)
            if page:
                click.echo(f"wrote {write_page(estimated[0], name, *sides)}", err=True)
            if remark:
                click.echo(remark, err=True)
        except (PianoscribeError, OSError) as error:
            faults.append(describe(error))
    if scores:
        click.echo(files.render(scores, faults, style))
    for fault in faults:
        click.echo(f"error: {fault}", err=True)
    sys.exit(1 if faults else 0)


def write_page(beside: Path, name: str, reference: "Performance", estimate: "Performance") -> Path:
    from pianoscribe.formats.files import write
    from pianoscribe.metrics.matching import match
    from pianoscribe.page import document, views

    path = beside.with_name(f"{beside.stem}.evaluation.html")
    if path.exists() and document.MARK.encode() not in path.read_bytes():
        raise PianoscribeError(f"{path}: it exists, and is not pianoscribe's")
    pairs = match(reference.notes, estimate.notes, offsets=False)
    write(path, document.page(views.comparison(reference, estimate, pairs, name)))
    return path
