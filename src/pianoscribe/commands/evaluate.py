"""`pianoscribe evaluate`."""

import sys
from importlib.util import find_spec
from pathlib import Path

import click

from pianoscribe.errors import PianoscribeError, describe, stop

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
def evaluate(
    estimate: Path, reference: Path, style: str, extend: str, first: float | None, align: bool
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
            scores[name], remark = files.score_files(estimated, true, extend, first, align)
            if remark:
                click.echo(remark, err=True)
        except (PianoscribeError, OSError) as error:
            faults.append(describe(error))
    if scores:
        click.echo(files.render(scores, faults, style))
    for fault in faults:
        click.echo(f"error: {fault}", err=True)
    sys.exit(1 if faults else 0)
