"""The `pianoscribe` command."""

import os

import click

from pianoscribe.commands.evaluate import evaluate
from pianoscribe.commands.notate import notate
from pianoscribe.commands.transcribe import transcribe


@click.group(
    commands=[transcribe, notate, evaluate],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="pianoscribe")
def main() -> None:
    """Turn piano recordings into MIDI and sheet music, and evaluate transcriptions."""
    # Before numpy loads: its BLAS threads would only spin on the cores that the network needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
