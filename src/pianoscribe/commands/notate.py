"""`pianoscribe notate`."""

import os
from pathlib import Path
from typing import Any

import click

from pianoscribe.commands.choices import SCORE_SUFFIXES, checked, score_options
from pianoscribe.commands.interrupts import Writer
from pianoscribe.errors import PianoscribeError, stop
from pianoscribe.formats import midi


@click.command()
@click.argument("performance", type=Path)
@click.option(
    "-o",
    "--output",
    type=Path,
    help="A .musicxml or .pdf file, or a .mid with bars and hands.  [default: MusicXML beside it]",
)
@score_options
@click.option("--title", help="[default: the performance's name]")
@click.option("-f", "--overwrite", is_flag=True, help="Replace the file that -o names.")
@click.option(
    "--model", type=Path, metavar="FILE", help="A notation model that the workflow exported."
)
def notate(
    performance: Path,
    output: Path | None,
    title: str | None,
    overwrite: bool,
    model: Path | None,
    **choices: Any,
) -> None:
    """Turn a performance, as MIDI or as a note list, into a score, and say what was chosen."""
    from pianoscribe.formats.labels import read_performance
    from pianoscribe.notation import network
    from pianoscribe.notation.files import encode_score
    from pianoscribe.notation.notate import Choices, notate

    target = output or performance.with_name(f"{performance.stem}.musicxml")
    if target.suffix.lower() not in (*SCORE_SUFFIXES, *midi.SUFFIXES):
        raise click.UsageError(f"{target}: the name must end in .musicxml, .pdf or .mid")
    settled, writer = Choices.of(**checked(choices, str(target))), Writer()
    try:
        played = read_performance(performance)
        if target.exists() and target.samefile(performance):
            raise PianoscribeError(f"{target}: the output would replace its own input")
        if target.exists() and not (overwrite and output):
            raise PianoscribeError(f"{target}: it exists; name it with -o and give --overwrite")
        with writer.guarding(), writer.reserve([target]) as fill:
            score = notate(network.load_network(model or network.SHIPPED_NOTATION), played, settled)
            fill([encode_score(score, target, performance.stem if title is None else title)])
    except (PianoscribeError, OSError) as error:
        stop(error)
    click.echo(os.fsencode(target))
    click.echo(f"{performance}: {score.summary()}", err=True)
