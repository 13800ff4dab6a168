"""`pianoscribe transcribe`."""

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event
from typing import Any

import click

from pianoscribe.commands.jobs import assign_outputs, find_recordings
from pianoscribe.errors import PianoscribeError, describe, stop
from pianoscribe.files import atomic


@click.command()
@click.argument("inputs", metavar="AUDIO...", nargs=-1, required=True, type=Path)
@click.option(
    "-o",
    "--output",
    metavar="PATH",
    help="The MIDI file for one recording, otherwise a folder.  [default: beside each recording]",
)
@click.option("--csv", is_flag=True, help="Also write the notes, with their confidence, as CSV.")
@click.option("--picture", is_flag=True, help="Also write a piano roll as PNG.")
@click.option(
    "--lengths",
    type=click.Choice(["sounding", "notation"]),
    default="sounding",
    show_default=True,
    help="Notes as long as they sound, or shortened under the pedal for a score editor.",
)
@click.option("-f", "--overwrite", is_flag=True, help="Replace outputs that exist.")
@click.option("--model", type=Path, metavar="FILE", help="A model that the workflow trained.")
@click.option("--device", type=click.Choice(["cpu", "cuda"]), default="cpu", show_default=True)
@click.option("--threads", type=click.IntRange(1), help="[default: the cores, up to 4]")
def transcribe(
    inputs: tuple[Path, ...],
    output: str | None,
    csv: bool,
    picture: bool,
    lengths: Any,
    overwrite: bool,
    model: Path | None,
    device: str,
    threads: int | None,
) -> None:
    """Turn recordings, or folders of them, into MIDI files, and print each output's path."""
    from pianoscribe.transcription.transcriber import Transcriber

    outputs, faults = plan(inputs, output)
    for fault in faults:
        click.echo(f"error: {fault}", err=True)
    try:
        transcriber = Transcriber(model, device, threads)
    except (PianoscribeError, OSError) as error:
        stop(error)

    def run(recording: Path) -> tuple[list[Path], str]:
        """The files written, and anything else to say."""
        midi = outputs[recording]
        files = [midi, *(midi.with_suffix(s) for s in [".csv"] * csv + [".png"] * picture)]
        try:
            with ExitStack() as stack:
                partials = [stack.enter_context(reserve(f, recording, overwrite)) for f in files]
                result = transcriber.transcribe(recording, lengths=lengths, progress=advance)
                for file, partial in zip(files, partials, strict=True):
                    partial.write_bytes(result.encode(file))
        except (PianoscribeError, OSError) as error:
            return [], f"error: {describe(error)}"
        return files, "" if len(result.notes) else f"{recording}: no notes found; the MIDI is empty"

    with ThreadPoolExecutor(transcriber.threads) as pool, progress(len(outputs)) as (advance, say):
        for files, message in pool.map(run, outputs):
            faults += [message] * (not files)
            for file in files:
                say(os.fsencode(file), False)
            if message:
                say(message, True)
    sys.exit(1 if faults else 0)


def plan(inputs: tuple[Path, ...], output: str | None) -> tuple[dict[Path, Path], list[str]]:
    """Each recording's MIDI file, and what is wrong with the inputs that give no recording."""
    recordings: dict[Path, Path] = {}
    faults = []
    for given in inputs:
        try:
            recordings |= find_recordings(given)
        except (PianoscribeError, OSError) as error:
            faults.append(describe(error))
    is_folder = output is None or output.endswith(("/", os.sep)) or os.path.isdir(output)
    if output and not is_folder:
        is_midi = output.lower().endswith((".mid", ".midi"))
        if len(inputs) == 1 and not inputs[0].is_dir():
            if not is_midi:
                raise click.UsageError(f"{output}: end a file's name in .mid, or a folder's in /")
            return {inputs[0]: Path(output)}, faults
        if is_midi:
            raise click.UsageError(f"{output}: several recordings need a folder as their output")
    return assign_outputs(recordings, Path(output) if output else None), faults


@contextmanager
def reserve(file: Path, recording: Path, overwrite: bool) -> Iterator[Path]:
    """Make sure that `file` may and can be written, before the work that will fill it."""
    if file.exists() and recording.exists() and file.samefile(recording):
        raise PianoscribeError(f"{file}: the output would replace its own input")
    if file.exists() and not overwrite:
        raise PianoscribeError(f"{file}: it exists; --overwrite replaces it")
    with atomic(file) as partial:
        partial.touch()
        yield partial


@contextmanager
def progress(total: int) -> Iterator[tuple[Callable[[float], None], Callable[[Any, bool], None]]]:
    """Yield `advance(share)` and `say(text, to_stderr)`. Leaving, as on Ctrl-C, stops the work."""
    from tqdm import tqdm

    layout = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    bar, stopped = tqdm(total=total + 1e-6, bar_format=layout, leave=False, disable=None), Event()

    def advance(share: float) -> None:
        if stopped.is_set():
            raise PianoscribeError("interrupted")
        bar.update(share)

    def say(text: str | bytes, to_stderr: bool) -> None:
        bar.clear()
        click.echo(text, err=to_stderr)

    try:
        yield advance, say
    finally:
        stopped.set()
        bar.close()
