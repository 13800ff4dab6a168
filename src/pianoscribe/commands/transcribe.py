"""`pianoscribe transcribe`."""

import gc
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from pianoscribe.commands.choices import NAMES, SCORE_SUFFIXES, checked, score_options, time
from pianoscribe.commands.interrupts import Writer
from pianoscribe.commands.recordings import Inputs
from pianoscribe.errors import LostSoundWarning, PianoscribeError, describe, stop
from pianoscribe.formats import digests, midi
from pianoscribe.formats.times import show_time

if TYPE_CHECKING:
    from pianoscribe.commands.jobs import Job
    from pianoscribe.transcription.result import Transcription

NOTABLE_CENTS = 10
MOST_TUNINGS_NAMED = 6


class Outcome(NamedTuple):
    written: list[Path]
    remarks: list[str]
    failed: bool = False


@click.command()
@click.argument("paths", metavar="AUDIO...", nargs=-1, required=True, type=Path)
@click.option(
    "-o",
    "--output",
    metavar="PATH",
    help="For one recording, a .mid, .musicxml, .pdf or .html file; otherwise a folder.  "
    "[default: beside each recording]",
)
@click.option("--csv", is_flag=True, help="Also write the notes, with their confidence, as CSV.")
@click.option("--picture", is_flag=True, help="Also write a piano roll as PNG.")
@click.option("--score", is_flag=True, help="Also write sheet music as MusicXML.")
@click.option(
    "--page", is_flag=True, help="Also write a page on which to hear and check the notes."
)
@score_options
@click.option("--start", type=time, default=0, help="Where to begin, in seconds or as 1:23.")
@click.option("--end", type=time, help="Where to stop, likewise.")
@click.option(
    "--tuning",
    type=float,
    metavar="HZ",
    help="The piano's A, if it is a quarter tone or more from 440, as at 415.",
)
@click.option("--soft-pedal", is_flag=True, help="Write the soft pedal too. It is unreliable.")
@click.option(
    "--lengths",
    type=click.Choice(["sounding", "notation"]),
    default="sounding",
    show_default=True,
    help="Notes as long as they sound, or shortened under the pedal for a score editor.",
)
@click.option(
    "-f",
    "--overwrite",
    is_flag=True,
    help="Replace pianoscribe's own unedited outputs, and any file that -o names.",
)
@click.option("--model", type=Path, metavar="FILE", help="A model that the workflow trained.")
@click.option("--device", type=click.Choice(["cpu", "cuda"]), default="cpu", show_default=True)
@click.option("--threads", type=click.IntRange(1), help="[default: the cores, up to 4]")
def transcribe(
    paths: tuple[Path, ...],
    output: str | None,
    csv: bool,
    picture: bool,
    score: bool,
    page: bool,
    soft_pedal: bool,
    overwrite: bool,
    model: Path | None,
    device: str,
    threads: int | None,
    **hearing: Any,
) -> None:
    """Turn recordings, or folders of them, into MIDI files, and print each output's path.

    A recording that has been transcribed already is skipped.
    """
    from pianoscribe.commands.jobs import Job, assign_outputs
    from pianoscribe.transcription.result import NOTATED
    from pianoscribe.transcription.transcriber import Transcriber, model_file

    named, choices = named_file(paths, output), {name: hearing.pop(name) for name in NAMES}
    wanted = {".csv": csv, ".png": picture, ".musicxml": score, ".html": page}
    main = named.suffix.lower() if named else ".mid"
    companions = [suffix for suffix in wanted if wanted[suffix] and suffix != main]
    is_notated = not set(NOTATED).isdisjoint([main, *companions])
    if not is_notated and any(choices.values()):
        raise click.UsageError("--metre, --key, --tempo and --downbeat need a score or a page")
    choices = checked(choices, output) if is_notated else {}
    inputs, writer = Inputs(), Writer()
    try:
        transcriber = Transcriber(model, device, threads)
        options = digests.of_values(
            hearing | choices, soft_pedal, model and digests.of_file(model_file(model))
        )
        for path in paths:
            inputs.add(path)
        folder = Path(output) if output else None
        outputs = {paths[0]: named} if named else assign_outputs(inputs.recordings, folder)
    except (PianoscribeError, OSError) as error:
        stop(error)
    try:
        transcriber.check(**hearing)
    except PianoscribeError as error:
        raise click.UsageError(f"--{error}") from error
    jobs = [Job(*pair, companions, options, is_named=bool(named)) for pair in outputs.items()]

    def run(job: Job) -> Outcome:
        if not overwrite and job.is_done():
            advance(1)
            return Outcome([], [f"{job.recording}: skipped; already transcribed as {job.midi}"])
        job.check_replacing(overwrite)
        with writer.reserve(job.files) as fill:
            result = transcriber.transcribe(job.recording, progress=advance, **hearing)
            written = result.notate(**choices) if is_notated else None
            encode = partial(
                result.encode, soft_pedal=soft_pedal, score=written, title=job.recording.stem
            )
            contents = {file.suffix: encode(file) for file in job.files[1:]}
            fill([encode(job.midi, origin=job.origin(contents)), *contents.values()])
        remarks = list(remarks_on(job.recording, result))
        if written and written.chords:
            remarks.append(f"{job.recording}: {written.summary()}")
        return Outcome(job.files, remarks)

    for line in (*inputs.remarks, *(f"error: {fault}" for fault in inputs.faults)):
        click.echo(line, err=True)
    failed = bool(inputs.faults)
    gc.freeze()  # The collector need not search the libraries again and again, nor at the exit.
    with (
        writer.guarding(),
        warnings.catch_warnings(action="ignore", category=LostSoundWarning),
        ThreadPoolExecutor(transcriber.threads) as pool,
        progress(len(jobs)) as (advance, say),
    ):
        for outcome in pool.map(lambda job: attempt(run, job), jobs):
            failed |= outcome.failed
            for file in outcome.written:
                say(os.fsencode(file), False)
            for remark in outcome.remarks:
                say(remark, True)
    sys.exit(1 if failed else 0)


def named_file(paths: tuple[Path, ...], output: str | None) -> Path | None:
    """The file that `-o` names, unless it names a folder."""
    if not output or output.endswith(("/", os.sep)) or os.path.isdir(output):
        return None
    is_file = output.lower().endswith((*midi.SUFFIXES, *SCORE_SUFFIXES, ".html"))
    is_one_recording = len(paths) == 1 and not os.path.isdir(paths[0])
    if is_one_recording and not is_file:
        raise click.UsageError(
            f"{output}: end a file's name in .mid, .musicxml, .pdf or .html, or a folder's in /"
        )
    if is_file and not is_one_recording:
        raise click.UsageError(f"{output}: several recordings need a folder as their output")
    return Path(output) if is_file else None


def attempt(run: Callable[["Job"], Outcome], job: "Job") -> Outcome:
    try:
        return run(job)
    except (PianoscribeError, OSError) as error:
        cause = describe(error)
    except MemoryError:
        cause = f"{job.recording}: out of memory; fewer --threads need less"
    return Outcome([], [f"error: {cause}"], failed=True)


def remarks_on(recording: Path, result: "Transcription") -> Iterator[str]:
    from pianoscribe.formats.audio import describe_loss

    if result.lost:
        yield describe_loss(recording, result.lost)
    if not len(result.notes):
        yield f"{recording}: no notes found; the MIDI is empty"
    elif any(abs(tuning.cents) > NOTABLE_CENTS for tuning in result.tuning):
        passages = [f"A = {t.hz:.1f} Hz ({t.cents:+.0f} cents)" for t in result.tuning]
        if len(passages) > 1:
            starts = (show_time(tuning.start) for tuning in result.tuning)
            passages = [f"{a} from {start}" for a, start in zip(passages, starts, strict=True)]
        if more := passages[MOST_TUNINGS_NAMED:]:
            passages[MOST_TUNINGS_NAMED:] = [f"and {len(more)} more changes"]
        yield f"{recording}: tuned to {', '.join(passages)}"


@contextmanager
def progress(total: int) -> Iterator[tuple[Callable[[float], None], Callable[[Any, bool], None]]]:
    """Yield `advance(share)` and `say(text, to_stderr)`. Leaving early stops the work."""
    from tqdm import tqdm

    layout = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    bar = tqdm(total=total + 1e-6, bar_format=layout, leave=False, disable=None)
    has_left = False

    def advance(share: float) -> None:
        if has_left:
            raise PianoscribeError("interrupted")
        bar.update(share)

    def say(text: str | bytes, to_stderr: bool) -> None:
        bar.clear()
        click.echo(text, err=to_stderr)

    try:
        yield advance, say
    finally:
        has_left = True
        bar.close()
