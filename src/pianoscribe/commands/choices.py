"""The options by which a user settles a score's metre, key, tempo and bar lines."""

from collections.abc import Callable
from typing import Any

import click

from pianoscribe.errors import PianoscribeError
from pianoscribe.formats.times import parse_time

SCORE_SUFFIXES = (".musicxml", ".xml", ".pdf")
NAMES = ("metre", "key", "tempo", "downbeats")


def time(text: str | float) -> float:
    try:
        return parse_time(str(text))
    except PianoscribeError as error:
        raise click.BadParameter(str(error)) from error


def score_options(command: Callable[..., Any]) -> Callable[..., Any]:
    options = (
        click.option("--metre", "--meter", "metre", metavar="3/4", help="The time signature."),
        click.option("--key", metavar="Eb", help="The key, such as Eb or F#m."),
        click.option("--tempo", type=float, metavar="BPM", help="Roughly, in beats a minute."),
        click.option(
            "--downbeat",
            "downbeats",
            type=time,
            multiple=True,
            help="A time at which a bar starts, in seconds or as 1:23. It may be repeated.",
        ),
    )
    for option in reversed(options):
        command = option(command)
    return command


def checked(choices: dict[str, Any], output: str | None) -> dict[str, Any]:
    """Those that were given. A mistake in them, or a PDF that cannot be made, stops all work."""
    from pianoscribe.notation.engraving import can_engrave
    from pianoscribe.notation.notate import Choices

    try:
        Choices.of(**choices)
    except PianoscribeError as error:
        raise click.UsageError(f"--{error}") from error
    if str(output).lower().endswith(".pdf") and not can_engrave():
        raise click.UsageError("a PDF needs pianoscribe's [score] extra")
    return {name: value for name, value in choices.items() if value}
